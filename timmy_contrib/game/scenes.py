"""Putting a scene together from a worker thread, and building prompts that are not sent."""

from collections.abc import Callable

from .. import conf
from ..agent.budget import plan_budget
from ..agent.chat import ChatModel
from ..agent.lines import Line
from ..agent.prompt import Prompt, build_prompt
from ..agent.scene import Scene
from ..search import semantic
from . import snapshot
from .seats import Seat
from .threads import on_reactor


def scene_for(
    find_seat: Callable[[], Seat], line: Line | None, *, window: int
) -> tuple[Seat, Scene]:
    """One visit to the reactor's thread, unless there are embeddings to wait for."""
    by_meaning = bool(conf.get("EMBEDDINGS"))

    def take() -> tuple[Seat, Scene, int]:
        seat = find_seat()
        budget = plan_budget(seat.tuning, window=window)
        scene = snapshot.take(seat, line, budget=budget)
        if line and budget.recall and not by_meaning:
            scene = snapshot.with_recall(seat, scene, line, budget.recall, None)
        return seat, scene, budget.recall

    seat, scene, max_tokens = on_reactor(take)
    if line and max_tokens and by_meaning:
        query, conversations = on_reactor(snapshot.search_for, seat, scene, line)
        similar = semantic.similar(query, conversations, on_reactor=on_reactor)
        scene = on_reactor(snapshot.with_recall, seat, scene, line, max_tokens, similar)
    return seat, scene


def unsent_prompt(seat: Seat, line: Line | None, *, model: ChatModel) -> Prompt:
    """What `line` would send, or without one, what the conversation takes up now."""
    window = model.window
    _, scene = scene_for(lambda: seat, line, window=window)
    return build_prompt(scene, budget=plan_budget(seat.tuning, window=window), count=model.count)
