import io
import json
import re
import subprocess
import sys
from collections import defaultdict
from datetime import timedelta
from pathlib import Path

import pytest
from django.db import OperationalError, connection, connections
from django.db.backends.sqlite3.base import DatabaseWrapper
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from tests.support import traces
from tests.support.players import chatter
from tests.support.reader import ScriptedReader
from tests.support.talk import text_of
from timmy_contrib import files
from timmy_contrib.agent.lore import LoreEntry
from timmy_contrib.files import writing
from timmy_contrib.memory import erasure, facts, lore, players
from timmy_contrib.models import (
    ArchivedLine,
    Checkpoint,
    Conversation,
    Deed,
    Entry,
    Lore,
    Memory,
    Speaker,
    Tombstone,
)

# Written by the releases. They are never edited: whatever they hold must always open.
V1 = Path(__file__).with_name("memory-v1.jsonl")
V2 = Path(__file__).with_name("memory-v2.jsonl")
V1_TEXT = V1.read_text(encoding="utf-8")


def records(text):
    return [json.loads(line) for line in text.splitlines()]


def exported(**options):
    return "".join(files.export_lines(Memory.objects.get(), **options))


def by_type(text):
    found = defaultdict(list)
    for row in records(text):
        found[row.pop("type")].append(row)
    return found


def as_version_1(text):
    found = by_type(text)
    del found["entry"], found["echo"], found["checkpoint"][0]["entries"]
    return found


def v1_as_exported():
    expected = by_type(V1_TEXT)
    expected["memory"][0]["version"] = 3
    del expected["speaker"][0]["character"]  # Its Ana was a character of another game.
    lore_entry = expected["fact"][3]
    lore_entry["staff_edited"] = True
    del lore_entry["consolidation"]  # which no longer touches lore
    return expected


def test_version_1_opens(npc, ana, shell):
    report = shell("import", "Timmy", V1, "--speaker", f"ana=#{ana.character.pk}")
    assert "Conversations: 2, lines: 7, facts: 4." in report and "unattached: Zoë." in report
    assert (npc.db.persona, npc.db.summary) == ("You mend clocks.", "Ana joined Blue.")
    assert npc.db.working_memory["files"] == ["world/forge.py"]
    aloud, whispered = (
        text_of(npc.memory.preview(ana.character, "My code? Anything rude?", whisper=each))
        for each in (False, True)
    )
    assert "4417" in whispered and "4417" not in aloud and "Something rude" not in aloud
    assert "I serve Red." in ana.do("history/search serve")


def test_version_2_opens(npc, ana, bo, shell):
    pairs = (f"--speaker={each.character.key}={each.character.pk}" for each in (ana, bo))
    assert "Conversations: 2, lines: 10, facts: 4." in shell("import", "Timmy", V2, *pairs)
    summary = 'The bell is cracked.\n\nGoal: Ana: "mend the sluice"'
    assert npc.db.summary == f"{summary}\nProgress: Bo has a barge called Heron."
    assert npc.db.working_memory["instructions"] == ["Never mention the duke"]
    prompt = text_of(npc.memory.preview(ana.character, "Where do I live? When is the ferry?"))
    assert "nine crowns" in prompt and "at dawn" in prompt and "Duskhollow" not in prompt
    assert Deed.objects.get(speaker__name="Bo").reason == "offered a bribe"
    assert Lore.objects.get(book="").lock == "tag(crew)"

    erasure.forget(Speaker.objects.get(name="Bo"))
    assert npc.db.summary == summary and "heron" not in traces.dump()


def test_restoring_an_old_retired_fact_brings_back_what_repeated_it(npc, ana, shell, tmp_path):
    rows = records(V2.read_text("utf-8"))
    sitting = next(row for row in rows if row["type"] == "recent")
    said = {"summary": 'Ana said: "mend the sluice"', "tags": ["sluice", "live"]}
    rows.insert(rows.index(sitting), sitting | said | {"speaker": 1, "key": "a", "first_number": 1})
    (tmp_path / "file").write_text("\n".join(map(json.dumps, rows)))
    shell("import", "Timmy", tmp_path / "file", f"--speaker=Ana={ana.character.pk}")
    assert "sluice" not in ana.do("history/recent")
    facts.edit(Entry.objects.facts().get(key="home", status="retired"), retire=False)
    assert "sluice" in ana.do("history/recent")
    assert "Duskhollow" not in npc.db.summary  # Staff had taken that sentence out themselves.


@pytest.mark.parametrize(
    ("sentence", "by_staff"),
    [
        ("Bo has a barge called Egret.", True),
        ("Bo owns an egret.", False),  # in none of the lines' words
        ("Bo knows of an egret by the sluice.", False),  # in a word of Ana's
    ],
)
def test_an_old_sentence_goes_with_its_player_and_nobody_else(
    npc, shell, tmp_path, sentence, by_staff
):
    rows = records(V2.read_text("utf-8"))
    states = [row for row in rows if "Heron" in row.get("summary", "") and row["type"] != "recent"]
    for row in (states[0], states[-1]) if by_staff else states:
        row["summary"] = row["summary"].replace("Bo has a barge called Heron.", sentence)
        row["staff_summary"] = f"{row.get('staff_summary', '')} {sentence * by_staff}"
    (tmp_path / "file").write_text("\n".join(map(json.dumps, rows)))
    shell("import", "Timmy", tmp_path / "file")
    erasure.forget(Speaker.objects.get(name="Ana"))
    assert sentence in npc.db.summary
    erasure.forget(Speaker.objects.get(name="Bo"))
    assert npc.db.summary == "The bell is cracked." and "egret" not in traces.dump()


def test_version_3_has_every_record_and_field_of_version_2(npc, shell):
    shell("import", "Timmy", V2)
    old, new = by_type(V2.read_text("utf-8")), by_type(exported())
    assert new.keys() - old.keys() == {"entry", "echo"}
    for kind, rows in old.items():
        missing = (a.keys() - b.keys() for a, b in zip(rows, new[kind], strict=True))
        assert set().union(*missing) <= {"character"}, kind


def test_a_search_result_that_quotes_a_line_is_erased_with_it(npc, shell, tmp_path):
    result = '"text": "[31 March 2025] Ana: I serve Red.", "at": "2025-03-31T14:02:00Z"'
    old = '"speaker": 1, "name": "Timmy", "text": "A workshop.", "at": "2025-03-31T14:02:00Z"'
    text = V1_TEXT.replace(old, f'"speaker": 2, "name": "Timmy", {result}')
    (tmp_path / "file").write_text(text.replace('"look"', '"search_memory"'), "utf-8")
    shell("import", "Timmy", tmp_path / "file")
    assert ArchivedLine.objects.get(role="tool").speaker.name == "Zoë"
    erasure.forget(Speaker.objects.get(name="Ana"))
    assert "serve red" not in traces.dump()


@pytest.mark.parametrize("whispers", [False, True])
def test_one_players_export_is_all_theirs_and_nobody_elses(
    npc, make_npc, ana, bo, server, configure, whispers
):
    marta = make_npc("Marta")
    says = {}
    for player, word in ((ana, "amber"), (bo, "basalt")):
        who = player.character
        for each, scope, whisper in (
            (npc, "shared", False),
            (npc, "shared", True),
            (marta, "player", False),
        ):
            configure(SCOPE=scope)
            mark = f"{word}{scope}{'hushed' * whisper}"
            says[text := f"I need my {mark} from {mark}/a.txt"] = (
                f"fact: {who.key} has {mark} (fact)"
            )
            server.read = ScriptedReader(says)
            each.memory.record(who, text, whisper=whisper)
            each.memory.record(each, f"Fine {mark}.", whisper=whisper, to=who)
            each.memory.remember(who, f"Owes {mark}.", whisper=whisper)
            each.memory.adjust_regard(who, -5, f"took {mark}", whisper=whisper)
            each.memory.catch_up()
    npc.db.persona = "You guard the basalt."
    lore.add(Memory.objects.get(name="Timmy"), "The mine holds basalt.")

    known = players.as_known(Speaker.objects.filter(name="Ana").first())
    text = "".join(files.export_player(known, whispers=whispers))
    found = by_type(text)
    assert "basalt" not in text and {row["name"] for row in found["speaker"]} == {"Ana"}
    assert [row["name"] for row in found["memory"]] == ["Marta", "Timmy"]
    marks = {"ambershared", "amberplayer", *["ambersharedhushed"] * whispers}
    for kind in ("line", "fact", "entry", "recent", "audit", "deed", "game_note"):
        assert set(re.findall(r"amber[a-z]+", str(found[kind]))) >= marks, kind
    assert ("hushed" in text) is whispers


@pytest.mark.parametrize(
    "saved",
    [
        V1_TEXT.encode(),
        V1_TEXT.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
        V1_TEXT.rstrip().encode("utf-16"),
        V1_TEXT.encode("cp1252"),
        V1_TEXT.replace("2025-03-31T14:00:00Z", "31 March 2025 4:00 pm +02:00").encode(),
        "\n".join(json.dumps(row, indent=2, sort_keys=True) for row in records(V1_TEXT)).encode(),
        json.dumps(records(V1_TEXT)).encode(),
        f"```jsonl\n{V1_TEXT}```\n".encode(),
    ],
    ids=["clean", "windows", "utf-16", "western", "dates", "pretty", "one list", "fenced"],
)
def test_it_reads_the_same_however_it_was_saved(npc, shell, tmp_path, saved):
    (tmp_path / "saved").write_bytes(saved)
    shell("import", "Timmy", tmp_path / "saved")
    assert as_version_1(exported()) == v1_as_exported()


def test_a_mute_is_exported_though_the_player_only_whispered(npc, ana):
    npc.memory.record(ana.character, "psst", whisper=True)
    Speaker.objects.update(muted=True)
    speakers = [row for row in records(exported(whispers=False)) if row["type"] == "speaker"]
    assert [row["muted"] for row in speakers] == [True]


def test_neither_a_name_nor_an_id_gives_anyone_anothers_whispers(npc, ana, shell, tmp_path):
    path = tmp_path / "other-game"
    path.write_text(V1_TEXT.replace('"id": 3, "c', f'"id": {ana.character.pk}, "c'), "utf-8")
    assert "Left unattached: Ana, Zoë." in shell("import", "Timmy", path)
    assert "4417" not in text_of(npc.memory.preview(ana.character, "My code?", whisper=True))


@pytest.mark.parametrize(
    ("pairing", "problem"),
    [("Cy={ana}", "Its speakers: Ana, Zoë"), ("Ana={room}", "not a character"), ("Ana", "Ana=12")],
)
def test_a_wrong_pairing(npc, ana, room, shell, pairing, problem):
    pairing = pairing.format(ana=ana.character.pk, room=room.pk)
    assert problem in shell.refusal("import", "Timmy", V1, "--speaker", pairing)
    assert not Speaker.objects.exists()


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ('"version": 1', '"version": 4, "new": 1', "line 1: this is timmy-memory version 4"),
        ('{"type": "end"}', "", "line 20: the file is cut short"),
        ('{"type": "end"}', '{"type": "end"}\n{"type": "end"}', "line 22: a file holds one"),
        ('"text": "I serve Red.",', '"text": "I serve Red."', "line 5, column 120: this is not"),
        ('"redacted"', '"redcated"', 'line 10: "redcated"'),
        ('"number": 2,', '"number": 1,', "line 6: line 1 of conversation 1 is in the file twice"),
        ('"number": 2,', '"number": 7,', "line 6: number is 7"),
        ('"speaker": 2,', '"speaker": 9,', "line 10: it refers to speaker 9"),
        ('"whisper", "speaker": 1', '"whisper"', "line 12: a private conversation needs a"),
        ('"replaced_by": 2', '"replaced_by": 9', "line 16: it is replaced by fact 9"),
        ("2025-03-31T14:01:00Z", "01/02/2025", "--date-order"),
        ("2025-03-31T14:01:00Z", "soon", "line 6: \"at\": 'soon' is not a date"),
        ('"tokens_before": 300', f'"tokens_before": {2**70}', 'line 11: "tokens_before"'),
        ('"tags": [', '"tags": ' + "[" * 100_000, "line 14: this is nested too deeply"),
    ],
    ids=lambda value: value[:24],
)
def test_a_fault_names_line_and_cause_and_changes_nothing(
    npc, ana, shell, tmp_path, old, new, problem
):
    npc.memory.record(ana.character, "Keep me.")
    assert old in V1_TEXT
    (tmp_path / "bad").write_text(V1_TEXT.replace(old, new, 1), "utf-8")
    assert problem in shell.refusal("import", "Timmy", tmp_path / "bad", "--replace")
    assert ArchivedLine.objects.get().text == "Keep me."


def test_a_memory_is_replaced_only_when_asked(npc, ana, shell):
    npc.memory.record(ana.character, "Keep me.")
    assert "--replace" in shell.refusal("import", "Timmy", V1)
    assert ArchivedLine.objects.get().text == "Keep me."
    shell("import", "Timmy", V1, "--replace")
    assert as_version_1(exported()) == v1_as_exported()


def test_a_failure_halfway_leaves_the_old_memory(npc, ana, shell, monkeypatch):
    npc.memory.record(ana.character, "Read world/keep.py")
    before = exported()

    def fail(*_):
        raise OperationalError("database or disk is full")

    monkeypatch.setattr(writing.Writer, "_write_entries", fail)
    assert "disk is full" in shell.refusal("import", "Timmy", V1, "--replace")
    assert exported() == before and npc.db.working_memory["files"] == ["world/keep.py"]
    assert "keep.py" in ana.do("history/search keep")


def test_a_terminal_gets_a_progress_bar_that_ends_full(npc, shell, monkeypatch):
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", terminal)
    shell("import", "Timmy", V1)
    assert "100%" in terminal.getvalue() and "19/19" in terminal.getvalue()


def test_an_oversized_file_is_refused(npc, shell, tmp_path):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(100_000_001)
    assert "--max-megabytes" in shell.refusal("import", "Timmy", tmp_path / "huge")
    lowered = shell.refusal("import", "Timmy", tmp_path / "huge", "--max-megabytes=2")
    assert "limit of 2,000,000 bytes" in lowered


def test_import_waits_for_a_running_game_but_not_a_crashed_one(npc, shell):
    shell.pretend_game_runs()
    assert "evennia stop" in shell.refusal("import", "Timmy", V1)
    assert not ArchivedLine.objects.exists()
    with subprocess.Popen([sys.executable, "-c", ""]) as ended:
        shell.pretend_game_runs(ended.pid)
    assert "Imported" in shell("import", "Timmy", V1)


def test_a_per_player_memory_stays_so_in_a_game_that_shares(
    npc, make_npc, ana, bo, shell, configure, tmp_path
):
    configure(SCOPE="player")
    npc.memory.record(ana.character, "My horse is Biscuit.")
    shell("export", "Timmy", tmp_path / "file")
    configure(SCOPE="shared")
    tock = make_npc("Tock")
    assert "kept per player" in shell("import", "Tock", tmp_path / "file")
    assert "Biscuit" in text_of(tock.memory.preview(ana.character, "My horse?"))
    assert "Biscuit" not in text_of(tock.memory.preview(bo.character, "Her horse?"))


def test_part_of_a_memory_leaves_whispers_out_and_still_opens(npc, shell, tmp_path):
    shell("import", "Timmy", V1)
    shell("export", "Timmy", tmp_path / "open", "--no-whispers")
    shared = Conversation.objects.filter(kind="shared")
    (tmp_path / "one").write_text(exported(conversations=shared), "utf-8")
    for name, count in (("open", 3), ("one", 2)):
        assert "4417" not in (tmp_path / name).read_text("utf-8")
        report = shell("import", "Timmy", tmp_path / name, "--replace")
        assert f"lines: 6, facts: {count}." in report


def test_whispered_deeds_and_notes_stay_out_of_a_partial_export(npc, ana):
    for word, whisper in (("aloud", False), ("hushed", True)):
        npc.memory.remember(ana.character, f"Owes {word}.", whisper=whisper)
        npc.memory.adjust_regard(ana.character, -5, f"lied {word}", whisper=whisper)
    assert exported().count("hushed") == 2
    assert exported(whispers=False).count("aloud") == 2 and "hushed" not in exported(whispers=False)
    assert "aloud" not in exported(conversations=[])


def test_a_book_travels_with_its_reader_and_never_replaces_one(npc, make_npc, shell, tmp_path):
    secret = LoreEntry(text="The reeve lies.", subject="Tarn", keywords=("boss",), lock="id(9)")
    lore.sync("tarn", [secret], source="tarn.md")
    lore.add("unread", "The moon is hollow.")
    npc.db.lore_books = ["Tarn"]
    shell("export", npc.pk, tmp_path / "file")
    assert "moon" not in (tmp_path / "file").read_text()
    Lore.objects.all().delete()

    twin = make_npc()
    report = shell("import", twin.pk, tmp_path / "file")
    assert 'book "tarn" was added' in report and "suit this game: id(9)" in report
    assert twin.db.lore_books == ["tarn"] and Lore.objects.get().entry() == secret
    assert lore.sync("tarn", [secret], source="tarn.md").unchanged == 1

    lore.edit(Lore.objects.get(), text="The reeve is honest.")
    assert "left as it is" in shell("import", twin.pk, tmp_path / "file", "--replace")
    assert Lore.objects.get().text == "The reeve is honest."


@pytest.mark.parametrize("turns", [0, 1])
def test_export_records_a_pending_edit_first(npc, ana, shell, tmp_path, turns):
    chatter(npc, ana.character, turns)
    npc.db.summary = "Just edited."
    shell("export", "Timmy", tmp_path / "file")
    assert Checkpoint.objects.get().summary == npc.db.summary == "Just edited."
    contents = files.read_file(tmp_path / "file")
    assert [each.summary for each in contents.all(files.records.Conversation)] == ["Just edited."]


def test_talk_during_an_export_is_harmless_but_forgetting_stops_it(npc, ana, bo, tmp_path):
    chatter(npc, ana.character, 1)
    lines = files.export_lines(Memory.objects.get())
    begun = next(lines)
    chatter(npc, bo.character, 1)
    (tmp_path / "file").write_text(begun + "".join(lines), "utf-8")
    assert len(files.read_file(tmp_path / "file").all(files.records.Line)) == 2

    lines = files.export_lines(Memory.objects.get())
    next(lines)
    erasure.forget(Speaker.objects.get(name="Ana"))
    with pytest.raises(files.MemoryChanged):
        list(lines)


def test_export_spares_files_that_exist(npc, shell, tmp_path, monkeypatch):
    path = tmp_path / "file"
    path.write_text("precious")
    assert "--overwrite" in shell.refusal("export", "Timmy", path)
    assert "not a plain file" in shell.refusal("export", "Timmy", tmp_path, "--overwrite")
    assert "Cannot write" in shell.refusal("export", "Timmy", tmp_path / "no" / "such")

    def interrupted(*_, **__):
        yield "half"
        raise files.MemoryChanged("Export again.")

    with monkeypatch.context() as patch:
        patch.setattr(files, "export_lines", interrupted)
        assert "Export again." in shell.refusal("export", "Timmy", path, "--overwrite")
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "precious"
    shell("export", "Timmy", path, "--overwrite")
    assert path.read_text().endswith('{"type": "end"}\n') and path.stat().st_mode & 0o77 == 0


def test_an_export_without_whispers_does_not_name_those_who_only_whispered(
    npc, make_player, shell, tmp_path
):
    npc.memory.record(make_player("Mordred").character, "Psst.", whisper=True)
    shell("export", "Timmy", tmp_path / "open", "--no-whispers")
    assert "Mordred" not in (tmp_path / "open").read_text("utf-8")


@pytest.mark.parametrize("attached", [False, True])
def test_a_deleted_speaker_stays_so_unless_given_a_character(
    npc, ana, bo, shell, tmp_path, attached
):
    ana.do("talk I hate eels.")
    ana.character.delete()
    shell("export", "Timmy", tmp_path / "timmy.jsonl")
    options = ["--speaker", f"Ana={bo.character.pk}"] if attached else []
    shell("import", "Timmy", tmp_path / "timmy.jsonl", "--replace", *options)
    assert Speaker.objects.get().deleted is not attached


@pytest.fixture
def backup(npc, ana, bo, shell, tmp_path):
    npc.memory.record(ana.character, "My horse is Quillon.")
    npc.memory.record(ana.character, "My code is marzipan.", whisper=True)
    npc.memory.record(bo.character, "I sell barley.")
    (path := tmp_path / "backup.jsonl").write_text(exported(), encoding="utf-8")
    return path


@pytest.mark.parametrize("into", ["Timmy", "Heir"])
def test_an_import_does_not_bring_back_what_was_forgotten(make_npc, backup, shell, into):
    make_npc("Heir")
    erasure.forget(Speaker.objects.get(name="Ana"))
    assert "Ana has been forgotten" in shell("import", into, backup, "--replace")
    assert not re.search("quillon|marzipan", traces.dump())
    assert ArchivedLine.objects.filter(conversation__memory__name=into, text="I sell barley.")


def test_nor_the_whispers_of_a_deleted_character(ana, backup, shell):
    ana.character.delete()
    shell("import", "Timmy", backup, "--replace")
    assert "marzipan" not in traces.dump() and "quillon" in traces.dump()


def shown(name="Timmy"):
    lines = ArchivedLine.objects.filter(conversation__memory__name=name).shown()
    return " ".join(lines.order_by("conversation", "number").values_list("text", flat=True))


BY_STAFF = {
    "reset": lambda: erasure.reset(Conversation.objects.get(kind="shared", memory__name="Timmy")),
    "redacted": lambda: erasure.redact(
        ArchivedLine.objects.get(text="My horse is Quillon.", conversation__memory__name="Timmy")
    ),
}


@pytest.mark.parametrize("into", ["Timmy", "Heir"])
def test_nor_what_staff_redacted(make_npc, backup, shell, into):
    make_npc("Heir")
    BY_STAFF["redacted"]()
    assert "been redacted since" in shell("import", into, backup, "--replace")
    assert "Quillon" not in shown(into) and "marzipan" in shown(into) and "barley" in shown(into)


def test_a_backup_brings_back_a_conversation_that_was_reset(backup, shell):
    BY_STAFF["reset"]()
    shell("import", "Timmy", backup, "--replace")
    assert "Quillon" in shown() and "barley" in shown()


@pytest.mark.parametrize("how", BY_STAFF)
def test_a_restore_does_not_undo_forgetting(backup, shell, how):
    BY_STAFF[how]()
    erasure.reset(Conversation.objects.get(kind="whisper"))
    erasure.forget(Speaker.objects.get(name="Ana"))
    shell("import", "Timmy", backup, "--replace")
    assert not re.search("quillon|marzipan", traces.dump()) and "barley" in shown()


def test_redacting_in_a_copy_does_not_reach_the_original(make_npc, backup, shell):
    make_npc("Heir")
    shell("import", "Heir", backup)
    erasure.redact(
        ArchivedLine.objects.get(text="My horse is Quillon.", conversation__memory__name="Heir")
    )
    shell("import", "Timmy", backup, "--replace")
    assert "Quillon" in shown()


@pytest.fixture
def expired(backup, configure, monkeypatch):
    later = timezone.now() + timedelta(days=40)
    monkeypatch.setattr(timezone, "now", lambda: later)
    configure(RETENTION_DAYS=30)
    erasure.expire_old_lines()
    configure(RETENTION_DAYS=None)
    assert not shown()
    return backup


@pytest.mark.parametrize("talks_again", [False, True])
def test_forgetting_covers_the_lines_that_had_expired(npc, ana, expired, shell, talks_again):
    if talks_again:
        npc.memory.record(ana.character, "I am back.")
    ana.do("recall/forget")
    assert "forgotten it all" in ana.do("yes")
    shell("import", "Timmy", expired, "--replace")
    assert not re.search("quillon|marzipan", traces.dump()) and "barley" in shown()


def test_deleting_a_character_does_not_keep_their_lines_from_being_restored(ana, expired, shell):
    ana.character.delete()
    shell("import", "Timmy", expired, "--replace")
    assert shown() == "My horse is Quillon. I sell barley."


@pytest.mark.parametrize("how", ["forgotten", "redacted"])
def test_an_import_does_not_bring_back_gossip_on_what_was_erased(
    npc, make_npc, ana, bo, server, shell, tmp_path, how
):
    npc.db.gossip_circles = make_npc("Guard").db.gossip_circles = ["town"]
    npc.memory.record(ana.character, "My horse is Quillon.")
    server.respond = "She rides Quillon."
    bo.do("talk guard = what is Ana's horse called?")
    shell("export", "Guard", tmp_path / "guard")
    BY_STAFF.get(how, lambda: erasure.forget(Speaker.objects.get(name="Ana")))()
    shell("import", "Guard", tmp_path / "guard", "--replace")
    assert shown("Guard") == "what is Ana's horse called?"
    assert how != "forgotten" or "quillon" not in traces.dump()


def test_what_was_said_after_forgetting_or_to_another_npc_is_imported(
    npc, make_npc, ana, backup, shell
):
    erasure.forget(Speaker.objects.get(name="Ana"))
    npc.memory.record(ana.character, "My mule is Clover.")
    backup.write_text(exported(), encoding="utf-8")
    make_npc("Guard").memory.record(ana.character, "I climbed the wall.")
    erasure.forget(Speaker.objects.get(name="Ana", memory__name="Guard"))
    assert "forgotten" not in shell("import", "Timmy", backup, "--replace")
    assert "clover" in traces.dump()


def test_an_old_reply_goes_with_the_much_older_line_that_it_repeats(npc, ana, bo, backup, shell):
    chatter(npc, bo.character, 15)
    npc.memory.record(npc, "She rides Quillon.")
    header, *rows = (row for row in records(exported()) if row["type"] not in ("echo", "entry"))
    backup.write_text("\n".join(map(json.dumps, [header | {"version": 2}, *rows])))
    shell("import", "Timmy", backup, "--replace")
    erasure.forget(Speaker.objects.get(name="Ana"))
    assert "quillon" not in traces.dump() and "load 14" in traces.dump()


@pytest.mark.parametrize("order", [("Timmy", "Guard"), ("Guard", "Timmy")])
def test_gossip_goes_with_its_line_after_both_npcs_have_moved(
    npc, make_npc, ana, bo, server, shell, tmp_path, order
):
    guard = make_npc("Guard")
    npc.db.gossip_circles = guard.db.gossip_circles = ["town"]
    npc.memory.record(ana.character, "My horse is Quillon.")
    server.respond = "She rides Quillon."
    bo.do("talk guard = what is Ana's horse called?")
    for name in order:
        shell("export", name, tmp_path / name)
    for each in (npc, guard):
        each.delete()
    for name in order:
        make_npc(name)
        shell("import", name, tmp_path / name)
    assert ArchivedLine.objects.filter(text__contains="Quillon").count() == 2
    erasure.forget(Speaker.objects.get(name="Ana"))
    assert "quillon" not in traces.dump()


def migrated(stones):
    """These rows of the first table of tombstones, after the migration that gives them reasons."""
    loader = MigrationLoader(None)
    state = loader.project_state(("timmy_contrib", "0019_tombstone"))
    old = state.apps.get_model("timmy_contrib", "Tombstone")
    # SQLite changes no table inside a test's transaction, so this has a database of its own.
    settings = connection.settings_dict | {"NAME": ":memory:", "OPTIONS": {}}
    connections["old"] = database = DatabaseWrapper(settings, "old")
    try:
        with database.schema_editor() as editor:
            editor.create_model(old)
        old.objects.using("old").bulk_create(old(**stone) for stone in stones)
        with database.schema_editor() as editor:
            loader.get_migration("timmy_contrib", "0020_tombstone_reasons").apply(state, editor)
        return list(Tombstone.objects.using("old").values())
    finally:
        database.connection.close()
        del connections["old"]


@pytest.mark.parametrize("forgotten", [True, False])
def test_tombstones_from_before_they_had_reasons_still_bind(ana, backup, shell, forgotten):
    erasure.forget(Speaker.objects.get(name="Ana")) if forgotten else ana.character.delete()
    rows = Tombstone.objects.values("number", "at", "character")
    stones = migrated([row | {"forgotten": forgotten} for row in rows])
    assert {stone["reason"] for stone in stones} == {"forgotten" if forgotten else "deleted"}
    Tombstone.objects.all().delete()
    Tombstone.objects.bulk_create(Tombstone(**stone) for stone in stones)
    shell("import", "Timmy", backup, "--replace")
    assert "marzipan" not in traces.dump() and ("quillon" not in traces.dump()) == forgotten
