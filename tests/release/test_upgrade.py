"""A game that ran a release is upgraded to the working tree, and loses nothing.

Each release has one game, so the tests that change it come last.
"""

import json
import re
import shutil
from collections import defaultdict

import pytest

from tests.release.village import (
    FIRST,
    GRANTED,
    PROFILE,
    READINGS,
    RELEASES,
    SETTINGS,
    STAFFS_SENTENCE,
    fill,
    found,
    respond,
)
from tests.support import game as test_game
from tests.support.boot import ROOT
from tests.support.databases import scratch_database
from tests.support.model_server import ScriptedServer
from tests.support.reader import ScriptedReader
from tests.support.stock_game import (
    SUPERUSER,
    borrowing_python,
    create_with_timmy,
    run,
    start_first_time,
)
from tests.support.talk import text_of
from tests.support.waiting import wait_for

# Each memory, by the name that finds it in the shell, with the NPC that its export goes to.
TWINS = {"Timmy": "TimmysTwin", "Marta": "MartasTwin", "east gate": "GuardsTwin"}
SEARCHES = [
    ("Ana", "Timmy", "horses", "My horse is called Biscuit."),
    ("Ana", "Timmy", "sluice.py", "Running world/sluice.py gives KeyError: 'paddle'"),
    ("Ana", "Timmy", "astrolabe", "Ana paid 40 gold for an astrolabe."),
    ("Ana", "Timmy", "walnut", "I am allergic to walnuts."),
    ("Bo", "Timmy", "маяка", "Мой брат охраняет маяк"),
    ("Bo", "Timmy", "铁匠", "铁匠明天来"),
    ("Bo", "Timmy", "zurich", "в Zürich"),
    ("Ana", "Marta", "ferret", "My cousin keeps ferrets."),
]
HEADINGS = re.compile(r"(?m)^(?:Goal|Progress|Decisions|Files|Next steps|Critical context): ?")
WRONG = re.compile("Duskhollow|Reedby", re.IGNORECASE)
BOTH_ROUTES = pytest.mark.parametrize("npc", ["Timmy", "TimmysTwin"])

pytestmark = [pytest.mark.external, pytest.mark.timeout(900)]


@pytest.fixture(scope="module", params=RELEASES)
def release(request):
    return request.param


@pytest.fixture(scope="module")
def files(tmp_path_factory, release):
    return tmp_path_factory.mktemp(release)


@pytest.fixture(scope="module")
def model():
    with ScriptedServer(respond, window=8192, tokenizes=True) as server:
        server.read = ScriptedReader(READINGS)
        yield server


@pytest.fixture(scope="module")
def village(release, files, model):
    python = borrowing_python(files / "venv")
    run("git", "-C", ROOT, "archive", "--prefix=release/", "-o", files / "release.tar.gz", release)
    install(python, files / "release.tar.gz")
    game = test_game.Game(files / "harrow", python=python, environment=SUPERUSER)
    with scratch_database("evennia") as database:
        try:
            start_the_release(game, database, model)
            village = found(game, release)
            fill(village)
            for name in TWINS:
                village.shell("export", name, files / f"{name}.old")
            village.shell("export-files", "Timmy", files / "facts", "--whispers")
            (files / "attributes.json").write_text(json.dumps(attributes(village, "Timmy")))
            village.disconnect()
            game.shut_down()

            install(python, ROOT)
            (files / "migration.out").write_text(game.evennia("migrate"))
            before_the_start(village, files)
            game.start()
            village.connect()
            village.settle()
            yield village
            village.disconnect()
        finally:
            game.stop()
    assert "Traceback" not in game.log(), game.log()


def install(python, source):
    run(python, "-m", "pip", "install", "--no-build-isolation", source)


def start_the_release(game, database, model):
    settings = {
        **test_game.SETTINGS,
        "SERVER_SERVICES_PLUGIN_MODULES": ["world.probe"],
        "PORTAL_SERVICES_PLUGIN_MODULES": ["world.probe"],
        "WEBSERVER_ENABLED": False,
        "PASSWORD_HASHERS": ["django.contrib.auth.hashers.MD5PasswordHasher"],
        "DATABASES": {"default": database},
    }
    create_with_timmy(game, **settings, TIMMY={**SETTINGS, "ENDPOINTS": [model.endpoint()]})
    for path in ("tests/support/probe.py", "tests/support/traces.py", "tests/release/miller.py"):
        shutil.copy(ROOT / path, game.directory / "world")
    start_first_time(game)
    game.wait_until_up()


def before_the_start(village, files):
    """Since the game's background work may add to the memories."""
    commands = [("import", twin, str(files / f"{name}.old")) for name, twin in TWINS.items()]
    commands += [("export", name, str(files / f"{name}.new")) for name in (*TWINS, *TWINS.values())]
    code = f"""
from django.core.management import call_command
from evennia.objects.models import ObjectDB

ObjectDB.objects.copy_object(ObjectDB.objects.get(pk={village.ids["Marta"]}), new_key="Double")
ObjectDB.objects.get(db_key="Double").location = None
for each in {commands}:
    call_command("timmy", *each)
"""
    village.game.evennia("shell", "-c", code)


def records(path):
    by_type = defaultdict(list)
    for line in path.read_text().splitlines():
        record = json.loads(line)
        by_type[record.pop("type")].append(record)
    return by_type


def only_what_was(old, new):
    """`new` without the fields that later versions have added."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: only_what_was(value, new.get(key)) for key, value in old.items()}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(only_what_was, old, new))
    return new


def sentences(summary):
    return {row.removeprefix("- ") for row in HEADINGS.sub("", summary).splitlines()} - {""}


def still_true(record):
    """Without the sentences and notes that repeat a fact which staff had corrected."""
    summary = {each for each in sentences(record.get("summary", "")) if not WRONG.search(each)}
    return record | {"summary": summary, "staff_summary": None}


def is_withdrawn(entry):
    return entry.get("status") == "retired" and "replaced_by" in entry


def comparable(by_type):
    """Cursors that have become one, and what a rendering may change, are left out."""
    for record in (*by_type["conversation"], *by_type["checkpoint"]):
        record |= still_true(record) | {"gated_through": None, "problems": None}
    for record in by_type["checkpoint"]:
        record["noted_through"] = None
    for record in by_type["fact"]:
        if record["kind"] == "lore":
            record["confirmed_at"] = None
    # A sitting that repeats a corrected fact is withdrawn with it, and so is only an entry.
    withdrawn = (x for x in by_type["entry"] if x["part"] == "sitting" and is_withdrawn(x))
    recent = [
        *by_type["recent"],
        *(x | {"summary": x["text"], "last_at": x["said_at"]} for x in withdrawn),
    ]
    by_type["recent"] = sorted(recent, key=lambda each: each["key"])
    del by_type["entry"]
    by_type["memory"][0]["version"] = None
    return by_type


def attributes(village, npc):
    return village.run(f"[{npc}.db.summary, {npc}.db.working_memory.deserialize()]")


def database(village):
    return village.run("from world import traces\ntraces.tables()")


def holding(village, *words):
    tables = database(village)
    return [(name, word) for name in tables for word in words if word in tables[name]]


def checkpoints(village, npc):
    """The number and reason of each, oldest first."""
    listed = village.ask("Ada", f"timmy/checkpoints #{village.ids[npc]}")
    found = re.findall(r"(\d+)\. [\d-]+ [\d:]+ (\w+)", listed)
    return sorted((int(number), reason) for number, reason in found)


def preview(village, npc, player, text, *, whisper=False):
    code = f"{npc}.memory.preview({player}, text, whisper=whisper)"
    return text_of(village.run(code, text=text, whisper=whisper))


def test_the_release_stored_something_of_every_kind(village, files):
    timmy, marta = records(files / "Timmy.old"), records(files / "Marta.old")
    assert all(timmy[kind] for kind in ("speaker", "recent", "audit"))
    talks, lines = timmy["conversation"] + marta["conversation"], timmy["line"] + marta["line"]
    assert {each["kind"] for each in talks if each.get("summary")} == {
        "shared",
        "player",
        "whisper",
    }
    assert {each["role"] for each in lines} == {"player", "npc", "event", "tool"}
    assert any(each.get("redacted") for each in lines)
    assert {"compression", "edit"} <= {each["reason"] for each in timmy["checkpoint"]}
    assert {"user", "lore"} <= {each["kind"] for each in timmy["fact"]}
    audiences = {each["audience"] for each in timmy["fact"] + marta["fact"]}
    assert audiences == {"everyone", "speaker", "whisper"}
    assert {"retired", "edited"} <= {each["outcome"] for each in timmy["audit"]}
    if village.release != FIRST:
        assert all(timmy[kind] for kind in ("game_note", "book_entry"))
        assert {each["kind"] for each in timmy["deed"]} == {"insult", "reported"}


def test_the_game_now_runs_the_working_tree(village):
    code = "import timmy_contrib\ntimmy_contrib.__path__[0]"
    installed = village.game.directory.joinpath(village.game.run(code))
    ours = ROOT / "timmy_contrib"
    assert {path.relative_to(installed): path.read_bytes() for path in installed.rglob("*.py")} == {
        path.relative_to(ours): path.read_bytes() for path in ours.rglob("*.py")
    }
    assert "timmy_watcher is running" in village.game.evennia("timmy", "doctor")


@pytest.mark.parametrize("name", TWINS)
@pytest.mark.parametrize("route", ["migrated", "imported"])
def test_every_record_is_whole(village, files, name, route):
    old = comparable(records(files / f"{name}.old"))
    new = comparable(records(files / f"{name if route == 'migrated' else TWINS[name]}.new"))
    for fact in (each for each in old["fact"] if "brandy" in each["text"]):
        del fact["as_read"]["lock"]  # which the upgrade shuts
    if route == "imported":
        del old["memory"][0]["name"]
    for kind in old:
        assert only_what_was(old[kind], new[kind]) == old[kind], kind


@pytest.mark.parametrize(("player", "npc", "words", "line"), SEARCHES)
def test_old_lines_are_found_by_search(village, player, npc, words, line):
    assert line in village.search(player, npc, words)


def test_the_prompt_has_what_was_remembered(village):
    prompt = preview(village, "Timmy", "Ana", "What did I pay for the astrolabe?")
    for text in ("mend its clocks", "paid 40 gold", "31 March 2025", "glassblower", "the duke"):
        assert text in prompt
    assert not [each for each in sentences(village.run("Timmy.db.summary")) if each not in prompt]
    assert "year of the comet" in preview(village, "Timmy", "Bo", "What of the silver mine?")
    assert "walnuts" in preview(village, "Timmy", "Ana", "What may I not eat?", whisper=True)


@BOTH_ROUTES
def test_the_attributes_hold_what_they_did_and_pass_for_no_edit(village, files, npc):
    summary, notes = json.loads((files / "attributes.json").read_text())
    preview(village, npc, "Ana", "Hello.")
    assert attributes(village, npc)[1] == notes
    assert sentences(attributes(village, npc)[0]) == still_true({"summary": summary})["summary"]
    village.shell("export", village.ids[npc], now := files / f"{npc}.now")
    before, after = (records(path)["checkpoint"] for path in (files / "Timmy.old", now))
    assert [each["reason"] for each in after] == [each["reason"] for each in before]
    assert records(now)["conversation"][0]["staff_summary"] == STAFFS_SENTENCE


@BOTH_ROUTES
def test_what_staff_corrected_is_in_no_prompt_or_screen(village, npc):
    seen = preview(village, npc, "Ana", "Where do I live?")
    seen += preview(village, npc, "Bo", "Where does my uncle farm?")
    seen += str(attributes(village, npc))
    for player in ("Ana", "Bo"):
        seen += village.ask(player, "recall Timmy", until="Context:")
        seen += village.ask(player, "history Timmy") + village.ask(player, "history/recent Timmy")
        seen += village.search(player, "Timmy", "heard")
    assert "Saltby" in seen and not WRONG.findall(seen)


def test_granted_permissions_still_hold(village):
    granted = village.run("sorted(Ada.account.get_user_permissions())")
    assert granted == [f"timmy_contrib.{name}" for name in GRANTED]


def test_a_copy_has_the_profile_and_not_the_memory(village):
    village.ids["Double"] = village.run("evennia.search_object('Double')[0].id")
    prompt = preview(village, "Double", "Ana", "What does my cousin keep?")
    assert PROFILE["persona"] in prompt and "ferrets" not in prompt


class TestWhatTheSecondReleaseAdded:
    @pytest.fixture(autouse=True)
    def _not_in_the_first(self, release):
        if release == FIRST:
            pytest.skip("The first release had none of these.")

    @BOTH_ROUTES
    def test_game_notes_regard_and_books(self, village, npc):
        aloud, whispered = (
            preview(village, npc, "Ana", "When does the ferry leave?", whisper=each)
            for each in (False, True)
        )
        assert "nine crowns" in aloud and "at dawn" in aloud
        assert "forged seal" in whispered and "forged seal" not in aloud
        reasons = village.run(f"[{npc}.memory.regard(each)['reasons'] for each in (Ana, Bo)]")
        assert [[r["kind"] for r in each] for each in reasons] == [["reported"], ["insult"]]

    def test_gossip(self, village):
        assert "Timmy says that" in (heard := preview(village, "Crier", "Bo", "Who has a horse?"))
        assert "Biscuit" in heard
        assert "insulted" in preview(village, "Crier", "Bo", "What have you heard of me?")
        assert not WRONG.search(preview(village, "Crier", "Ana", "Where do I live?"))

    def test_a_pending_erasure_is_finished(self, village):
        wait_for(lambda: database(village)["erasure"] == "[]", "the erasure")
        assert not holding(village, "sextant")

    def test_locks_hold_and_a_missed_one_is_shut_until_its_file_is_mended(self, village, files):
        def told(player):
            prompt = preview(village, "Timmy", player, "What is in the cellar?", whisper=True)
            return [word for word in ("Eels", "tunnel", "brandy") if word in prompt]

        assert "brandy" in (files / "migration.out").read_text()
        assert (told("Ana"), told("Bo")) == (["Eels", "tunnel"], ["Eels"])
        cellar = village.game.directory / "cellar.md"
        cellar.write_text(cellar.read_text().replace("pinned,", "pinned;"))
        village.shell("lore", "Timmy", cellar)
        assert (told("Ana"), told("Bo")) == (["Eels", "tunnel", "brandy"], ["Eels"])


def test_working_memory_is_in_the_attribute_and_in_recall(village):
    notes = village.run("Timmy.db.working_memory.deserialize()")
    assert "mend the sluice" in notes["goal"]
    assert notes["files"] == ["world/sluice.py"]
    assert notes["errors"] == ["KeyError: 'paddle'"]
    assert notes["instructions"] == ["Never mention the duke"]
    shown = village.ask("Ana", "recall Timmy", until="Context:")
    for text in ("mend the sluice", "use oak", "world/sluice.py", "paddle", "glassblower"):
        assert text in shown


def test_history_shows_the_summary_the_turns_and_the_sittings(village):
    shown = village.ask("Ana", "history Timmy")
    assert "Summary" in shown
    assert "Good day" in shown
    assert "barley" in village.ask("Ana", "history/recent Timmy")


def test_what_was_private_or_redacted_stays_so(village):
    question = "Who is allergic to walnuts, where is the ledger, and is the baron a weasel?"
    seen = preview(village, "Timmy", "Bo", question).replace(question, "")
    seen += preview(village, "Marta", "Bo", "Whose cousin keeps animals?")
    seen += village.ask("Bo", "recall Timmy", until="Context:")
    seen += village.search("Bo", "Timmy", "allergic ledger")
    seen += village.search("Bo", "Marta", "cousin")
    seen += village.search("Ada", "Timmy", "baron")
    assert "Heron" in seen
    assert not [word for word in ("walnut", "vault/", "ferret", "weasel") if word in seen]


def test_admin_shows_the_profile_and_a_saved_prompt(village):
    page = village.admin("profile/1/change/")
    assert all(str(PROFILE[name]) in page for name in ("name", "persona", "extra_kinds"))
    code = "from django.apps import apps\n"
    code += "apps.get_model('timmy_contrib.Conversation').objects.get(kind='player', **of).pk"
    talk = village.game.run(code, of={"memory__name": "Marta", "speaker__name": "Bo"})
    assert "The millpond is full." in village.admin(f"conversation/{talk}/why/2/")


def test_the_old_fact_files_import(village, files):
    before = village.ask("Ada", "timmy/facts Timmy")
    village.shell("import-files", "Timmy", files / "facts", "--apply")
    assert village.ask("Ada", "timmy/facts Timmy") == before

    lore = shutil.copytree(files / "facts", files / "edited") / "LORE.md"
    village.shell("import-files", "Apprentice", lore, "--apply")
    assert "year of the comet" in village.ask("Ada", "timmy/lore Apprentice")
    user = lore.with_name("USER.md")
    user.write_text(user.read_text().replace("in Saltby", "in Oxmoor"))
    village.shell("import-files", "Timmy", user, "--apply")
    assert village.ask("Ada", "timmy/facts Timmy") == before.replace("in Saltby", "in Oxmoor")


def test_a_respawned_npc_has_the_memory_of_its_key(village):
    village.spawn_guard()
    assert "saffron" in preview(village, "Guard", "Ana", "What does my caravan carry?")


def test_the_games_own_hooks_tool_and_profile_still_work(village, model):
    assert "Hrm. I heard Bo." in village.tell("Bo", "Marta", "And my price for flour")
    assert village.run("Marta.db.last_call") == "Bo price flour"
    request = [each for each in model.requests if each.get("tools")][-1]
    assert request["temperature"] == PROFILE["temperature"]
    for text in (PROFILE["persona"], "The millpond is full.", "Heron", "17 copper for Bo"):
        assert text in text_of(request)


def test_talk_goes_on_and_a_muted_player_stays_unheard(village):
    village.ask("Cy", "talk Timmy = Listen to my bagpipes")
    assert "I heard pendulum." in village.tell("Bo", "Timmy", "I brought the pendulum")
    lines = village.ask("Ada", "timmy/lines Timmy")
    assert "I brought the pendulum" in lines
    assert "bagpipes" not in lines


@BOTH_ROUTES
def test_an_old_edit_and_an_old_compression_can_be_taken_back(village, npc):
    def summary_after(command):
        village.ask("Ada", command)
        return village.run(f"{npc}.db.summary")

    village.settle()
    name, before = f"#{village.ids[npc]}", village.run(f"{npc}.db.summary")
    listed = checkpoints(village, npc)
    first_edit = next(number for number, reason in listed if reason == "edit")
    assert STAFFS_SENTENCE in before
    without = summary_after(f"timmy/rollback {name} = {first_edit}")
    assert "astrolabe" in without and STAFFS_SENTENCE not in without and not WRONG.search(without)
    assert summary_after(f"timmy/rollback {name} = {listed[0][0]}") == ""
    assert summary_after(f"timmy/forward {name} = {listed[-1][0]}") == before


def test_forgetting_takes_one_players_sentences_and_leaves_no_word(village):
    before = {npc: village.run(f"{npc}.db.summary") for npc in ("Timmy", "TimmysTwin")}
    for npc, summary in before.items():
        hers = {each for each in sentences(summary) if re.search(r"\bDi\b", each)}
        assert "Wrenfold" in str(hers) and "theodolite" in str(hers)
        village.confirm("Ada", f"timmy/forget #{village.ids[npc]}/Di")
        assert sentences(village.run(f"{npc}.db.summary")) == sentences(summary) - hers
    wait_for(lambda: database(village)["erasure"] == "[]", "the erasure")
    assert not holding(village, "wrenfold", "theodolit")
    assert "glassblower" in preview(village, "Timmy", "Ana", "What is my trade?")


def test_a_new_name_shows_in_old_sentences(village):
    before = village.run("Timmy.db.summary")
    assert "Bo said" in before
    village.ask("Ada", "name Bo = Corvin")
    renamed = re.sub(r"\bBo\b", "Corvin", before)
    wait_for(lambda: village.run("Timmy.db.summary") == renamed, "the new name")
    assert not re.search(r"\bBo\b", village.ask("Ada", "timmy/facts Timmy"))


def test_old_lines_and_lore_are_found_once_the_index_is_rebuilt(village):
    village.disconnect()
    village.game.shut_down()
    village.game.evennia("timmy", "reindex")
    village.game.start()
    village.connect()
    for player, npc, words, line in SEARCHES:
        assert line in village.search(player, npc, words)
    assert "year of the comet" in preview(village, "Timmy", "Bo", "What of the silver mine?")
