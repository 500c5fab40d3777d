"""From the signs of each line to its chance of holding the answer."""

import json
import math
from collections.abc import Mapping
from pathlib import Path

from .bursts import Burst
from .features import Features

# Written by benchmarks/fit_ranking.py: what each sign is worth in log odds, by "words" alone and
# with "meaning".
WEIGHTS_FILE = Path(__file__).with_name("weights.json")
WEIGHTS: dict[str, dict[str, float]] = json.loads(WEIGHTS_FILE.read_bytes())


def chances(features: Mapping[Burst, Features], weights: Mapping[str, float]) -> dict[Burst, float]:
    """They add up to 1."""
    odds = {
        burst: sum(value * weights[name] for name, value in signs.items())
        for burst, signs in features.items()
    }
    best = max(odds.values(), default=0.0)
    shares = {burst: math.exp(max(value - best, -50)) for burst, value in odds.items()}
    whole = sum(shares.values())
    return {burst: share / whole for burst, share in shares.items()}
