"""Whether an NPC's values are possible together. Settings and profiles both come here."""

from ..text.text import Counter
from ..validation import validate
from .budget import FULL_WINDOW, plan_budget
from .config import NpcConfig
from .notes import KINDS, PLANS, PROMISES
from .reader.reading import LABELS


def config_problems(config: NpcConfig, *, window: int, count: Counter) -> dict[str, str]:
    """The reason for each impossible field, worded to follow the field's name."""
    _, faults = validate(NpcConfig, vars(config))
    return faults or _too_large(config, window, count)


def pointless_values(config: NpcConfig, *, window: int) -> dict[str, str]:
    """As `config_problems`, for possible values that cannot do what they say.

    A form refuses them. In settings they pass, since a fault there silences every NPC.
    """
    budget = plan_budget(config, window=window)
    faults = {
        f"{name}_tokens": f"is too large: a window of {window} leaves {budget.allowance} for the "
        "whole prompt"
        for name in ("lore", "hearsay", "sight")
        if getattr(budget, name) >= budget.allowance
    }
    taken = {*KINDS, PLANS, PROMISES, *LABELS}
    for name in config.extra_kinds:
        if name.casefold() in taken:
            faults["extra_kinds"] = (
                f"cannot have a kind named {name!r}: Timmy uses that word itself"
            )
    return faults


def _too_large(config: NpcConfig, window: int, count: Counter) -> dict[str, str]:
    largest_reserve = max(window, FULL_WINDOW) * 3 // 4
    if config.generation_reserve > largest_reserve:
        return {
            "generation_reserve": f"leaves too little for the prompt; at most {largest_reserve}"
        }
    faults = {
        name: f"must be within the generation reserve of {config.generation_reserve} tokens"
        for name in ("reply_tokens", "summary_tokens")
        if getattr(config, name) > config.generation_reserve
    }
    budget = plan_budget(config, window=window)
    shares = {
        "persona": count(config.persona),
        "summary_tokens": budget.summary,
        "working_memory_tokens": budget.working_memory,
        "recall_tokens": budget.recall,
        "fact_tokens": budget.facts,
    }
    if (total := sum(shares.values())) >= budget.allowance:
        faults[max(shares, key=shares.__getitem__)] = (
            f"is too large: persona, summary, working memory, recall and facts come to {total} "
            f"tokens, and a window of {window} leaves {budget.allowance} for the whole prompt"
        )
    return faults
