"""`npc.memory.answer` and `recall/ask`: the finder alone, with nothing worded or archived."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ..agent.asking import Asker
from ..agent.budget import plan_budget
from ..agent.evidence import passages_of
from ..agent.finder import Finder
from ..agent.placeholders import with_names
from ..agent.snapshot import Passage
from ..engine.threads import on_reactor
from ..search import finder_models
from . import snapshot
from .metering import account_of, client_for, count_usage
from .scene import Scene


def answer(
    scene: Scene, *, may_see: Callable[[Passage], bool] = lambda passage: True
) -> dict[str, Any] | None:
    """It waits for models, so in a running game it is for a worker. Raises `ModelError`."""
    ctx, small = scene.ctx, finder_models.current_models()
    model = client_for(ctx)
    window = model.known_window if small else model.window
    seen = snapshot.read(scene, window=window, wide=small is not None, is_question=True)
    passages = list(filter(may_see, passages_of(with_names(replace(seen, game_state="")))))
    try:
        finding = Finder(small, Asker(model, plan_budget(ctx.config, window=window))).answer(
            seen, passages
        )
    finally:
        if model.spent_tokens and ctx.memory.pk:
            account = account_of(ctx.character)
            on_reactor(count_usage, ctx.memory.pk, account=account, tokens=model.spent_tokens)
    if not finding.passages:
        return None
    source = finding.passages[0]
    return {"text": finding.answer, "source": source.text, "said_at": source.at}
