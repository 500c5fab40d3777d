"""Fits the weights of recall's ranking on the tuning conversations of both sets.

python -m benchmarks.fit_ranking LOCOMO REALTALK [--write]

The signs of each line are kept on disk until the code that reads them changes, and so are the
small models' answers. A first run takes a few minutes, and a later one seconds.
"""

import argparse
import hashlib
import json
import shelve
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from tqdm import tqdm

from timmy_contrib import text as text_package
from timmy_contrib.agent.config import NpcConfig
from timmy_contrib.agent.recall import ranking, score
from timmy_contrib.agent.recall.cutoff import eligible, tokens_of, worth
from timmy_contrib.agent.recall.features import read_features
from timmy_contrib.agent.recall.nicknames import with_known_names
from timmy_contrib.agent.recall.query import read_intent

from .support import halves, listed_talk, short_messages
from .support.choice_model import Choice, fit, shares
from .support.listed_talk import ListedTalk, Models
from .support.locomo import Dialogue
from .support.model_cache import STATE

BUDGET = 1000
FOLDS = 3
# Facts seldom change in either set, so what the newest version is worth cannot be fitted.
FIXED = {"last_word": 2.0}


@dataclass(frozen=True)
class Case:
    """One question, with a row for each burst that could be recalled."""

    set_name: str
    fold: int
    choice: Choice
    tokens: np.ndarray
    worth: np.ndarray  # if it were sure to hold the answer

    def order(self, chance: np.ndarray) -> np.ndarray:
        return np.argsort(-chance * self.worth, kind="stable")


def main() -> None:
    options = _options()
    sets = halves.load(options, "tuning")
    if "REALTALK" in sets:
        sets["REALTALK in short messages"] = list(map(short_messages.cut_up, sets["REALTALK"]))
    STATE.mkdir(parents=True, exist_ok=True)
    weights = {}
    print(f"Each of {FOLDS} folds is scored with weights fitted on the rest. Tokens are estimates.")
    print(
        f"| Ranking | Set | Questions | Evidence in {BUDGET:,} tokens | With the cutoff | Tokens |"
    )
    print("|---" * 6 + "|")
    with shelve.open(STATE / "small_models") as answers, shelve.open(STATE / "signs") as kept:
        models, version = Models(answers), _version(sets)
        for kind in ("words", "meaning"):
            if kept.get(kind, ("",))[0] != version:
                kept[kind] = version, list(_cases(sets, models, with_meaning=kind == "meaning"))
            cases = kept[kind][1]
            weights[kind] = _fit(cases)
            folds = [_fit([c for c in cases if c.fold != fold]) for fold in range(FOLDS)]
            chances = [shares(case.choice, folds[case.fold]) for case in cases]
            _report(kind, cases, chances, options.cutoff)
    text = json.dumps(weights, indent=2) + "\n"
    if options.write:
        score.WEIGHTS_FILE.write_text(text, encoding="utf-8")
    else:
        print(text)


def _cases(
    sets: dict[str, list[Dialogue]], models: Models, *, with_meaning: bool
) -> Iterator[Case]:
    for set_name, dialogues in sets.items():
        for number, dialogue in enumerate(tqdm(dialogues, set_name, leave=False, disable=None)):
            talk = ListedTalk(dialogue, models)
            for question in dialogue.questions:
                query = with_known_names(talk.query(question.text), talk.index)
                if (intent := read_intent(query)) is None:
                    continue
                similar = talk.similar(intent.gist) if with_meaning else None
                pool = ranking.pool_for(
                    query, intent, talk.index, max_tokens=BUDGET, similar=similar
                )
                features = read_features(intent, pool)
                if not (bursts := eligible(query, intent, pool, features)):
                    continue
                evidence = {talk.lines[turn] for turn in question.evidence}
                held = [len(evidence.intersection(b.lines)) / len(evidence) for b in bursts]
                yield Case(
                    set_name,
                    number % FOLDS,
                    Choice.of([features[burst] for burst in bursts], held),
                    np.array([tokens_of(burst) for burst in bursts]),
                    np.array([worth(burst, 1) for burst in bursts]),
                )


def _fit(cases: Sequence[Case]) -> dict[str, float]:
    return fit([case.choice for case in cases], fixed=FIXED)


def _report(
    label: str, cases: Sequence[Case], chances: Sequence[np.ndarray], cutoff: float
) -> None:
    for set_name in dict.fromkeys(case.set_name for case in cases):
        rows = [
            (_packed(case, chance, 0)[0], *_packed(case, chance, cutoff))
            for case, chance in zip(cases, chances, strict=True)
            if case.set_name == set_name
        ]
        full, cut, tokens = np.mean(rows, axis=0)
        print(f"| {label} | {set_name} | {len(rows)} | {full:.1%} | {cut:.1%} | {tokens:.0f} |")


def _packed(case: Case, chance: np.ndarray, cutoff: float) -> tuple[float, float]:
    """The share of the evidence that is recalled, and the tokens."""
    held = used = 0.0
    for row in case.order(chance):
        if used and chance[row] * case.worth[row] < cutoff:
            break
        if used + case.tokens[row] <= BUDGET:
            held, used = held + case.choice.held[row], used + case.tokens[row]
    return held, used


def _version(sets: dict[str, list[Dialogue]]) -> str:
    code = [Path(str(module.__file__)) for module in (listed_talk, short_messages)] + [
        Path(__file__)
    ]
    for module in (ranking, text_package):
        code += sorted(Path(str(module.__file__)).parent.glob("*.py"))
    return hashlib.sha256(repr([sets, *map(Path.read_bytes, code)]).encode()).hexdigest()


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    halves.add_paths(parser)
    parser.add_argument("--write", action="store_true", help="replace the weights in the source")
    parser.add_argument("--cutoff", type=float, default=NpcConfig().recall_cutoff)
    return parser.parse_args()


if __name__ == "__main__":
    main()
