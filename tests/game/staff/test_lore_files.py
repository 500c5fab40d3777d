"""`evennia timmy lore`, from the file to the prompt. test_lore_markdown.py has the markup."""

import json

import pytest

from tests.support.cards import as_json, as_png, versioned
from tests.support.talk import text_of
from timmy_contrib.agent.lore import LoreEntry
from timmy_contrib.files import lorebook
from timmy_contrib.memory import lore
from timmy_contrib.models import Lore, Memory


@pytest.fixture
def write(tmp_path):
    def run(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return run


@pytest.fixture
def ask(npc, ana):
    return lambda text, **options: text_of(npc.memory.preview(ana.character, text, **options))


def stored():
    return list(Lore.objects.current().order_by("pk").values_list("subject", "text"))


def entries():
    return [row.entry() for row in Lore.objects.current().order_by("pk")]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.md", "# Edda Roe\n\n## Work\n\nShe dyes wool.\n\n# Ulf Tarn\n\n## Work\n\nHe rows."),
        ("a.md", "- Edda Roe\n  - She dyes wool.\n- Ulf Tarn\n  - He rows."),
        ("edda-roe.md", "She dyes wool."),
        ("Edda Roe.md", "# Work\nShe dyes wool."),
    ],
    ids=range(4),
)
def test_an_entry_is_found_by_its_subject(shell, write, ask, name, text):
    shell("lore", "Timmy", write(name, text))
    prompt = ask("Who is Edda Roe?")
    assert "She dyes wool." in prompt and "He rows." not in prompt


def test_an_edited_file_updates_and_retires_after_a_dry_run(npc, shell, write):
    path = write("tarn.md", "# Mine\nIt flooded in spring.\n\nBats roost there.")
    assert "added: Bats roost there. [Mine]" in shell("lore", "Timmy", path)
    assert "No changes." in shell("lore", "Timmy", path)
    before = stored()
    write("tarn.md", "# Mine\nIt flooded in late spring. <!-- pinned -->")
    report = shell("lore", "Timmy", path, "--dry-run")
    assert "changed: It flooded in late spring. [Mine; pinned]\nretired: Bats" in report
    assert stored() == before
    shell("lore", "Timmy", path)
    assert stored() == [("Mine", "It flooded in late spring.")]


def test_a_namesake_in_another_folder_replaces_nothing_unless_told(npc, shell, write):
    first, second = write("a/x.md", "Bats roost."), write("b/x.md", "Eels swim.")
    shell("lore", "Timmy", first)
    assert f'add --source "{first}"' in shell("lore", "Timmy", second) and len(stored()) == 2
    shell("lore", "Timmy", second, "--source", first)
    assert stored() == [("x", "Eels swim.")]


def test_a_book_with_a_secret(npc, ana, shell, write, ask):
    text = "# Ferry\nThe ferry leaves at dawn.\n\nThe ferry hides brandy. <!-- lock: tag(crew) -->"
    assert 'holds "tarn"' in shell("lore", "--book", "Tarn", write("tarn.md", text))
    assert "dawn" not in ask("What of the ferry?")
    npc.db.lore_books = ["tarn"]
    outsider = ask("What of the ferry?", whisper=True)
    ana.character.tags.add("crew")
    assert "dawn" in outsider and "brandy" not in outsider
    assert "brandy" in ask("What of the ferry?", whisper=True)
    assert "no comma" in shell.refusal("lore", "--book", "a,b", write("tarn.md", text))


def test_a_folder_of_notes(npc, shell, write, tmp_path):
    write(
        "People/Edda.md", "---\ntags: npc\n---\n![[edda.png]]\n\nShe owes [[Ulf|the rower]]. #npc"
    )
    write("Mine/index.md", "It flooded. %%or did it%%".encode("utf-16"))
    for name in (".trash/Old.md", "Templates/Person.md", "edda.png", "Map.excalidraw.md"):
        write(name, "---\nmade: {{date}}\n---\nNot lore.")
    write("Stub.md", "")
    report = shell("lore", "Timmy", tmp_path)
    assert stored() == [("Mine", "It flooded."), ("People > Edda", "She owes the rower.")]
    assert "left out: tags." in report and "edda.png, Templates/Person.md." in report

    (tmp_path / "Mine/index.md").unlink()
    write("Z.md", "Bad. <!-- lock: none -->")
    assert "Z.md, line 1" in shell.refusal("lore", "Timmy", tmp_path) and len(stored()) == 2
    (tmp_path / "Z.md").unlink()
    assert "retired: It flooded." in shell("lore", "Timmy", tmp_path)


def test_templates_are_left_out_wherever_the_vault_keeps_them(npc, shell, write, tmp_path):
    write(".obsidian/templates.json", '{"folder": "Meta/Forms"}')
    for name in ("z_Templates/A.md", "9 NoteTemplates/A.md", "NPC template.md", "Meta/Forms/A.md"):
        write(name, "Say how this person dresses.")
    write("Templars/Contemplate.md", "They pray.")
    shell("lore", "Timmy", tmp_path)
    assert stored() == [("Templars > Contemplate", "They pray.")]


@pytest.mark.parametrize("limit", ["MAX_FOLDER_BYTES", "MAX_FOLDER_FILES", "MAX_ENTRIES"])
def test_a_folder_has_limits(npc, shell, write, tmp_path, monkeypatch, limit):
    monkeypatch.setattr(f"timmy_contrib.files.lore.{limit}", 1)
    write("a.md", "One.")
    write("b.md", "Two.")
    assert str(tmp_path) in shell.refusal("lore", "Timmy", tmp_path) and not stored()


ROWS = [
    {"key": ["weir", "/dams?/i"], "comment": "spoiler", "content": "It leaks.", "disable": False},
    {"key": ["reeve"], "content": "He is a ghoul.", "disable": True},
    {"key": None, "content": "@@depth 4\n@@@depth 2\n\nIt is autumn.", "constant": True},
    {"keys": "pit, hole", "content": "Deep.", "extensions": {"timmy": {"lock": "tag(crew)"}}},
    {"keys": [], "content": "@@dont_activate\nNever."},
    {"keys": [], "content": "Off.", "enabled": "false"},
    {"keys": ["blank"], "content": " "},
]


@pytest.mark.parametrize(
    "content",
    [
        as_json({"entries": dict(enumerate(ROWS))}),
        as_json({"name": "Tarn", "description": "A book.", "entries": ROWS}),
        as_json({"spec": "lorebook_v3", "data": {"entries": ROWS}}),
        as_png(ccv3=versioned(3, character_book={"entries": ROWS})),
    ],
    ids=range(4),
)
def test_a_lorebook_gives_its_enabled_entries(npc, shell, write, content):
    report = shell("lore", "Timmy", write("book", content))
    assert entries() == [
        LoreEntry(text="It leaks.", subject="weir", keywords=("weir",)),
        LoreEntry(text="It is autumn.", pinned=True),
        LoreEntry(text="Deep.", subject="pit", keywords=("pit", "hole"), lock="tag(crew)"),
    ]
    assert "Disabled entries, left out: 3." in report and "expressions, left out: 1." in report
    assert not npc.db.persona


@pytest.mark.parametrize("in_card", [False, True])
@pytest.mark.parametrize(
    ("fields", "remark"),
    [
        ({"probability": 30, "useProbability": True}, "a probability"),
        ({"group": "weather, sky"}, "rivals in a group"),
        ({"delay": 20}, "a delay"),
        ({"delay_until_recursion": True}, "a delay"),
        ({"triggers": ["swipe"]}, "other conditions"),
        ({"content": "@@activate_only_after 9\nIt rains."}, "other conditions"),
    ],
    ids=range(6),
)
def test_an_entry_that_holds_only_at_times_is_left_out(npc, shell, write, in_card, fields, remark):
    usual = {"probability": 30, "useProbability": False, "group": "own", "delay": None}
    rows = [{"content": "It rains.", **fields}, {"content": "It shines.", **fields}]
    rows.append({"content": "It is autumn.", **usual})
    if in_card:
        rows = [{"content": row.pop("content"), "extensions": row} for row in rows]
    report = shell("lore", "Timmy", write("book", as_json({"entries": rows})))
    assert stored() == [("", "It is autumn.")] and f"Entries with {remark}, left out: 2" in report


def test_keys_that_are_patterns_and_folders_that_are_off(npc, shell, write):
    rows = [
        {"content": "It leaks.", "keys": ["weirs?|dams?", "old weir"], "use_regex": True},
        {"text": "He is a ghoul.", "category": "7"},
    ]
    book = {"entries": rows, "categories": [{"id": "7", "enabled": False}]}
    assert "expressions, left out: 1" in shell("lore", "Timmy", write("book", as_json(book)))
    assert [entry.keywords for entry in entries()] == [("old weir",)]


@pytest.mark.parametrize("field", ["displayName", "name", "comment"])
def test_an_entry_is_filed_under_its_title(npc, shell, write, field):
    row = {"content": "He owes money.", "keys": ["Edda", "brother"], field: "Ulf Roe"}
    shell("lore", "Timmy", write("book", as_json({"entries": [row]})))
    assert stored() == [("Ulf Roe", "He owes money.")]


def test_another_characters_book_keeps_her_name(npc, shell, write):
    shell("lore", "Timmy", write("card.json", as_json(versioned(name="Edda"))))
    assert stored() == [("madder", "It gives Edda a red.")]


def test_a_long_lorebook_entry_loses_no_word():
    text = " ".join(f"Tower {number} leans." for number in range(900))
    found = lorebook.read({"entries": [{"content": text}]}, name="x").entries
    assert len(found) > 1 and " ".join(each.text for each in found) == text


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("A{{// not {{char}}, nor {this} }}{{Comment: x}}{{hidden_key:y}}{{trim}}.", "A."),
        (r"{{random:a\, b,c}} {{pick::{{user}}::d}}", "a, b {{user}}"),
        ("{{ char }} {a} {{", "{{ char }} {a} {{"),
    ],
)
def test_macros(text, plain):
    assert lorebook.expand_macros(text, unknown := set()) == plain and not unknown


@pytest.mark.parametrize(
    ("name", "content", "problem"),
    [
        ("a.md", "x" * 1_000_001, "larger than the limit"),
        ("a", "x" * 1_000_001, "larger than the limit"),
        ("a.md", "# Only a heading", "holds no lore"),
        ("a.md", "Fine.\n\nBad. <!-- lock: nosuch() -->", "is not a lock"),
        ("a.json", '{"entries": []}', "holds no lore"),
        ("a.json", '{"entries": 3}', '"entries" must be a list'),
        ("a.json", '{"entries": {"7": {"key": []}}}', 'entry 7: "content": Field required'),
        ("a.json", json.dumps({"entries": [0] * 20_001}), "at most 20,000 entries"),
        ("a.txt", '{"entries": [{"content": "Cut', "not valid JSON"),
    ],
    ids=range(9),
)
def test_lore_that_is_refused(npc, shell, write, name, content, problem):
    assert problem in shell.refusal("lore", "Timmy", write(name, content)) and not stored()


FILES = {
    "a character card": ("x", as_png(chara=versioned()), {"card", "lore"}),
    "a lorebook": ("x.md", '{"entries": [{"content": "A."}]}', {"lore"}),
    "a chat log": ("x", '{"role": "user", "content": "A."}\n' * 2, {"import"}),
    "a Timmy export": ("x", '{"type": "memory", "format": "timmy-memory"}', {"import"}),
    "a Markdown text": ("x", "{{char}} is [[here]].", {"lore"}),
    "an exported fact file": ("USER.md", "<!-- timmy memory:1 facts:1 -->\n- A.", set()),
    "JSON of another kind": ("x", '{"port": 1}', {"import"}),
    "a spreadsheet": ("x.csv", "a,b\n1,2", set()),
    "a PDF": ("x.md", "%PDF-1.7", set()),
    "a ZIP archive": ("x.charx", "PK\x03\x04", set()),
    "a web page": ("x.md", "<!DOCTYPE html><p>Not found", set()),
}


def test_a_file_of_the_wrong_kind_is_refused_by_name(npc, shell, write):
    for kind, (name, content, readers) in FILES.items():
        for subcommand in {"card", "lore", "import"} - readers:
            assert f"{name} is {kind}" in shell.refusal(subcommand, "Timmy", write(name, content))
    path = write("SOUL.md", FILES["a lorebook"][1])
    assert "`evennia timmy lore`" in shell.refusal("import-files", "Timmy", path, "--apply")
    assert not (stored() or npc.db.persona)


def test_an_empty_lorebook_is_called_empty(npc, shell, write):
    assert "is empty" in shell.refusal("lore", "Timmy", write("book.json", ""))


@pytest.fixture
def exported(npc, shell, tmp_path):
    marks = {"keywords": ("food", "a;b -->"), "pinned": True, "lock": "tag(crew)", "aloud": True}
    table = LoreEntry(text="Eel: 3 %% *\n- Pie <br>\n" + "x" * 900, subject="Memory", **marks)
    for entry in ("The mine is shut.", table):
        lore.add(Memory.objects.get(), entry)
    shell("export-files", "Timmy", tmp_path)
    return tmp_path / "LORE.md"


def test_exported_lore_is_edited_in_place(shell, exported):
    assert "No changes." in shell("import-files", "Timmy", exported, "--apply")
    table = entries()[1]
    lore.edit(Lore.objects.order_by("pk").first(), lock="id(5)")
    text = exported.read_text().replace("is shut.", "is open. <!-- pinned -->")
    exported.write_text(text.replace("Eel", "Pike") + "- New. <!-- lock: id(6) -->\n")
    shell("lore", "Timmy", exported)
    assert entries() == [
        LoreEntry(text="The mine is open.", pinned=True, lock="id(5)"),
        LoreEntry(**{**vars(table), "text": table.text.replace("Eel", "Pike")}),
        LoreEntry(text="New.", subject="Memory", lock="id(6)"),
    ]
    exported.write_text(text + "\n## Secrets <!-- lock: id(6) -->\n- Hush.")
    assert "at the end of a bullet" in shell.refusal("lore", "Timmy", exported)


def test_exported_lore_keeps_its_lock_for_another_npc(make_npc, shell, exported):
    shell("import-files", make_npc("Tock").pk, exported, "--apply")
    _, table, _, copy = entries()
    assert (copy.text, copy.lock, copy.pinned) == (table.text, "tag(crew)", True)


def test_a_lore_file_written_by_hand_among_fact_files(npc, shell, write):
    path = write("LORE.md", "# Mine\n<!-- lock: id(1) -->\n\nIt flooded.")
    assert "--apply" in shell("import-files", "Timmy", path.parent) and not stored()
    shell("import-files", "Timmy", path.parent, "--apply")
    assert entries() == [LoreEntry(text="It flooded.", subject="Mine", lock="id(1)")]
