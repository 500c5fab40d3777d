"""The values that settings give and a profile overrides, with their defaults and limits."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated

from pydantic import AfterValidator

from ..validation import Must, number, one_of, whole
from .notes import KINDS
from .wording import DEFAULT_WORDING, Wording, check_wording

DEFAULT_PERSONA = "You are a friendly, practical character in a text game."

SCOPES = ("shared", "player")
STRATEGIES = ("summarize", "truncate", "sliding_window")


def _check_kinds(kinds: Mapping[str, str]) -> Mapping[str, str]:
    for name, meaning in kinds.items():
        if not re.fullmatch(r"\w{1,30}", name) or name in KINDS:
            raise ValueError(f"cannot have a kind named {name!r}: use one new word")
        if not meaning.strip():
            raise ValueError(f"must say what belongs under {name!r}")
    return kinds


Switch = Annotated[bool, one_of(True, False)]
Kinds = Annotated[
    Mapping[str, str],
    Must('map each kind to its meaning, such as {"debts": "who owes what to whom"}'),
    AfterValidator(_check_kinds),
]
Texts = Annotated[
    Mapping[str, str],
    Must('map names to texts, such as {"new_line": "Reply to this:"}'),
    AfterValidator(check_wording),
]


@dataclass(frozen=True)
class NpcConfig:
    """Each field is the key of `settings.TIMMY` with the same name in capitals."""

    persona: Annotated[str, Must("be text")] = DEFAULT_PERSONA
    scope: Annotated[str, one_of(*SCOPES)] = "shared"
    strategy: Annotated[str, one_of(*STRATEGIES)] = "summarize"
    compress_at: Annotated[float, number(0.01, 1)] = 0.75
    summary_threshold: Annotated[int | None, whole(10, " (a compression every five turns)")] = 50
    recent_messages: Annotated[int, whole(1)] = 10
    summary_tokens: Annotated[int, whole(20)] = 200
    working_memory_tokens: Annotated[int, whole(0)] = 100
    generation_reserve: Annotated[int, whole(20)] = 2000
    reply_tokens: Annotated[int, whole(10)] = 150
    recall_tokens: Annotated[int, whole(0)] = 1000
    recall_cutoff: Annotated[float, number(0, 1)] = 0.005
    fact_tokens: Annotated[int, whole(0)] = 200
    temperature: Annotated[float, number(0, 2)] = 0.3
    lines_per_minute: Annotated[int | None, whole(1)] = 20
    long_term_memory: Switch = True
    extra_kinds: Kinds = field(default_factory=dict)
    tools: Annotated[tuple[str, ...], Must("be a list of tool names", strict=False)] = ()
    max_steps: Annotated[int, whole(1)] = 8
    lore_tokens: Annotated[int, whole(0)] = 600
    hearsay_tokens: Annotated[int, whole(0)] = 200
    sight_tokens: Annotated[int, whole(0)] = 400
    conversation_seconds: Annotated[int, whole(0)] = 60
    initiative_seconds: Annotated[int, whole(0)] = 30
    notice_actions: Switch = True
    disguises: Switch = False
    know_time: Switch = True
    greet_arrivals: Switch = False
    poses: Switch = True
    regard: Switch = True
    take_instructions: Switch = True
    wording: Texts = field(default_factory=dict)

    @property
    def words(self) -> Wording:
        """The default wording, with the replacements in `wording`."""
        return Wording(**self.wording) if self.wording else DEFAULT_WORDING
