"""What the live tests share: a model that echoes, and a room with Timmy, Ana and Bo in it."""

import contextlib
import re
import threading
from dataclasses import dataclass

from tests.support.game import Game
from tests.support.telnet import Telnet
from tests.support.waiting import PATIENCE_SECONDS, wait_for

SEARCHED = re.compile("Found in|No line has all|Nothing that you may read")
QUOTED_ROW = re.compile(r"^\[\d+\] (.*)", re.MULTILINE)


def is_reply(request):
    return request["messages"][0]["content"].startswith("You are Timmy")


def is_summary(request):
    return not is_reply(request) and bool(QUOTED_ROW.search(request["messages"][-1]["content"]))


def new_line(request):
    """The line that a reply request asks to have answered, with its speaker's name."""
    asked = [message for message in request["messages"] if message["role"] == "user"]
    return asked[-1]["content"].splitlines()[-1]


def echo(request):
    """Replies repeat the line's last word. A summary is the transcript's first row."""
    if is_reply(request):
        return f"I heard {re.findall(r'[A-Za-z0-9]+', new_line(request))[-1]}."
    if is_summary(request):
        return QUOTED_ROW.search(request["messages"][-1]["content"])[1]
    return "chat"


class Hold:
    """A script that keeps the first matching request waiting until the block ends."""

    def __init__(self, matches):
        self._matches = matches
        self._arrived, self._released = threading.Event(), threading.Event()
        self.is_holding = False

    def __call__(self, request):
        if self._matches(request) and not self._arrived.is_set():
            self.is_holding = True
            self._arrived.set()
            self._released.wait(PATIENCE_SECONDS * 2)
            self.is_holding = False
        return echo(request)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self._released.set()

    def wait_for_request(self):
        assert self._arrived.wait(PATIENCE_SECONDS), "the request never came"


STATE = """
from timmy_contrib.models import Conversation
from evennia.utils.dbserialize import deserialize

talk = Conversation.objects.get(memory__npc_id=npc, kind="shared")
{
    **Conversation.objects.values().get(pk=talk.pk),
    "summary": talk.state().summary,
    "lines": list(talk.lines.order_by("number").values()),
    "checkpoints": [
        {**row, "summary": talk.checkpoints.get(pk=row["id"]).summary}
        for row in talk.checkpoints.order_by("pk").values()
    ],
    "db.summary": obj(npc).db.summary,
    "db.working_memory": deserialize(obj(npc).db.working_memory),
}
"""


@dataclass(frozen=True)
class Stage:
    game: Game
    room: int
    npc: int
    ana: Telnet
    bo: Telnet

    def tune(self, **fields):
        """Give Timmy a profile with these values."""
        code = """
            from timmy_contrib.models import Profile

            profile = Profile(name=f"for #{npc}", **fields)
            profile.full_clean()
            profile.save()
            obj(npc).db.timmy_profile = profile.name
        """
        self.game.run(code, npc=self.npc, fields=fields)

    def talk(self, text, *, player=None):
        """Return the answer."""
        player = player or self.ana
        player.send(f"talk timmy = {text}")
        player.expect('Timmy says, "')
        return player.expect('"\n').removesuffix('"\n')

    def recall(self, player=None):
        player = player or self.ana
        player.drain()
        player.send("recall")
        return player.expect("Context:") + player.drain()

    def state(self):
        """The shared conversation's row, with its lines, checkpoints and the NPC's Attributes."""
        return self.game.run(STATE, npc=self.npc)

    def answered(self):
        """A slow reply comes in two parts, and the second must not be taken for the next one."""
        wait_for(lambda: not any(x["awaiting_reply"] for x in self.state()["lines"]), "the reply")
        self.ana.drain()

    def settled(self):
        """The state, once every line is answered and the Script has nothing left to do."""

        def state_if_settled():
            state = self.state()
            waiting = any(line["awaiting_reply"] for line in state["lines"])
            return None if waiting or state["due_at"] else state

        return wait_for(state_if_settled, "the background work")


@contextlib.contextmanager
def staged(game):
    """Ana has a plain client and Bo one with MXP. A traceback in the log is a failure."""
    logged_before = len(game.log())
    room = game.create_room()
    npc = game.create_npc(room)
    try:
        with (
            game.connect(game.create_player("Ana", room)) as ana,
            game.connect(game.create_player("Bo", room), mxp=True) as bo,
        ):
            ana.drain()
            yield Stage(game, room, npc, ana, bo)
    finally:
        game.run("obj(npc).delete()", npc=npc)
    logged = game.log()[logged_before:]
    assert "Traceback" not in logged, logged
