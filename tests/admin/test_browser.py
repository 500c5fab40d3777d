"""Staff at work in Chromium, against a running game, where views and the game use two threads."""

import contextlib
import json
import re
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.build_template import PASSWORD
from tests.support.cards import as_json, versioned
from tests.support.game import running_game
from tests.support.model_server import Reply, ScriptedServer
from tests.support.stage import echo, is_reply, staged
from tests.support.talk import text_of
from tests.support.waiting import PATIENCE_SECONDS, wait_for

pytestmark = [pytest.mark.external, pytest.mark.timeout(900)]

MARKUP = "<script>alert(1)</script><img src=x onerror=alert(2)>"
OVERVIEW = "/admin/timmy_contrib/memory/"
NO_OTHER_HOSTS = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"


@pytest.fixture
def model():
    with ScriptedServer(echo, window=8192) as server:
        yield server


@pytest.fixture
def stage(model):
    timmy = {"ENDPOINTS": [model.endpoint()], "RECENT_MESSAGES": 2, "SITTING_MINUTES": 0.05}
    with running_game(web=True, TIMMY=timmy | {"LINES_PER_MINUTE": None}) as game:
        with staged(game) as stage:
            yield stage
        assert "Traceback" not in game.log(), game.log()


@pytest.fixture
def page(stage):
    """Logged in. A request to elsewhere, a failed one, a script error or an alert is a fault."""
    faults = []

    def only_the_game(route):
        if route.request.url.startswith(f"{stage.game.url}/"):
            route.continue_()
        else:
            faults.append(route.request.url)
            route.abort()

    with sync_playwright() as playwright:
        chromium = shutil.which("chromium")
        browser = playwright.chromium.launch(executable_path=chromium, args=[NO_OTHER_HOSTS])
        page = browser.new_page(base_url=stage.game.url, viewport={"width": 1280, "height": 800})
        page.set_default_timeout(PATIENCE_SECONDS * 1000)
        expect.set_options(timeout=PATIENCE_SECONDS * 1000)
        page.route("**/*", only_the_game)
        page.on("response", lambda answer: answer.status >= 400 and faults.append(answer.url))
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        # Not by way of /admin/, where Evennia's own page loads Bootstrap from elsewhere.
        page.goto(OVERVIEW)
        page.get_by_label("Username").fill("admin")
        page.get_by_label("Password").fill(PASSWORD)
        press(page, "Log in")
        yield page
        browser.close()
    assert not faults, stage.game.log()


def press(page, name, role="button"):
    with page.expect_navigation():
        page.get_by_role(role, name=name, exact=True).first.click()


def test_staff_look_edit_and_tune_with_nothing_loaded_from_outside(page, stage, model):
    for line in ("The barley is in the north barn.", f"Read {MARKUP} aloud", "See world/forge.py"):
        stage.talk(line)
    stage.settled()
    page.reload()
    expect(page.locator("#endpoints .timmy-ok")).to_be_visible()
    press(page, "Check now")
    expect(page.locator(".messagelist")).to_contain_text("scripted answers.")
    press(page, "Timmy, shared", "link")
    conversation = page.url
    expect(page.locator("#archive")).to_contain_text(MARKUP)
    expect(page.get_by_label("Files").first).to_have_value("world/forge.py")
    expect(page.locator("#budget rect.timmy-part-turns")).to_have_css("fill", "rgb(63, 146, 207)")

    press(page, "Compress now")
    wait_for(lambda: stage.state()["db.summary"], "the compression")
    page.reload()
    expect(page.locator("#chart .timmy-compression")).to_have_count(1)
    page.locator("#id_summary").fill("The barn burned down.")
    expect(page.locator("#summary-size")).to_contain_text("staff's sentences take")
    press(page, "Save as a checkpoint")
    assert stage.state()["db.summary"] == "The barn burned down."
    press(page, "Roll back to before this")
    assert "barley" in stage.state()["db.summary"]

    press(page, "Why line 6?", "link")
    expect(page.locator("#prompt")).to_contain_text("Ana: See world/forge.py")
    page.goto(conversation)
    page.get_by_label("Line", exact=True).fill("Where is the barley?")
    press(page, "Preview")
    expect(page.locator("details.timmy-part-recalled-lines")).to_contain_text("north barn")
    page.goto(conversation)
    with page.expect_download() as download:
        page.get_by_role("link", name="Export").click()
    assert json.loads(download.value.path().read_text().splitlines()[-1]) == {"type": "end"}
    press(page, "Redact line 1", "link")
    press(page, "Redact line 1")
    assert "barley" not in stage.settled()["db.summary"]

    page.goto("/admin/timmy_contrib/profile/add/")
    page.get_by_label("Generation reserve").fill("1192")
    expect(page.locator("#timmy-budget")).to_contain_text("leaves 7,000 for the prompt")
    page.get_by_label("Name:").fill("Smiths")
    page.get_by_label("Persona").fill("You are a gruff smith.")
    page.locator("#id_npcs_from").get_by_text(f"Timmy (#{stage.npc})").dblclick()
    press(page, "Save")
    stage.talk("hello")
    assert "gruff smith" in text_of([*filter(is_reply, model.requests)][-1])


TOWN = """
from timmy_contrib.agent.lore import LoreEntry
from timmy_contrib.memory import facts, lore
from timmy_contrib.models import ArchivedLine

for each in (obj(npc), obj(marta)):
    each.db.gossip_circles, each.db.lore_books = ["town"], ["harrow"]
line = ArchivedLine.objects.get(text__contains="Petrel", role="player")
about = {"kind": "user", "about": line.speaker, "text": "Ana's boat is the Petrel.", "key": "boat"}
facts.add(line.speaker.memory, by="admin", **about).sources.add(line)
ana = line.speaker.character
obj(marta).memory.record(ana, "Is the ferry running tonight?", whisper=True)
obj(npc).memory.remember(ana, "Owes 8 coins for a room.", key="tab")
obj(npc).memory.adjust_regard(ana, -20, "broke a chair")
tale = "The mill has stood empty since the flood, and lights are seen in it at night. " * 90
lore.add("harrow", LoreEntry(text=tale, subject="Places > The mill", keywords=("ghost",)))
lore.add("harrow", LoreEntry(text="The password is heron.", subject="Guild", lock="tag(guild)"))
None
"""


@pytest.fixture
def town(stage):
    stage.talk("My boat is the Petrel")
    stage.talk("Ana owes me a barrel", player=stage.bo)
    marta = stage.game.create_npc(stage.game.create_room(), "Marta")
    stage.game.run(TOWN, npc=stage.npc, marta=marta)
    stage.settled()
    return marta


FITS = """() => [...document.querySelectorAll("html, #content .results, #content .timmy-panel")]
    .every(each => each.scrollWidth <= each.clientWidth + 1)
    && [...document.querySelectorAll("#content tr")].every(row => row.offsetHeight < 150)"""


def assert_fits(page, pictures, name):
    """In both themes. `pytest --basetemp` keeps the pictures where you say."""
    for theme in ("dark", "light"):
        page.emulate_media(color_scheme=theme)
        page.screenshot(path=pictures / f"{name}-{theme}.png", full_page=True)
        assert page.evaluate(FITS), (name, theme)


def test_an_npcs_page(page, stage, town, tmp_path):
    page.reload()
    assert_fits(page, tmp_path, "overview")
    press(page, f"Marta (#{town})", "link")
    expect(page.locator("#books")).to_contain_text("those who pass tag(guild), in whispers")
    expect(page.locator("#gossip-facts")).to_contain_text("Ana's boat is the Petrel.")
    assert_fits(page, tmp_path, "npc")
    page.get_by_label("Words to find").fill("ghost")
    press(page, "Search")
    press(page, "Open", "link")
    assert_fits(page, tmp_path, "editor")
    page.get_by_label("Text:").fill("The mill is haunted.")
    press(page, "Save")
    expect(page.locator("#books tbody tr")).to_have_text(re.compile("The mill is haunted."))

    press(page, "Add lore", "link")
    page.get_by_label("Text:").fill("The ghost is the miller.")
    press(page, "Save")
    press(page, "Open", "link")
    expect(page.locator("#log")).to_contain_text("by admin")

    press(page, "Upload a character card", "link")
    card = {"name": "card.json", "mimeType": "application/json", "buffer": as_json(versioned())}
    page.get_by_label("Card").set_input_files(card)
    page.get_by_role("button", name="Show what would change").click()
    expect(page.locator("#report")).to_contain_text("nothing was saved")
    press(page, "Import")
    assert "dyes wool" in stage.game.run("obj(marta).db.persona", marta=town)


def test_a_players_page(page, stage, town, tmp_path):
    page.goto("/admin/timmy_contrib/speaker/")
    expect(page.locator("#result_list tbody tr")).to_have_count(2)
    press(page, "Ana", "link")
    expect(page.locator("#lines")).to_contain_text("Is the ferry running")
    assert_fits(page, tmp_path, "player")
    page.get_by_label("Standing with Marta").fill("30")
    press(page, "Set")
    expect(page.locator("#known")).to_contain_text("warm (+30)")
    with page.expect_download() as download:
        page.get_by_role("link", name="Export").click()
    assert "Petrel" in download.value.path().read_text()

    press(page, "Forget…", "link")
    assert_fits(page, tmp_path, "forget")
    press(page, "Forget player")
    expect(page.locator("#stays")).to_contain_text("Ana owes me a barrel")
    assert "Petrel" not in repr(stage.state())


def test_the_shell_forgets_a_player_while_the_game_goes_on(stage, town, model):
    with talking(stage.bo):
        assert "What stays" in stage.game.evennia("timmy", "player", "Ana", "--forget")
    stage.talk("What is the boat called?", player=stage.bo)
    assert "Petrel" not in repr(stage.settled()) + text_of([*filter(is_reply, model.requests)][-1])


@contextlib.contextmanager
def talking(*players):
    ended = threading.Event()

    def talk(player):
        while not ended.wait(1.5):
            player.ask("talk timmy = nice weather")

    with ThreadPoolExecutor() as pool:
        talks = [pool.submit(talk, player) for player in players]
        try:
            yield
        finally:
            ended.set()
        for each in talks:
            each.result()


def overview_once(page, *, failing):
    def has_come():
        page.goto(OVERVIEW)
        signs = ("#endpoints .timmy-failing", "#pressing .timmy-bad >> text=repl")
        return all(bool(page.locator(sign).count()) == failing for sign in signs)

    wait_for(has_come, "the overview")
    return page.locator("#endpoints")


def test_staff_moderate_and_see_an_outage_through_while_two_players_talk(page, stage, model):
    def said(word):
        return [line for line in stage.state()["lines"] if word in line["text"]]

    with stage.game.connect(stage.game.create_player("Kael", stage.room)) as kael:
        stage.talk("you are scum", player=kael)
        with talking(stage.ana, stage.bo):
            page.goto("/admin/timmy_contrib/archivedline/?q=from:Kael+scum")
            expect(page.locator("#result_list tbody tr")).to_have_count(1)
            page.goto("/admin/timmy_contrib/speaker/")
            press(page, "Kael", "link")
            press(page, "Mute…", "link")
            press(page, "Mute")
            kael.ask("talk timmy = and a villain")
            assert not said("villain")
            press(page, "Forget…", "link")
            with page.expect_navigation():
                page.locator("button.timmy-danger").click()
            wait_for(lambda: not said("scum"), "the erasure")

            page.goto(OVERVIEW)
            press(page, "Timmy, shared", "link")
            shown = len(said("weather"))
            wait_for(lambda: len(said("weather")) > shown, "more talk")
            page.locator("#id_summary").fill("The barn burned down.")
            press(page, "Save as a checkpoint")

            reader = model.read
            model.respond = model.read = Reply("Overloaded", status=503)
            expect(overview_once(page, failing=True)).to_contain_text("Last failure")
            model.respond, model.read = echo, reader
            expect(overview_once(page, failing=False)).to_contain_text("has answered since")

    assert "The barn burned down." in text_of([*filter(is_reply, model.requests)][-1])
