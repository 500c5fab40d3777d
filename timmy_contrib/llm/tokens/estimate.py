"""Counting tokens with no tokenizer at hand."""

import re
import threading
from collections import OrderedDict
from functools import cache
from pathlib import Path

from ...text.text import Counter

CACHED_COUNTS = 10_000

_WORD = re.compile(r"( ?)([A-Za-z]+)")
_COMMON_PAIR = re.compile(
    "a[bcdglmnprsty]|c[ehk]|e[acdlmnrstw]|i[acdeglmnorstv]|l[deloy]|o[cdglmnoprstuw]|r[aeio]"
    "|s[est]|t[eh]|u[clmnrst]|[dhkmnv]e"
)
# Characters of several bytes that are one token all the same.
_TWO_BYTES_AS_ONE = re.compile("[абвгдеиклмнопрстуыьяé]")
_THREE_BYTES_AS_ONE = re.compile("[’“”–—…]")
_UNSPACED_TOKEN = re.compile(r"[\u3040-\u30ff\u4e00-\u9fff]{3}|\d{4}|[\U0001f300-\U0001faff]")


def estimate(text: str) -> int:
    """On the safe side: a token for each byte, less what tokenizers are known to merge."""
    tokens = len(text.encode("utf-8", "surrogatepass"))
    if not text.isascii():
        tokens -= len(_TWO_BYTES_AS_ONE.findall(text)) + 2 * len(_THREE_BYTES_AS_ONE.findall(text))
    common = _common_words()
    for space, word in _WORD.findall(text):
        if word in common and (space or word[0].isupper()):
            # Smaller vocabularies split the long ones.
            tokens -= len(space) + len(word) - (1 + len(word) // 9)
        elif word[0].lower() + word[1:] in common:
            tokens -= len(space) + len(word) - min(len(word), 2 + len(word) // 4)
        else:
            tokens -= len(_COMMON_PAIR.findall(word))
    return tokens


def at_least(text: str) -> int:
    """Fewer tokens than this, and the text cannot have been read whole by any model."""
    return len(text.split()) + len(_UNSPACED_TOKEN.findall(text))


def cached(count: Counter) -> Counter:
    """Remembers recent counts by the text's hash, so that no player's words stay in memory."""
    counts: OrderedDict[tuple[int, int], int] = OrderedDict()
    lock = threading.Lock()

    def cached_count(text: str) -> int:
        key = (hash(text), len(text))
        with lock:
            if key in counts:
                counts.move_to_end(key)
                return counts[key]
        tokens = count(text)
        with lock:
            counts[key] = tokens
            if len(counts) > CACHED_COUNTS:
                counts.popitem(last=False)
        return tokens

    return cached_count


@cache
def _common_words() -> frozenset[str]:
    lines = Path(__file__).with_name("common_words.txt").read_text(encoding="ascii").splitlines()
    return frozenset(word for line in lines if not line.startswith("#") for word in line.split())
