"""Whether an NPC's values are possible together. Settings and profiles both come here."""

from ..text.text import Counter
from ..validation import validate
from .budget import FULL_WINDOW, plan_budget
from .config import NpcConfig


def config_problems(config: NpcConfig, *, window: int, count: Counter) -> dict[str, str]:
    """The reason for each impossible field, worded to follow the field's name."""
    _, faults = validate(NpcConfig, vars(config))
    return faults or _too_large(config, window, count)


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
