import io
import signal

import pytest
from django.core.management import call_command
from django.db import connection

from timmy_contrib.files import fact_files, report
from timmy_contrib.management import installation, subcommands
from timmy_contrib.memory import erasure, facts
from timmy_contrib.models import Entry, Lore, Memory, Speaker


def texts():
    return [row.text for table in (Entry, Lore) for row in table.objects.current().order_by("pk")]


def test_help(shell):
    assert "export-files" in shell()
    assert "--date-order" in shell("help", "import")


def test_an_npc_is_named_by_name_id_or_memory_key(npc, make_npc, ana, shell):
    assert "no Timmy called Ana" in shell.refusal("consolidate", "Ana")
    twin = make_npc(attributes=[("memory_key", "east gate")])
    assert f"Timmy ({npc.pk}), Timmy ({twin.pk})" in shell.refusal("consolidate", "timmy")
    for name in (twin.pk, f"#{twin.pk}", "east gate"):
        shell("consolidate", name)
        assert Memory.objects.get(consolidations__isnull=False).key == "east gate"
    twin.delete()
    assert "Consolidated" in shell("consolidate", "east gate")
    assert "Spawn one first" in shell.refusal("import", "east gate", "any")


def test_it_asks_for_a_migration_first(npc, shell, monkeypatch):
    monkeypatch.setattr(installation, "pending_migrations", lambda: ["0003_later"])
    assert "evennia migrate" in shell.refusal("consolidate", "Timmy")


def test_fact_files_are_applied_only_after_a_dry_run(npc, shell, tmp_path):
    shell.pretend_game_runs()
    facts.add(Memory.objects.get(), by="test", kind="soul", text="Never lie.")
    assert "chat-history-summary.md" in shell("export-files", "Timmy", tmp_path)
    soul = tmp_path / "SOUL.md"
    soul.write_text(soul.read_text().replace("Never", "Seldom"))
    assert "--overwrite" in shell.refusal("export-files", "Timmy", tmp_path)

    dry_run = shell("import-files", "Timmy", tmp_path)
    assert "changed: Seldom lie." in dry_run and "--apply" in dry_run
    assert texts() == ["Never lie."]
    shell("import-files", "Timmy", tmp_path, "--apply")
    assert texts() == ["Seldom lie."]
    assert "Wrote" in shell("export-files", "Timmy", tmp_path, "--overwrite")


def test_output_that_cannot_hold_a_fact_does_not_fail_the_import(npc, shell, tmp_path):
    (tmp_path / "lore.md").write_text("矿井 is the mine.", "utf-8")
    output = io.TextIOWrapper(io.BytesIO(), encoding="cp1252", write_through=True)
    call_command("timmy", "lore", "Timmy", str(tmp_path / "lore.md"), stdout=output)
    assert b"is the mine." in output.buffer.getvalue() and texts() == ["矿井 is the mine."]


def test_a_long_write_does_not_lock_a_running_game_out(npc, shell, tmp_path, monkeypatch):
    monkeypatch.setattr(report, "SQLITE_CHANGES_BESIDE_A_GAME", 1)
    (tmp_path / "lore.md").write_text("One.\n\nTwo.")
    shell.pretend_game_runs()
    assert "added: Two." in shell("lore", "Timmy", tmp_path / "lore.md", "--dry-run")
    if connection.vendor == "sqlite":
        assert "evennia stop" in shell.refusal("lore", "Timmy", tmp_path / "lore.md")
    else:
        assert "added: Two." in shell("lore", "Timmy", tmp_path / "lore.md")


def test_another_games_files_only_add_though_their_ids_match(npc, shell, settings, tmp_path):
    facts.add(Memory.objects.get(), by="test", kind="soul", text="Never lie.")
    shell("export-files", "Timmy", tmp_path)
    Entry.objects.update(text="Be kind.")
    settings.SECRET_KEY = "another game's"
    shell("import-files", "Timmy", tmp_path, "--apply")
    assert texts() == ["Be kind.", "Never lie."]


def test_forgetting_while_files_are_read_stops_the_import(npc, ana, shell, tmp_path, monkeypatch):
    npc.memory.record(ana.character, "hello")
    npc.memory.adjust_regard(ana.character, 5, "paid")  # so that the NPC keeps her name
    (tmp_path / "USER.md").write_text("## Ana\n- I hate eels.")

    def read_while_she_forgets(path, **_):
        erasure.forget(Speaker.objects.get())
        return path.read_bytes()

    monkeypatch.setattr(fact_files, "read_bytes", read_while_she_forgets)
    assert "Try again" in shell.refusal("import-files", "Timmy", tmp_path, "--apply")
    assert not texts()


def test_consolidate_and_undo(npc, shell):
    for _ in range(2):
        facts.add(Memory.objects.get(), by="test", kind="soul", text="Never lie.")
    assert "1 merged" in shell("consolidate", "Timmy") and len(texts()) == 1
    assert "Undone" in shell("consolidate", "Timmy", "--undo") and len(texts()) == 2
    assert "no consolidation" in shell("consolidate", "Timmy", "--undo")


@pytest.mark.parametrize(
    ("subcommand", "text"),
    [("lore", "Ask Zoë now"), ("import", '{"role": "user", "content": "Ask Zoë now"}')],
)
def test_a_guessed_encoding_is_reported(npc, shell, tmp_path, subcommand, text):
    (tmp_path / "file").write_text(text, "cp1252")
    assert "read as Windows-1252. If 'ë' on line 1" in shell(subcommand, "Timmy", tmp_path / "file")


def test_a_terminated_export_leaves_nothing_behind(npc, shell, tmp_path, monkeypatch):
    def terminated(memory, whispers):
        yield "half"
        assert callable(signal.getsignal(signal.SIGTERM))
        signal.raise_signal(signal.SIGTERM)

    monkeypatch.setattr(subcommands.files, "export_lines", terminated)
    before = signal.signal(signal.SIGTERM, signal.SIG_DFL)
    try:
        with pytest.raises(SystemExit, match="143"):
            shell("export", "Timmy", tmp_path / "memory.jsonl")
    finally:
        assert signal.signal(signal.SIGTERM, before) is signal.SIG_DFL
    assert not list(tmp_path.iterdir())
