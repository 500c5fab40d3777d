"""A long talk with SmolLM2-135M on llama.cpp. It is too small to judge answers by."""

import re
import subprocess
import sys

import pytest

from tests.support.game import running_game
from tests.support.stage import staged
from tests.support.waiting import free_ports, wait_for

WINDOW = 1024
TIMMY_COMMAND = (sys.executable, "-m", "timmy_contrib.cli")
NEWS = (
    "On day {day} I took the cart to the mill, but the river road was flooded, so I went round by "
    "the quarry, where I bought {day} sacks of lime and a new axle, and came home after dark with "
    "one lame horse and a broken lantern that you will have to look at for me."
)

pytestmark = [pytest.mark.external, pytest.mark.timeout(1800)]


@pytest.fixture
def base_url():
    [port] = free_ports(1)
    subprocess.run([*TIMMY_COMMAND, "fetch-model", "--model", "135M"], check=True)
    options = ["--model", "135M", "--port", str(port), "--context", str(WINDOW)]
    options += ["--threads", "1"]  # Two that share a core with other tests are slower than one.
    with subprocess.Popen(
        [*TIMMY_COMMAND, "serve-model", *options], stdout=subprocess.PIPE
    ) as model:
        try:
            assert model.stdout.readline().startswith(b"Serving")
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            model.kill()


def test_a_talk_of_several_windows_is_compressed_and_survives_a_reload(base_url):
    endpoint = {"base_url": base_url, "model": "135M", "context_window": WINDOW, "timeout": 300}
    timmy = {
        "ENDPOINTS": [endpoint],
        "SUMMARY_THRESHOLD": None,
        "RECENT_MESSAGES": 2,
        "REPLY_TOKENS": 30,
        "TEMPERATURE": 0,
        "LINES_PER_MINUTE": None,
        "SITTING_MINUTES": 0.01,
    }
    with running_game(TIMMY=timmy) as game, staged(game) as stage:
        stage.talk("My plans are in notes/cart.txt")
        stage.answered()
        for day in range(2, 36):
            assert stage.talk(NEWS.format(day=day))
            stage.answered()
        # On a slow machine the background work is far behind by now, and goes on meanwhile.
        wait_for(lambda: len(stage.state()["checkpoints"]) >= 2, "compressions", timeout=600)
        before = stage.state()
        assert "No reply" not in game.log()

        game.reload()
        after = stage.state()
        assert after["lines"] == before["lines"]
        assert after["checkpoints"][: len(before["checkpoints"])] == before["checkpoints"]
        assert after["db.summary"] == after["checkpoints"][-1]["summary"] != ""
        assert re.search(r"notes/cart.txt.*of 774 tokens", stage.recall(), re.DOTALL)
        assert re.search(r"Summary.*On day 35", stage.ana.ask("history"), re.DOTALL)
