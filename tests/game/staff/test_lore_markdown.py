from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it.parser_inline import ParserInline

from timmy_contrib.agent.lore import MAX_ENTRY_CHARACTERS
from timmy_contrib.files import fact_markdown, markdown
from timmy_contrib.files.textfiles import LineProblem


def read(text, **options):
    return [(each.subject, each.text) for each in markdown.read(text, **options).entries]


def marked(text, field):
    return {each.text: getattr(each, field) for each in markdown.read(text).entries}


def test_an_entry_keeps_the_headings_above_it():
    text = "Old.\n# Edda\n### Work\nShe **dyes**\nwool.\n## Kin\nNone.\n\nUlf\n===\nHe rows."
    assert read(text, name="town") == [
        ("town", "Old."),
        ("Edda > Work", "She dyes wool."),
        ("Edda > Kin", "None."),
        ("Ulf", "He rows."),
    ]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("## Work\nShe dyes.", {"name": "Edda"}),
        ("# Work\nShe dyes.", {"name": "Edda", "is_title": True}),
        ("# Edda\n## Work\nShe dyes.", {"name": "edda", "is_title": True}),
        ("---\ntitle: Edda\n---\n# Work\nShe dyes.", {"name": "note 7"}),
        ("- Edda\n\t- Work:\n\t\t- She dyes.", {}),
        ("#Edda\n##Work\n• She dyes.", {}),
    ],
)
def test_other_ways_to_give_a_subject(text, options):
    assert read(text, **options) == [("Edda > Work", "She dyes.")]


def test_a_table_or_list_is_one_entry_with_its_lead_in():
    text = "We serve:\n\n| Dish | Price |\n|-|-|\n| Eel | 3 |\n| Pie | |\n\n1. Knock.\n1. Wait.\n"
    assert read(text + "\n**Edda**\n\nShe dyes.\n\n- Ulf rows.\n  - Badly.\n- Pia sings.") == [
        ("", "We serve:\nDish: Eel, Price: 3\nDish: Pie"),
        ("", "1. Knock.\n2. Wait."),
        ("", "Edda\nShe dyes."),
        ("", "Ulf rows.\nBadly."),
        ("", "Pia sings."),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "![[map.png|200]]\n\n[[People/Edda Roe|Edda]] dyes [[Goods/wool#Raw]].\n\n#npc #Town/east",
        "---\ntags: [npc]\ncreated: 2025-03-01\nart: a.png\n---\nEdda dyes wool. #a ^a1b2",
        "Edda <!-- a spy\n\n# really --> dyes %%stolen%% wool.\n%%\nShe lies.\n%%",
        "> [!note]-\n> ==Edda== dyes ~~silk~~ #wool.[^1]",
        "> [!quote|clean right]+ Edda dyes wool.",
        "- > [!info | wide]\n  > Edda dyes (good:: wool).",
        "Edda dyes wool.\nShe is `$= dv.current().age` now.\n\n`BUTTON[roll]`\n\n**Looks:**",
        "Edda dyes wool.\n\n| | |\n|-|-|\n| Age | `=date(today) - this.born` |",
        "<div>Edda <b>dyes</b><br>[wool](wool.md).</div> ![a vat](vat.png)",
        "- [x] Edda dyes wool.\n\n```dataview\nLIST FROM #npc\n```\n\n***",
    ],
)
def test_only_what_a_reader_sees_is_kept(text):
    assert read(text) == [("", "Edda dyes wool.")]


def test_a_passage_that_leads_into_a_picture_stays():
    assert read("Edda dyes wool. Her vat:\n\n![[vat.png]]") == [("", "Edda dyes wool. Her vat:")]


def test_properties_are_facts_and_answer_queries():
    text = (
        "---\nhome_town: '[[Reedby]]'\nkin:\n- Ulf\n- [[Pia]]\nTrade: dyer\nage:\n"
        "secret_name: Vex\ncssclasses: wide\n---\n# `= this.file.name`\n"
        "A `=this.trade` of `VIEW[{home_town}]`.\n\nShe is `=this.age`."
    )
    note = markdown.read(text, name="Edda")
    assert [(each.subject, each.text) for each in note.entries] == [
        ("Edda", "A dyer of Reedby."),
        ("Edda", "home town: Reedby\nkin: Ulf, Pia\nTrade: dyer"),
    ]
    assert note.unused_properties == ["secret_name", "cssclasses"] and "line 14" in note.remarks[0]


def test_properties_are_as_secret_as_their_note():
    for text in ("lock: id(1)\n---\n", "---\n# Edda <!-- lock: id(1) -->"):
        assert marked(f"---\ntrade: spy\n{text}", "lock") == {"trade: spy": "id(1)"}


def test_what_only_looks_like_markup_stays():
    text = "Room #4 is 2*3*4 feet, <USER>, and 5 < 6 == true."
    assert read(text) == [("", text)]


def test_marks_hold_for_a_file_a_section_or_an_entry():
    text = (
        "---\naliases: [Ed, 'no']\n---\n# Inn\nOpen. <!-- pinned; keywords: hours, late -->\n"
        "## Cellar\n\n<!-- lock: tag(a) or tag(b) -->\n\nDamp.\n\n"
        "- Kegs.\n- A tunnel. %% lock: perm(Builder); aloud %%\n- Rats.\n## Yard\nMuddy."
    )
    assert marked(text, "lock") == {
        "Open.": "",
        "Damp.": "tag(a) or tag(b)",
        "Kegs.\nRats.": "tag(a) or tag(b)",
        "A tunnel.": "tag(a) and perm(Builder) or tag(b) and perm(Builder)",
        "Muddy.": "",
    }
    assert marked(text, "keywords")["Open."] == ("Ed", "no", "hours", "late")
    assert [text for text, on in marked(text, "pinned").items() if on] == ["Open."]
    assert [text for text, on in marked(text, "aloud").items() if on] == ["A tunnel."]


@pytest.mark.parametrize(
    "text",
    [
        "Open.\n\n<!-- lock: id(1) -->\nSecret.",
        "Open.\n\nSecret.\n<!-- Lock = id(1) -->",
        "Open.\n\n<!-- lock id(1) -->\n# Cellar\nSecret.",
        "- Open.\n- Cellar <!-- lock: id(1) -->\n  - Secret.",
        "| |\n|-|\n| Open. |\n| Secret. | <!-- lock: id(1) -->",
    ],
)
def test_a_lock_holds_wherever_it_is_put(text):
    assert marked(text, "lock") == {"Open.": "", "Secret.": "id(1)"}


def test_leave_to_speak_does_not_pass_to_a_deeper_secret():
    text = "---\nlock: tag(a)\naloud: true\n---\nKnown.\n\nDeeper. <!-- lock: id(1) -->"
    assert marked(text, "aloud") == {"Known.": True, "Deeper.": False}


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("A.\n\n<!-- lock: id(1) -->\n\nB.", "line 3: it is not clear"),
        ("<!--\n\n-->\nA. <!-- lokc: id(1) -->", "line 4: 'lokc' is not known"),
        ("A. <!-- pinned; loud -->", "'loud' is not keywords"),
        ("---\nlocked: true\n---\nA.", "needs an Evennia lock"),
        ("---\npinned: often\n---\nA.", "true or false"),
        ("---\na: b\ntitle: a: b\n---\nA.", "line 3: the front matter is not valid YAML"),
        (f"\nA. <!-- keywords: {'x' * 101} -->", "line 2: An entry of lore has at most 100"),
        ("---\na: &a [x, x]\nb: [*a, *a]\n---\nA.", "line 3: .*cannot begin with"),
        (">" * 200 + " A.", "nested too deeply"),
    ],
    ids=lambda value: value[:20],
)
def test_a_fault_names_its_line(text, problem):
    with pytest.raises(LineProblem, match=problem):
        markdown.read(text)


def test_a_comment_that_is_never_closed_is_reported():
    note = markdown.read("A.\n\n%% B.\n\nC.")
    assert [each.text for each in note.entries] == ["A."] and "line 3" in note.remarks[0]


@pytest.mark.parametrize("between", [" ", "\n- "])
def test_a_long_entry_is_cut_between_sentences_or_rows(between):
    rows = [f"Tower {number} leans." for number in range(1000)]
    texts = [text for _, text in read("- " + between.join(rows))]
    assert " ".join(texts).split() == " ".join(rows).split()
    assert all(len(text) <= MAX_ENTRY_CHARACTERS and text.endswith(".") for text in texts)


@pytest.mark.parametrize("reader", [markdown.read, fact_markdown.read])
@pytest.mark.parametrize("opening", ["[!", "[", "!["])
def test_open_brackets_are_not_searched_again_and_again(reader, opening):
    text = f"A {opening * 500} [a link](a.md)]"
    with mock.patch.object(
        ParserInline, "skipToken", autospec=True, side_effect=ParserInline.skipToken
    ) as step:
        [entry] = reader(text).entries
    assert "a link" in entry.text and step.call_count < len(text)


def test_a_link_may_hold_a_picture_or_brackets():
    text = "[[ [![a vat](vat.png)Edda](e.md) dyes [wool \\[ [raw]](w.md)."
    assert read(text) == [("", "[[ Edda dyes wool [ [raw].")]


PIECES = [*"\n\n#->|*`[]: a", "# ", "- ", "  ", "|-|", "---\n", "[[", "]]", "```", "1. "]


@given(st.lists(st.sampled_from([*PIECES, "<!-- hush -->", "%% hush %%"]), max_size=40))
def test_any_markup_is_read_or_refused_and_comments_stay_hidden(pieces):
    try:
        assert "hush" not in str(markdown.read("".join(pieces)).entries)
    except LineProblem as problem:
        assert "front matter" in str(problem)
