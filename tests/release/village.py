"""A game with a few NPCs, and what its players and staff did there under a release."""

import json
import re
from dataclasses import dataclass, field

from tests.support.game import Game
from tests.support.model_server import Reply
from tests.support.stage import QUOTED_ROW, SEARCHED
from tests.support.waiting import wait_for

FIRST, SECOND = RELEASES = ("01e62a0", "086fd79")
MARK = "You live in Harrow"  # In every persona, so that the model can tell a reply's prompt.
SETTINGS = {
    "SUMMARY_THRESHOLD": 10,
    "SUMMARY_TOKENS": 600,
    "RECENT_MESSAGES": 4,
    "LINES_PER_MINUTE": None,
    "GATE_WINDOW": 2,
    "SITTING_MINUTES": 0.01,
    "TOOL_MODULES": ["world.miller"],
}
GUARD = {
    "key": "Guard",
    "typeclass": "timmy_contrib.Timmy",
    "persona": f"{MARK}, and guard its east gate.",
    "memory_key": "east gate",
}
PROFILE = {
    "name": "Millers",
    "persona": f"{MARK}, and grind its corn.",
    "scope": "player",
    "temperature": 0.55,
    "extra_kinds": "debts: who owes what",
    "tools": ["price"],
}
# What the second release's reader finds in each line.
READINGS = {
    "I work as a glassblower.": "fact: Ana works as a glassblower (work)",
    "My horse is called Biscuit.": "fact: Ana's horse is called Biscuit (fact)",
    "I live in Duskhollow.": "fact: Ana lives in Duskhollow (home)",
    "My sister lives in Quillon.": "fact: Bo's sister lives in Quillon (family)",
    "My uncle farms in Reedby.": "fact: Bo's uncle farms in Reedby (family)",
    "I keep bees in Wrenfold.": "fact: Di keeps bees in Wrenfold (work)",
    "I need to find my theodolite.": "goal: find Di's theodolite",
    "I need to mend the sluice before the harvest.": "goal: mend the sluice before the harvest",
    "Let's use oak for the wheel.": "decision: use oak for the wheel",
    "I am allergic to walnuts.": "fact: Ana is allergic to walnuts (health)",
    "My cousin keeps ferrets.": "fact: Ana's cousin keeps ferrets (family)",
    "You stink, you rusty fool.": "insult",
}
# How the second release's other questions open, each with the answer that changes nothing.
SECOND_LOOKS = {
    "Say in one word what kind": "biography",
    'Answer "ended"': "holds",
    'Answer "fixed"': "open",
    "A player has a goal": "errand",
}
STAFFS_SENTENCE = "The harvest bell is cracked."
# The release passed over the last lock, because of the comma.
CELLAR = """Eels swim in the cellar.

The cellar has a tunnel. <!-- lock: id({ana}) -->

The cellar hides brandy. <!-- pinned, lock: id({ana}) -->
"""
GRANTED = ["add_fact", "change_fact", "view_fact", "view_memory", "view_whispers"]
AS_STAFF = """
from django.test import Client

client = Client()
client.force_login(evennia.AccountDB.objects.get(is_superuser=True))
address = f"/admin/timmy_contrib/{path}"
page = client.post(address, form) if form else client.get(address)
page.status_code, page.text
"""


def respond(request):
    """Replies repeat the line's last word. To the first release's gate, all but chatter is fact."""
    first, last = request["messages"][0], request["messages"][-1]
    if MARK in first["content"]:
        word = re.findall(r"\w+", last["content"])[-1]
        if word == "flour" and request.get("tools"):
            return Reply(tool_calls=[("price", {"item": word})])
        return f"I heard {word}."
    if first["content"].startswith("Say whether a sentence gives a concrete, lasting fact"):
        sentences = last["content"].splitlines()
        return json.dumps({each: "chat" if "Wagon" in each else "fact" for each in sentences})
    if first["content"].startswith("Label what a player says"):
        return READINGS.get(last["content"].splitlines()[-1].partition(": ")[2], "chat")
    for opening, answer in SECOND_LOOKS.items():
        if first["content"].startswith(opening):
            return answer
    row = QUOTED_ROW.search(last["content"])
    return row[1] if row else "chat"


@dataclass
class Village:
    game: Game
    release: str
    room: int
    ids: dict = field(default_factory=dict)  # of NPCs and characters, by name
    players: dict = field(default_factory=dict)
    screens: dict = field(default_factory=dict)

    def connect(self):
        self.screens = {name: self.game.connect(each) for name, each in self.players.items()}

    def disconnect(self):
        while self.screens:
            self.screens.popitem()[1].close()

    def run(self, code, **variables):
        """As `Game.run`, with each NPC and character under its name."""
        names = "".join(f"{name} = obj({pk})\n" for name, pk in self.ids.items())
        return self.game.run(names + code, **variables)

    def search(self, player, npc, words):
        return self.ask(player, f"history/search {npc} = {words}", until=SEARCHED)

    def ask(self, player, command, *, until=None):
        """What a command prints, on one line. Give `until` if it answers in the background."""
        screen = self.screens[player]
        if until is None:
            return " ".join(screen.ask(command).split())
        screen.drain()
        screen.send(command)
        return " ".join((screen.expect(until) + screen.drain()).split())

    def tell(self, player, npc, text, *, verb="talk"):
        return self.ask(player, f"{verb} {npc} = {text}", until="I heard")

    def admin(self, path, form=None):
        status, text = self.game.run(AS_STAFF, path=path, form=form)
        assert status == (302 if form else 200), text
        return text

    def shell(self, *arguments):
        """`evennia timmy` inside the Server, which spares a start of Evennia."""
        code = """
            import io
            from django.core.management import call_command

            call_command("timmy", *arguments, stdout=(output := io.StringIO()))
            output.getvalue()
        """
        return self.game.run(code, arguments=list(map(str, arguments)))

    def settle(self):
        code = """
            from timmy_contrib.models import Conversation

            not Conversation.objects.filter(due_at__isnull=False).exists()
        """
        wait_for(lambda: self.game.run(code), "the background work")

    def confirm(self, player, command):
        screen = self.screens[player]
        screen.send(command)
        screen.expect("(yes/no)")
        screen.send("yes")
        screen.drain()

    def spawn_guard(self):
        code = "evennia.spawn({**prototype, 'location': obj(room)})[0].id"
        self.ids["Guard"] = self.game.run(code, prototype=GUARD, room=self.room)


def found(game, release):
    """The people, and a twin of each NPC that has heard nothing, to import into."""
    village = Village(game, release, game.create_room("Harrow"))
    for name, permission in (
        ("Ana", "Player"),
        ("Bo", "Player"),
        ("Cy", "Player"),
        ("Di", "Player"),
        ("Ada", "Admin"),
    ):
        village.players[name] = game.create_player(name, village.room, permission=permission)
        village.ids[name] = village.players[name].id
    elsewhere = game.create_room("Elsewhere")
    for name, typeclass in (("Timmy", "timmy_contrib.Timmy"), ("Marta", "world.miller.Miller")):
        village.ids[name] = game.create_npc(village.room, name, typeclass=typeclass)
    for name in ("TimmysTwin", "MartasTwin", "GuardsTwin", "Apprentice", "Crier"):
        village.ids[name] = game.create_npc(elsewhere, name)
    village.spawn_guard()
    village.connect()
    return village


def fill(village):
    village.run("Timmy.db.persona = persona", persona=f"{MARK}, and mend its clocks.")
    village.admin("profile/add/", PROFILE)
    village.ask("Ada", "timmy/profile Marta = Millers")
    _talk_to_timmy(village)
    _talk_to_marta(village)
    village.tell("Ana", "Guard", "My caravan carries saffron.")
    village.settle()

    village.run("Timmy.memory.record(Cy, 'The baron is a weasel.')")
    number = re.search(r"(\d+)\D*The baron", village.ask("Ada", "timmy/lines Timmy"))[1]
    village.ask("Ada", f"timmy/redact Timmy = {number}")
    village.settle()
    village.run("Timmy.db.working_memory['instructions'].append('Never mention the duke')")
    village.run("Timmy.db.summary = f'{text}\\n\\n{Timmy.db.summary}'", text=STAFFS_SENTENCE)
    village.tell("Ana", "Timmy", "Good day")
    village.ask("Ada", "timmy/mute Timmy/Cy")
    village.ask("Ada", "timmy/lore Timmy = The silver mine flooded in the year of the comet.")
    village.run("Guard.delete()")
    del village.ids["Guard"]
    village.settle()
    _correct_facts(village)
    village.run(
        "from django.contrib.auth.models import Permission\n"
        "Ada.account.user_permissions.set(Permission.objects.filter(codename__in=granted))",
        granted=GRANTED,
    )
    if village.release != FIRST:
        _use_what_the_second_release_added(village)
    village.settle()


def _correct_facts(village):
    number = re.search(r"(\d+)\D*Duskhollow", village.ask("Ada", "timmy/facts Timmy"))[1]
    village.ask("Ada", f"timmy/facts/remove Timmy = {number}")
    folder = village.game.directory / "corrections"
    village.shell("export-files", "Timmy", folder)
    user = folder / "USER.md"
    user.write_text(user.read_text().replace("Reedby", "Saltby"))
    assert "Saltby" in village.shell("import-files", "Timmy", user, "--apply")


def _use_what_the_second_release_added(village):
    cellar, town = (village.game.directory / name for name in ("cellar.md", "town.md"))
    cellar.write_text(CELLAR.format(ana=village.ids["Ana"]))
    town.write_text("The ferry leaves at dawn.")
    village.shell("lore", "Timmy", cellar)
    village.shell("lore", "--book", "harrow", town)
    village.run(
        "Timmy.db.lore_books = ['harrow']\n"
        "Timmy.db.gossip_circles = Crier.db.gossip_circles = ['square']\n"
        "Timmy.memory.remember(Ana, 'Ana owes nine crowns.', key='debt')\n"
        "Timmy.memory.remember(Ana, 'Ana carries a forged seal.', whisper=True)\n"
        "Timmy.memory.adjust_regard(Ana, 30, 'saved the mill')"
    )
    village.tell("Bo", "Timmy", "You stink, you rusty fool.")
    village.run("Crier.memory.record(Crier, 'They say there are hives in Wrenfold.', to=Bo)")
    village.run("Crier.memory.record(Di, 'I buried a sextant.')")
    village.settle()
    assert "brandy" in village.run("str(Timmy.memory.preview(Bo, 'What is in the cellar?'))")
    # As if the game stopped before the hidden lines were deleted.
    village.run("import timmy_contrib.game.housekeeping as jobs\njobs.start = lambda job: None")
    village.confirm("Ada", "timmy/forget Crier/Di")
    assert village.run("from timmy_contrib.models import Erasure\nErasure.objects.exists()")


def _talk_to_timmy(village):
    village.run(
        "from datetime import UTC, datetime\n"
        "Timmy.memory.event(text, about=Ana, at=datetime(2025, 3, 31, 14, tzinfo=UTC))",
        text="Ana paid 40 gold for an astrolabe.",
    )
    for player, text in (
        ("Ana", "I work as a glassblower."),
        ("Ana", "My horse is called Biscuit."),
        ("Ana", "I live in Duskhollow."),
        ("Di", "I keep bees in Wrenfold."),
        ("Di", "I need to find my theodolite."),
        ("Bo", "My uncle farms in Reedby."),
        ("Bo", "My sister lives in Quillon."),
        ("Bo", "Мой брат охраняет маяк, 铁匠明天来 в Zürich"),
        ("Ana", "I need to mend the sluice before the harvest."),
        ("Ana", "Let's use oak for the wheel."),
        ("Ana", "Running world/sluice.py gives KeyError: 'paddle'"),
    ):
        village.tell(player, "Timmy", text)
    village.tell("Ana", "Timmy", "I am allergic to walnuts.", verb="whisper")
    village.tell("Ana", "Timmy", "The ledger is in vault/ledger.txt", verb="whisper")
    _chatter(village, "Timmy", "Ana", whisper=True)
    _chatter(village, "Timmy", "Ana")
    village.settle()
    _chatter(village, "Timmy", "Bo")


def _talk_to_marta(village):
    village.tell("Ana", "Marta", "My cousin keeps ferrets.")
    village.tell("Ana", "Marta", "Tell me the price of flour")
    village.tell("Bo", "Marta", "My barge is called Heron.")
    _chatter(village, "Marta", "Ana")


def _chatter(village, npc, player, *, whisper=False):
    """Enough to bring on a compression, and to push what came before out of the recent turns."""
    village.run(
        "for load in range(7):\n"
        f"    {npc}.memory.record({player}, f'Wagon {{load}} carried barley.', whisper=whisper)\n"
        f"    {npc}.memory.record({npc}, f'That makes load {{load}}.', whisper=whisper)",
        whisper=whisper,
    )
