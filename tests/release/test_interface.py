"""What the releases documented, and games may rely on. Add to these lists; remove nothing."""

import inspect
import pkgutil
import re
import shlex
import tomllib

import pytest
from django.apps import apps
from django.contrib.auth.models import Permission
from django.core import checks
from django.core.management import load_command_class
from django.urls import resolve
from evennia.scripts.models import ScriptDB
from evennia.utils.utils import class_from_module

import timmy_contrib
from tests.support.boot import ROOT
from tests.support.reader import ScriptedReader
from timmy_contrib import conf

NAMES = "Timmy TimmyMixin TimmyCmdSet CmdTalk CmdRecall CmdHistory CmdTimmy"
NAMES += " tool ToolContext ToolError"

# Only the parameters of these functions count.
METHODS = {
    "record": lambda speaker, text, *, at=None, whisper=False, to=None: ...,
    "event": lambda text, *, about=None, at=None, whisper=False: ...,
    "preview": lambda speaker, text, *, whisper=False: ...,
    "react": lambda text, about=None: ...,
    "remember": lambda character, text, *, key="", whisper=False: ...,
    "regard": lambda character, *, whisper=False: ...,
    "adjust_regard": lambda character, change, reason, *, at=None, whisper=False: ...,
    "catch_up": lambda: ...,
    "notes": lambda character, *, whisper=False: ...,
    "facts": lambda character, *, whisper=False: ...,
}
HOOKS = {
    "at_heard": lambda text, speaker, *, whisper, **kwargs: ...,
    "at_gift": lambda gifts, giver, **kwargs: ...,
    "get_greeting": lambda character, *, stranger, **kwargs: ...,
    "get_age_label": lambda at, **kwargs: ...,
    "at_pre_reply": lambda text, speaker, *, whisper, **kwargs: ...,
    "get_game_state": lambda speaker, *, whisper, **kwargs: ...,
    "get_date_label": lambda at, **kwargs: ...,
    "get_heard_speech": lambda rendered, speaker: ...,
    "at_pre_tool_call": lambda name, arguments, *, speaker, summary, instructions, **kwargs: ...,
    "at_compression": lambda checkpoint, **kwargs: ...,
    "at_context_pressure": lambda level, conversation, **kwargs: ...,
    "at_fact_learned": lambda fact, **kwargs: ...,
}
HOOK_ARGUMENTS = {
    "Checkpoint": "summary verdict conversation",
    "Conversation": "whispered",
}

DEFAULTS = {
    "SCOPE": "shared",
    "STRATEGY": "summarize",
    "COMPRESS_AT": 0.75,
    "SUMMARY_THRESHOLD": 50,
    "RECENT_MESSAGES": 10,
    "SUMMARY_TOKENS": 200,
    "WORKING_MEMORY_TOKENS": 100,
    "RECALL_TOKENS": 1000,
    "FACT_TOKENS": 200,
    "GENERATION_RESERVE": 2000,
    "REPLY_TOKENS": 150,
    "TEMPERATURE": 0.3,
    "LINES_PER_MINUTE": 20,
    "LONG_TERM_MEMORY": True,
    "EXTRA_KINDS": {},
    "TOOLS": [],
    "MAX_STEPS": 8,
    "ENDPOINTS": [],
    "EMBEDDINGS": None,
    "TOOL_MODULES": [],
    "THINKING_SECONDS": 2,
    "MAX_LINE_CHARS": 4000,
    "MAX_WAITING_LINES": 20,
    "DAILY_TOKENS": None,
    "DAILY_TOKENS_PER_ACCOUNT": None,
    "BACKGROUND_JOBS": 8,
    "SAVED_PROMPTS": 20,
    "RETENTION_DAYS": None,
    "GATE_WINDOW": 10,
    "GATE_BACKLOG": 400,  # released as 50, when working memory did not depend on it
    "SITTING_MINUTES": 30,
    "CONSOLIDATE_CRON": None,
    "RECALL_CUTOFF": 0.005,
    "LORE_TOKENS": 600,
    "HEARSAY_TOKENS": 200,
    "SIGHT_TOKENS": 400,
    "CONVERSATION_SECONDS": 60,
    "INITIATIVE_SECONDS": 30,
    "NOTICE_ACTIONS": True,
    "KNOW_TIME": True,
    "POSES": True,
    "REGARD": True,
    "GREET_ARRIVALS": False,
    "DISGUISES": False,
    "TAKE_INSTRUCTIONS": True,
    "WORDING": {},
    "PROFILES": {},
    "RERANKER": False,
}
ADDRESS = {"base_url": "http://127.0.0.1:9/v1", "model": "any"}
ENDPOINT = {
    **ADDRESS,
    "api_key_env": "GAME_KEY",
    "context_window": 4096,
    "tokenizer": None,
    "name": "first",
    "timeout": 300,
    "concurrency": 2,
    "background": False,
    "extra_body": {"reasoning_effort": "low"},
    "billed": False,
    "hints": False,
    "read_ahead": False,
    "tools": True,
    "thinking": False,
}
OTHER_VALUES = [
    {"PERSONA": "You mend clocks."},
    {"SCOPE": "player"},
    {"STRATEGY": "truncate"},
    {"STRATEGY": "sliding_window"},
    {"SUMMARY_THRESHOLD": 10},
    {"SUMMARY_THRESHOLD": None, "LINES_PER_MINUTE": None, "THINKING_SECONDS": None},
    {"RECALL_TOKENS": 0, "TEMPERATURE": 0, "LONG_TERM_MEMORY": False},
    {"EXTRA_KINDS": {"debts": "who owes what"}},
    {"TOOLS": ["search_memory", "look"], "TOOL_MODULES": ["world.tools"]},
    {"DAILY_TOKENS": 10**6, "DAILY_TOKENS_PER_ACCOUNT": 10**4, "RETENTION_DAYS": 30},
    {"CONSOLIDATE_CRON": "0 2 * * *"},
    {"WORDING": {"today": "The date is {date}.", "new_line": "Reply to this:"}},
    {"PROFILES": {"guard": {"BASED_ON": "roleplay", "GREET_ARRIVALS": True, "ENDPOINTS": ["any"]}}},
    {"RERANKER": True, "RECALL_CUTOFF": 0},
    {"EMBEDDINGS": "local"},
    {"EMBEDDINGS": {**ADDRESS, "api_key_env": "GAME_KEY"}},
    {"ENDPOINTS": [ENDPOINT, {**ADDRESS, "tokenizer": "cl100k_base", "background": True}]},
]

LOCKS = {
    "timmy_talk": "all()",
    "timmy_recall": "all()",
    "timmy_archive": "perm(Builder)",
    "timmy_instruct": "all()",
    "timmy_forget": "all()",
    "timmy_shape": "perm(Builder)",
    "timmy_manage": "perm(Builder)",
    "timmy_whispers": "perm(Admin)",
}
COMMANDS = {
    "CmdTalk": ("talk", "cmd:all()"),
    "CmdRecall": ("recall", "cmd:all()"),
    "CmdHistory": ("history", "cmd:all()"),
    "CmdTimmy": ("timmy", "cmd:perm(Builder)"),
}
ON_A_CONVERSATION = "status prompt lines checkpoints compress rollback forward reset redact"
SWITCHES = {
    "recall": "forget",
    "history": "search recent",
    "timmy": " ".join(f"{name} {name}/whispers" for name in ON_A_CONVERSATION.split())
    + " whispers profile mute unmute facts facts/remove lore lore/remove"
    + " consolidate consolidate/undo undo convert lore/mark regard pardon forget",
}

SHELL_LINES = [
    "doctor",
    "help",
    "help import",
    "export Timmy out.jsonl",
    "export Timmy out.jsonl --no-whispers --overwrite",
    "import Timmy in.jsonl",
    "import Timmy in.jsonl --replace --speaker Ana=12 --speaker Bo=13 --whispered",
    "import Timmy in.jsonl --date-order dmy --max-megabytes 5",
    "import Timmy in.jsonl --date-order mdy",
    "convert Marta",
    "convert --all --typeclass typeclasses.npcs.Smith",
    "export-files Timmy facts",
    "export-files Timmy facts --whispers --overwrite",
    "import-files Timmy facts",
    "import-files Timmy facts --apply",
    "lore Timmy lore.md",
    "lore Timmy lore.md --dry-run",
    "lore --book harrow town.md",
    "lore --book harrow town.md --dry-run",
    "import Timmy chat.jsonl --npc-name Marta",
    "card Timmy card.png",
    "card Timmy card.png --dry-run",
    "reindex",
    "consolidate Timmy",
    "consolidate Timmy --undo",
]
MODEL_FLAGS = {"serve-model": "--model --port --context --threads", "fetch-model": "--model"}

ADMIN_ROUTES = {
    "conversation/1/compress/": "conversation_compress",
    "conversation/1/rollback/2/": "conversation_rollback",
    "conversation/1/redact/2/": "conversation_redact",
    "conversation/1/reset/": "conversation_reset",
    "conversation/1/export/": "conversation_export",
    "conversation/1/why/2/": "conversation_why",
    "memory/1/preview/": "memory_preview",
    "memory/1/export/": "memory_export",
    "speaker/1/forget/": "speaker_forget",
    "profile/budget/": "profile_budget",
    "profile/add/": "profile_add",
    "profile/1/delete/": "profile_delete",
}
for model in ("memory", "conversation", "speaker", "auditentry", "profile"):
    ADMIN_ROUTES |= {f"{model}/": f"{model}_changelist", f"{model}/1/change/": f"{model}_change"}
PERMISSIONS = """
    view_memory change_memory view_conversation change_conversation delete_conversation
    view_speaker change_speaker delete_speaker view_fact change_fact add_fact view_auditentry
    view_profile add_profile change_profile delete_profile view_whispers
"""


def breaches(released, current):
    """The ways in which a call that suited `released` could fail or change with `current`."""
    before, now = (inspect.signature(each).parameters for each in (released, current))
    for place, (name, old) in enumerate(before.items()):
        new = now.get(name)
        if new is None:
            yield f"{name} is gone"
        elif old.default is not old.empty and new.default != old.default:
            yield f"{name} has another default"
        elif old.kind is old.POSITIONAL_OR_KEYWORD and (
            new.kind is not old.kind or list(now).index(name) != place
        ):
            yield f"{name} has moved"
    for name, new in now.items():
        gathers = new.kind in (new.VAR_POSITIONAL, new.VAR_KEYWORD)
        if name not in before and new.default is new.empty and not gathers:
            yield f"{name} is new and required"


def documented(page):
    """The second column of the page's tables, by the names in the first."""
    rows = re.findall(r"^\| (`.*?) \| (.*?) \|", (ROOT / "docs" / page).read_text(), re.MULTILINE)
    return {
        name: value
        for names, values in rows
        for name, value in zip(*(re.findall("`(.*?)`", c) for c in (names, values)), strict=False)
    }


def default_of(key):
    """The one use of Timmy's own modules here: no documented call tells a setting's value."""
    for_npcs = conf.npc_defaults()
    return getattr(for_npcs, key.lower()) if hasattr(for_npcs, key.lower()) else conf.get(key)


def timmys_checks():
    return [each.id for each in checks.run_checks(tags=["timmy"])]


@pytest.mark.parametrize(
    ("current", "found"),
    [
        (lambda a, b=1, d=0, *, c=2, **kwargs: ..., []),
        (lambda a, b=1: ..., ["c is gone"]),
        (lambda a, b=1, *, c=3: ..., ["c has another default"]),
        (lambda a, d=0, b=1, *, c=2: ..., ["b has moved"]),
        (lambda a, *, b=1, c=2: ..., ["b has moved"]),
        (lambda a, b=1, *, c=2, d: ..., ["d is new and required"]),
    ],
)
def test_only_optional_parameters_count_as_harmless(current, found):
    assert list(breaches(lambda a, b=1, *, c=2: ..., current)) == found


def test_names():
    assert set(NAMES.split()) <= set(timmy_contrib.__all__)
    assert all(callable(getattr(timmy_contrib, name)) for name in NAMES.split())
    assert issubclass(timmy_contrib.ToolError, Exception)
    assert not list(breaches(lambda function: ..., timmy_contrib.tool))
    assert not list(breaches(lambda npc, speaker, whisper: ..., timmy_contrib.ToolContext))


def test_methods_and_hooks(npc):
    for owner, released in ((npc.memory, METHODS), (npc, HOOKS)):
        found = {name: list(breaches(old, getattr(owner, name))) for name, old in released.items()}
        assert found == {name: [] for name in released}
    for model, names in HOOK_ARGUMENTS.items():
        assert set(names.split()) <= set(dir(apps.get_model("timmy_contrib", model)))


def test_what_the_methods_return_and_the_hook_is_given(npc, ana, server):
    learned = []
    npc.at_fact_learned = lambda fact, **_: learned.append((fact.text, fact.kind, fact.audience))
    server.read = ScriptedReader({"I am a smith.": "fact: Ana is a smith (work)"})
    npc.memory.record(ana.character, "I am a smith.", whisper=True)
    npc.memory.adjust_regard(ana.character, -20, "offered a bribe")
    assert npc.memory.catch_up() is True
    assert learned == [("Ana is a smith", "user", "whisper")]
    [fact] = npc.memory.facts(ana.character, whisper=True)
    assert fact.keys() >= {"text", "topic", "said_at", "whispered"}
    regard = npc.memory.regard(ana.character)
    assert regard.keys() >= {"score", "feeling", "knows", "reasons"}
    assert regard["reasons"][0].keys() >= {"kind", "text", "weight", "times", "at"}
    assert npc.memory.notes(ana.character) == npc.db.working_memory


def test_attributes(npc):
    assert npc.db.summary == ""
    empty = {"goal": "", "files": [], "decisions": [], "errors": [], "instructions": []}
    assert npc.db.working_memory == empty
    assert "{name}" in npc.thinking_message
    assert "{name}" in npc.failure_message


def test_the_typeclass_paths_that_games_have_stored(npc):
    assert npc.db_typeclass_path == "timmy_contrib.typeclasses.Timmy"
    assert class_from_module("timmy_contrib.Timmy") is type(npc)
    script = ScriptDB.objects.get(db_key="timmy_watcher")
    assert script.db_typeclass_path == "timmy_contrib.game.script.TimmyWatcher"
    # `cmdset.add(TimmyCmdSet, persistent=True)` stores this one.
    assert class_from_module("timmy_contrib.game.commands.TimmyCmdSet") is timmy_contrib.TimmyCmdSet


def test_the_defaults_of_settings(settings):
    settings.TIMMY = {}
    for key, released in DEFAULTS.items():
        value = default_of(key) or {} if key == "PROFILES" else default_of(key)
        assert (list(value) if isinstance(value, tuple) else value) == released, key


def test_settings_and_locks_are_still_documented_with_their_defaults():
    defaults, locks = documented("settings.md"), documented("commands.md")
    assert {key: defaults.get(key) for key in DEFAULTS} == {
        key: repr(value).replace("'", '"') for key, value in DEFAULTS.items()
    }
    assert {name: locks.get(name) for name in LOCKS} == LOCKS


@pytest.mark.django_db
@pytest.mark.parametrize("values", [{}, *OTHER_VALUES], ids=lambda values: "-".join(values))
def test_settings_are_accepted(settings, values):
    settings.TIMMY = {**DEFAULTS, "ENDPOINTS": [ADDRESS], **values}
    assert timmys_checks() == []


@pytest.mark.django_db
def test_the_ids_of_system_checks(settings):
    settings.TIMMY = {}
    assert timmys_checks() == ["timmy.W001"]
    settings.TIMMY = {"NO_SUCH_KEY": 1}
    assert timmys_checks() == ["timmy.E001"]


def test_commands():
    classes = {name: getattr(timmy_contrib, name) for name in COMMANDS}
    assert {name: (each.key, each.locks) for name, each in classes.items()} == COMMANDS
    assert set(classes.values()) <= set(map(type, timmy_contrib.TimmyCmdSet().commands))
    assert timmy_contrib.CmdTalk.say_command == "say"


@pytest.mark.parametrize("command", SWITCHES)
def test_switches(npc, make_player, command):
    admin = make_player("Ada", permissions=["Admin"])
    # The NPC is looked for only once the switches are accepted.
    assert "Nobody" not in admin.do(f"{command}/unheard_of Nobody = 1")
    for switches in SWITCHES[command].split():
        assert "Nobody" in admin.do(f"{command}/{switches} Nobody = 1"), switches


@pytest.mark.parametrize(
    ("lock", "command", "shown"),
    [
        ("timmy_talk", "talk Timmy = Hello.", "Very well."),
        ("timmy_recall", "recall Timmy", "world/forge.py"),
        ("timmy_archive", "history/search Timmy = anvil", "cracked"),
        ("timmy_manage", "timmy/lines Timmy", "barley"),
        ("timmy_whispers", "timmy/lines/whispers Timmy/Bo", "hearth"),
    ],
)
def test_locks(npc, bo, make_player, lock, command, shown):
    npc.memory.record(bo.character, "The gold is under the hearth.", whisper=True)
    npc.memory.record(bo.character, "The anvil in world/forge.py is cracked.")
    for load in range(12):
        npc.memory.record(bo.character, f"Load {load} was barley.")
    admin = make_player("Ada", permissions=["Admin"])
    assert shown in admin.do(command)
    npc.locks.add(f"{lock}:false()")
    assert shown not in admin.do(command)


@pytest.mark.parametrize("line", SHELL_LINES)
def test_shell_commands(line):
    parser = load_command_class("timmy_contrib", "timmy").create_parser("evennia", "timmy")
    assert parser.parse_known_args(shlex.split(line))[1] == []


@pytest.mark.parametrize("command", MODEL_FLAGS)
def test_the_embedded_models_flags(command, capsys):
    scripts = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["scripts"]
    with pytest.raises(SystemExit, match="0"):
        pkgutil.resolve_name(scripts["timmy"])([command, "--help"])
    assert set(MODEL_FLAGS[command].split()) <= set(re.findall(r"--\w+", capsys.readouterr().out))


def test_admin_routes_and_permissions(db):
    found = {path: resolve(f"/admin/timmy_contrib/{path}").url_name for path in ADMIN_ROUTES}
    assert found == {path: f"timmy_contrib_{name}" for path, name in ADMIN_ROUTES.items()}
    ours = Permission.objects.filter(content_type__app_label="timmy_contrib")
    assert set(PERMISSIONS.split()) <= set(ours.values_list("codename", flat=True))
