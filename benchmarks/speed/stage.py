"""A real game with a scripted model that both kinds of NPC can call."""

import contextlib
import itertools
import re
from collections.abc import Iterator, Sequence
from typing import Any

from benchmarks.support.locomo import Dialogue
from benchmarks.support.requests import wants_a_reply
from tests.support.game import running_game
from tests.support.model_server import Reply, ScriptedServer
from tests.support.reader import is_reading

STOCK_PATH = "/api/v1/generate"
STOCK_NPC = "evennia.contrib.rpg.llm.LLMNPC"
IN_GAME = "from benchmarks.speed import in_game\n"
TICKET = re.compile(r"#\d+\.\d+")


def speech(dialogues: Sequence[Dialogue]) -> list[str]:
    return [" ".join(turn.text.split()) for dialogue in dialogues for turn in dialogue.turns]


class Model(ScriptedServer):
    """Replies with lines of dialogue, and repeats the ticket of a line that has one."""

    def __init__(self, replies: Sequence[str], *, seconds: float = 0) -> None:
        super().__init__()
        self.replies, self.seconds = itertools.cycle(replies), seconds

    def answer(self, path: str, request: dict[str, Any], headers: dict[str, str]) -> Reply:
        if path == STOCK_PATH:
            return Reply(body={"results": [{"text": next(self.replies)}]})
        if not path.endswith("/chat/completions"):
            return Reply(status=404, body={})
        last = request["messages"][-1]["content"]
        if wants_a_reply(request):
            ticket = TICKET.search(last.splitlines()[-1])
            text = f"{ticket[0] if ticket else ''} {next(self.replies)}"
        elif is_reading(request["messages"]):
            text = self.read(request)
        else:
            # Background work: quoting the transcript makes a summary that passes its checks.
            text = " ".join(re.findall(r"^\[\d+\] (.*)", last, re.MULTILINE)[:2]) or "no"
        choice = {"message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
        self.stopping.wait(self.seconds)
        return Reply(body={"choices": [choice]})


@contextlib.contextmanager
def game_with(model: Model, **timmy: Any) -> Iterator[Any]:
    with (
        model,
        running_game(
            TIMMY={"ENDPOINTS": [model.endpoint()], **timmy},
            LLM_HOST=f"http://127.0.0.1:{model.port}",
            LLM_PATH=STOCK_PATH,
        ) as game,
    ):
        yield game
