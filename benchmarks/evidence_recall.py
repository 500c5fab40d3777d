"""The share of each question's evidence lines that reach the prompt whole.

python -m benchmarks.evidence_recall LOCOMO [REALTALK] [--embeddings] [--postgres URL]
"""

import argparse
import os
from statistics import fmean, median, stdev
from typing import Any

from timmy_contrib.llm.local import fetch_file

from .support import halves, recall_stage
from .support.recall_stage import ORDINARY_TALK

TOKENIZER_REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"  # the 1.7B model has the same one

Methods = dict[str, dict[str, Any]]


def _window(messages: int, recall_tokens: int) -> dict[str, Any]:
    return {
        "STRATEGY": "sliding_window",
        "RECENT_MESSAGES": messages,
        "RECALL_TOKENS": recall_tokens,
    }


def methods(options: argparse.Namespace) -> Methods:
    """Recall's rows show only the last two messages, so that recall alone counts."""
    rankings: Methods = {"Words": {}}
    if options.embeddings:
        rankings["With the small models"] = {"EMBEDDINGS": "local"}
    rows: Methods = {}
    if options.baselines:
        rows["Last 25 lines"] = _window(25, 0)
        rows["Truncation, 8,192 window"] = {"STRATEGY": "truncate", "RECALL_TOKENS": 0}
    for name, settings in rankings.items():
        for cut, cutoff in {"default cutoff": {}, "no cutoff": {"RECALL_CUTOFF": 0}}.items():
            rows[f"{name}; {cut}"] = _window(2, options.tokens) | settings | cutoff
    return rows


def main() -> None:
    options = _options()
    halves.load(options, options.half)  # a wrong path is told before any work
    if options.postgres:
        os.environ["TIMMY_TEST_POSTGRES"] = options.postgres
    endpoint = {"base_url": "http://127.0.0.1:9/v1", "model": "never-called"}
    job = {
        "game": {"ENDPOINTS": [endpoint | {"tokenizer": _tokenizer(options.tokenizer)}]},
        "paths": options,
        "talk": options.talk and _window(10, options.tokens),
        **{name: getattr(options, name) for name in ("half", "cast", "every")},
    }
    rows = methods(options)
    measured = recall_stage.measure(job | {"methods": rows})

    print(f"Half {options.half}, cast {options.cast}, tokenizer {options.tokenizer}.")
    for name, results in measured.items():
        print(f"\n{name}, {len(results[next(iter(rows))])} questions\n")
        print("| Method | Evidence, % | Tokens recalled | CPU, ms |")
        print("|---" * 4 + "|")
        for label in rows:
            _print_row(label, results[label])
        if options.talk:
            print(f"\nRecalled in ordinary talk: {fmean(results[ORDINARY_TALK]):.0f} tokens a line")


def _print_row(label: str, rows: list[dict[str, float]]) -> None:
    shares = [row["evidence"] for row in rows]
    cells = [
        label,
        f"{fmean(shares):.1f} ± {_margin(shares):.1f}",
        f"{fmean(row['tokens'] for row in rows):.0f}",
        f"{1000 * median(row['seconds'] for row in rows):.0f}",
    ]
    print("|", " | ".join(cells), "|")


def _margin(values: list[float]) -> float:
    """Of a 95% interval."""
    return 1.96 * stdev(values) / len(values) ** 0.5 if len(values) > 1 else 0


def _tokenizer(choice: str) -> str | None:
    if choice == "smollm2":
        return str(fetch_file(TOKENIZER_REPOSITORY, "tokenizer.json"))
    return None if choice == "estimate" else os.path.abspath(choice)


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    halves.add_paths(parser)
    parser.add_argument("--half", choices=[*halves.HALVES, "all"], default="all")
    parser.add_argument("--tokens", type=int, default=1000, help="RECALL_TOKENS")
    parser.add_argument("--embeddings", action="store_true", help='also with EMBEDDINGS="local"')
    parser.add_argument("--baselines", action="store_true", help="also with no recall")
    parser.add_argument("--talk", action="store_true", help="also what ordinary talk recalls")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="ask one question in N")
    parser.add_argument("--postgres", metavar="URL", help="a server to make a scratch database on")
    parser.add_argument(
        "--tokenizer", default="smollm2", help="smollm2, estimate, or a tokenizer.json"
    )
    parser.add_argument(
        "--cast",
        choices=["visitor", "player", "npc"],
        default="visitor",
        help="both speakers are players and a visitor asks, or the first of them asks; "
        "or the second is the NPC",
    )
    return parser.parse_args()


if __name__ == "__main__":
    main()
