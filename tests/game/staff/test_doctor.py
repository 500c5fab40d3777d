from datetime import timedelta

import pytest
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone
from evennia import CmdSet, Command, ScriptDB, default_cmds

from timmy_contrib import CmdTalk, TimmyCmdSet
from timmy_contrib.models import Conversation, Profile


class CmdHome(Command):
    key = "gohome"
    aliases = ("recall",)


class Homing(CmdSet):
    def at_cmdset_creation(self):
        self.add(CmdHome)


def cmdset_of(*added):
    def at_cmdset_creation(self):
        for each in added:
            self.add(each)

    return type("Game", (CmdSet,), {"at_cmdset_creation": at_cmdset_creation})


WITHOUT = cmdset_of(default_cmds.CmdSay)
OURS_LAST = cmdset_of(default_cmds.CmdSay, CmdHome, TimmyCmdSet)
THEIRS_LAST = cmdset_of(default_cmds.CmdSay, TimmyCmdSet, CmdHome)
RENAMED = cmdset_of(default_cmds.CmdSay, CmdHome, CmdTalk(key="ask"))
SPEECHLESS = cmdset_of(TimmyCmdSet)


def test_a_sound_game(npc, shell, server):
    shell.pretend_game_runs()
    server.tells_window = True
    report = shell("doctor")
    for wanted in ("history, recall, talk, timmy", "is running", "window is 8192", "Timmy counted"):
        assert wanted in report
    assert report.endswith("Errors: 0, warnings: 0.\n")


def test_before_the_first_npc(shell, server):
    assert "create/drop" in shell("doctor") and not ScriptDB.objects.exists()


@pytest.mark.parametrize(
    ("keys", "advice"),
    [
        ({"SCOEP": "player"}, "the nearest is SCOPE"),
        ({"ENDPOINTS": []}, "Set TIMMY ="),
        ({"ENDPOINTS": "x"}, "server/conf/settings.py"),
        ({"TOOL_MODULES": ["no.such.tools"]}, "Tool module no.such.tools failed"),
        ({"TOOLS": ["juggle"]}, "No module defines the tool juggle"),
    ],
)
def test_faulty_settings(shell, server, configure, keys, advice):
    configure(**keys)
    assert advice in shell.refusal("doctor")


def test_a_missing_migration(shell, server):
    MigrationRecorder(connection).migration_qs.filter(app="timmy_contrib").latest("name").delete()
    report = shell.refusal("doctor")
    assert "evennia migrate" in report and "Answered" in report


def test_a_profile_that_settings_have_left_behind(shell, server):
    Profile.objects.create(name="Guards", endpoints=["retired"])
    assert 'Profile "Guards", endpoints' in shell.refusal("doctor")


@pytest.mark.parametrize(
    ("name", "advice"),
    [("WITHOUT", "self.add(TimmyCmdSet)"), ("SPEECHLESS", "say_command"), ("GONE", "not load")],
)
def test_commands_that_cannot_work(shell, server, settings, name, advice):
    settings.CMDSET_CHARACTER = f"{__name__}.{name}"
    assert advice in shell.refusal("doctor")


@pytest.mark.parametrize(
    ("name", "finding"),
    [
        ("OURS_LAST", "`recall` (Timmy) shadows `gohome`"),
        ("THEIRS_LAST", "CmdHome) shadows `recall` (Timmy)"),
        ("RENAMED", "warnings: 0"),
    ],
)
def test_shadowed_commands(shell, server, settings, name, finding):
    settings.CMDSET_CHARACTER = f"{__name__}.{name}"
    assert finding in shell("doctor")


def test_a_clash_with_an_objects_command(shell, server, room):
    room.cmdset.add(Homing, persistent=True)
    assert "`recall` (Timmy) shares a name with `gohome`" in shell("doctor")


def test_the_script(npc, ana, shell):
    assert "starts with the game" in shell("doctor")
    shell.pretend_game_runs()
    npc.memory.record(ana.character, "hello")
    Conversation.objects.update(due_at=timezone.now() - timedelta(hours=1))
    assert "waited over ten minutes" in shell("doctor")
    ScriptDB.objects.get().stop()
    assert "evennia reload" in shell.refusal("doctor")
    ScriptDB.objects.get().delete()
    assert "Say something" in shell.refusal("doctor")
    ana.do("talk hello")
    assert "is running" in shell("doctor")


def test_endpoints(shell, server):
    server.window, server.tells_window = 4096, True
    assert "set context_window to 4096" in shell("doctor")
    server.stop()
    assert "Start the server" in shell.refusal("doctor")
