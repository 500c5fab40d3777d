"""`evennia timmy` through the launcher, beside a game that is running."""

import pytest

from tests.support.stage import is_reply


@pytest.mark.timeout(900)
def test_the_shell_and_the_game_agree(stage, model, tmp_path):
    game, npc = stage.game, str(stage.npc)
    stage.talk("hello")
    (tmp_path / "lore.md").write_text("The mine flooded in spring.")
    game.evennia("timmy", "lore", npc, str(tmp_path / "lore.md"))
    stage.talk("what of the mine")
    assert "flooded" in list(filter(is_reply, model.requests))[-1]["messages"][-1]["content"]

    game.evennia("timmy", "export", npc, str(tmp_path / "memory.jsonl"))
    with pytest.raises(RuntimeError, match="The game is running"):
        game.evennia("timmy", "import", npc, str(tmp_path / "memory.jsonl"), "--replace")
    assert "timmy_watcher is running" in game.evennia("timmy", "doctor")
