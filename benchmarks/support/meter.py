"""Counts, inside a running game, the tokens that the server reads while a player waits."""

from collections import defaultdict
from statistics import fmean, median
from typing import Any

from timmy_contrib.agent.reply import Replier, Reply

_read: defaultdict[str, list[int]] = defaultdict(list)


def start() -> None:
    """The checks after a reply's first words count too."""
    answer = Replier.answer

    def metered(self: Replier, **options: Any) -> Reply:
        complete, fresh = self.model.complete, []

        def counted(*given: Any, **named: Any) -> Any:
            fresh.append((completion := complete(*given, **named)).fresh_tokens or 0)
            return completion

        self.model.complete = counted  # type: ignore[method-assign]
        reply = answer(self, **options)
        is_past = reply.snapshot and reply.snapshot.finding.verdict.binds
        _read["questions and claims about the past" if is_past else "other talk"].append(sum(fresh))
        return reply

    Replier.answer = metered  # type: ignore[method-assign]


def report() -> str:
    rows = (
        f"{kind}: {len(each)} lines, mean {fmean(each):.0f}, median {median(each):.0f}"
        for kind, each in _read.items()
    )
    return f"Tokens read: {'; '.join(rows)}"
