import pytest
from hypothesis import given
from hypothesis import strategies as st

from timmy_contrib.agent.facts import MAX_FACT_CHARACTERS, Kind, StoredFact
from timmy_contrib.files import fact_markdown as markdown
from timmy_contrib.files.textfiles import FileProblem, decode, read_bytes
from timmy_contrib.text.text import one_line

TEXT = "# Tarn\n\n- The café’s owner is Zoë.\n"


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r", "\r\r\n"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_files_read_the_same_however_they_were_saved(encoding, newline):
    warnings = []
    data = TEXT.replace("\n", newline).encode(encoding)
    assert decode(data, name="x", warn=warnings.append) == TEXT
    assert len(warnings) == (encoding == "cp1252")


@given(st.text(st.characters(codec="utf-8", exclude_categories=["Cc", "Cf"])))
def test_utf8_is_never_taken_for_another_encoding(text):
    assert decode(text.encode(), name="x", warn=pytest.fail) == text


@pytest.mark.parametrize(
    "data",
    [
        "ok\nШахта затоплена".encode("cp1251"),
        "ok\n矿井被水淹了".encode("gbk"),
        "ok\nthe café".encode("mac-roman"),
        "ok\nthe café".encode("cp850"),
        b"ok\nZo\xeb and Zo\xc3\xab",
        b"ok\nPK\x03\x04",
    ],
)
def test_nothing_is_misread_in_silence(data):
    told = []
    try:
        decode(data, name="x", warn=told.append)
    except FileProblem as problem:
        told.append(str(problem))
    assert len(told) == 1 and "line 2" in told[0] and "UTF-8" in told[0]


@pytest.mark.parametrize(
    "around", ["%s", '{"role": "user", "content": "%s"}', "A mine. " * 200 + "%s"]
)
@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *(("Шахта затоплена", each) for each in ("cp1251", "koi8-r", "cp866")),
        ("矿井被水淹了", "gbk"),
        ("礦井被水淹了", "big5"),
        *(("鉱山は水没した", each) for each in ("shift_jis", "euc-jp")),
        ("광산은 물에 잠겼다", "euc-kr"),
    ],
    ids=range(8),
)
def test_a_legacy_encoding_of_another_script_is_refused(around, text, encoding):
    with pytest.raises(FileProblem, match=r"x, line 1: .*Save the file as UTF-8"):
        decode((around % text).encode(encoding), name="x", warn=pytest.fail)


@pytest.mark.parametrize(
    "text",
    [
        "It’s shut.",
        "Müller wohnt in Köln.",
        "It costs £3 – “cheap”…",
        "São João é aí.",
        "A — B — C — D",
        "The café.",
        "• A\n• B\n• C",
    ],
)
def test_western_text_is_read_with_a_warning(text):
    warnings = []
    assert decode(text.encode("cp1252"), name="x", warn=warnings.append) == text and warnings


def test_oversized_missing_and_directory(tmp_path):
    (tmp_path / "big").write_text("12345")
    assert read_bytes(tmp_path / "big", max_bytes=5) == b"12345"
    for name, problem in [("big", "limit of 4"), ("gone", "No such file"), ("", "directory")]:
        with pytest.raises(FileProblem, match=problem):
            read_bytes(tmp_path / name, max_bytes=4)


MARKUP = st.sampled_from([*"#-*+_`[]()<>!&|\\~=•1. a", "<!-- fact:9 -->", "&amp;", "<script>"])


@given(st.text(min_size=1) | st.lists(MARKUP).map("".join))
def test_any_text_survives_a_round_trip(text):
    text = one_line(text) or "x"
    fact = StoredFact(id=4, kind=Kind.USER, text=text, speaker=2, name=text)
    document = markdown.read(markdown.write(Kind.USER, [fact], memory=3))
    assert (document.memory, document.exported) == (3, {4})
    assert [(e.text, e.id, e.heading_id) for e in document.entries] == [(text, 4, 2)]


def test_markdown_as_builders_write_it():
    document = markdown.read(
        "---\ntitle: notes\n---\nTarn\n====\n\nA **river**\ntown.\n\n<!-- todo -->\n\n"
        "## Mine\n1. Flooded.\n\n• Haunted.\n• Deep.\n\n| Ore | Price |\n|-|-|\n| Tin | 3 |\n"
    )
    assert [(entry.heading, entry.text) for entry in document.entries] == [
        ("Tarn", "A river town."),
        ("Mine", "Flooded."),
        ("Mine", "Haunted."),
        ("Mine", "Deep."),
        ("Mine", "Ore: Tin, Price: 3"),
    ]
    assert [entry.line for entry in document.entries] == [7, 13, 15, 16, 20]


def test_a_long_passage_is_cut_between_sentences():
    passage = " ".join(f"Tower {number} is tall; it leans." for number in range(400))
    pieces = markdown.pieces(passage)
    assert " ".join(pieces) == passage
    assert max(map(len, pieces)) <= MAX_FACT_CHARACTERS
