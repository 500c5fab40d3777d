import pytest

from tests.support.talk import text_of
from timmy_contrib.files import fact_files
from timmy_contrib.files.textfiles import FileProblem
from timmy_contrib.memory import erasure, facts
from timmy_contrib.models import Memory, Speaker


@pytest.fixture
def memory(npc, ana):
    npc.memory.record(ana.character, "hello")
    memory, own = Memory.objects.get(), {"kind": "user", "about": Speaker.objects.get()}
    facts.add(memory, by="test", text="I hate eels.", **own)
    facts.add(memory, by="test", text="I own <b>two</b> *cats*.", **own)
    facts.add(memory, by="test", text="My code is 4417.", audience="whisper", **own)
    facts.add(memory, by="test", text="Never lie.", kind="soul")
    return memory


def texts(memory):
    return sorted(fact.rendered for fact in memory.entries.facts().current())


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.parametrize("whispers", [False, True])
def test_an_unedited_export_changes_nothing(memory, tmp_path, whispers):
    paths = fact_files.export_files(memory, tmp_path, whispers=whispers)
    assert {path.stem for path in paths} == {
        *("USER", "MEMORY", "SOUL", "IDENTITY", "TOOLS", "LORE", "chat-history-summary")
    }
    assert ("4417" in (tmp_path / "USER.md").read_text()) is whispers
    assert str(fact_files.import_files(memory, tmp_path, dry_run=False)) == "No changes."


def test_edits_apply_after_a_dry_run_and_spare_newer_facts(memory, tmp_path):
    fact_files.export_files(memory, tmp_path)
    facts.add(memory, by="test", text="Be kind.", kind="soul")
    edit(tmp_path / "USER.md", "- I hate eels.", "- I live in Tarn.\n- I hate pike.")
    soul = tmp_path / "SOUL.md"
    soul.write_text(soul.read_text().partition("- Never")[0])
    before = texts(memory)

    for dry_run in (True, False):
        assert texts(memory) == before
        report = fact_files.import_files(memory, tmp_path, dry_run=dry_run)
        assert (report.added, report.changed) == (["I live in Tarn."], ["I hate pike."])
        assert report.retired == ["Never lie."]
    assert {"Be kind.", "My code is 4417.", "I hate pike."} <= set(texts(memory))
    assert str(fact_files.import_files(memory, tmp_path, dry_run=False)) == "No changes."


def test_an_old_export_does_not_bring_back_what_was_forgotten(memory, tmp_path):
    fact_files.export_files(memory, tmp_path)
    erasure.forget(Speaker.objects.get())
    assert len(fact_files.import_files(memory, tmp_path, dry_run=False).skipped) == 2
    assert texts(memory) == ["Never lie."]


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [(" (whispered)", "", "another speaker or audience"), ("# USER", "- Stray.", "line 1: put")],
)
def test_a_fault_names_its_line_and_nothing_is_saved(memory, tmp_path, old, new, problem):
    fact_files.export_files(memory, tmp_path, whispers=True)
    before = texts(memory)
    edit(tmp_path / "SOUL.md", "Never lie", "Always lie")
    edit(tmp_path / "USER.md", old, new)
    with pytest.raises(FileProblem, match=problem):
        fact_files.import_files(memory, tmp_path, dry_run=False)
    assert texts(memory) == before


def test_many_shared_facts_crowd_out_neither_the_speaker_nor_each_other(
    memory, npc, ana, bo, tmp_path
):
    rows = ["- The ferry sank.", *(f"- Tower {number} is tall." for number in range(90))]
    (tmp_path / "MEMORY.md").write_text("\n".join(rows))
    fact_files.import_files(memory, tmp_path, dry_run=False)
    asked = npc.memory.preview(ana.character, "What of the ferry?")
    quiet = npc.memory.preview(bo.character, "hi")
    assert "The ferry sank." in text_of(asked) and "eels" in text_of(asked)
    assert "Tower" in asked[0]["content"] and asked[0] == quiet[0]


def test_another_npcs_file_only_adds(memory, tmp_path):
    fact_files.export_files(memory, tmp_path)
    other = Memory.objects.create(key="other", name="Tock")
    fact_files.import_files(other, tmp_path / "SOUL.md", dry_run=False)
    assert texts(other) == ["Never lie."] and len(texts(memory)) == 4
