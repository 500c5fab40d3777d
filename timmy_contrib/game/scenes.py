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
    def take() -> tuple[Seat, Scene]:
        seat = find_seat()
        return seat, snapshot.take(seat, line, budget=plan_budget(seat.tuning, window=window))

    seat, scene = on_reactor(take)
    max_tokens = plan_budget(seat.tuning, window=window).recall
    if line is None or not max_tokens:
        return seat, scene
    similar = None
    if conf.get("EMBEDDINGS"):
        query, conversations = on_reactor(snapshot.search_for, seat, scene, line)
        similar = semantic.similar(query, conversations, on_reactor=on_reactor)
    recalled = on_reactor(snapshot.with_recall, seat, scene, line, max_tokens, similar)
    return seat, recalled


def unsent_prompt(seat: Seat, line: Line | None, *, model: ChatModel) -> Prompt:
    """What `line` would send, or without one, what the conversation takes up now."""
    window = model.window
    _, scene = scene_for(lambda: seat, line, window=window)
    return build_prompt(scene, budget=plan_budget(seat.tuning, window=window), count=model.count)
