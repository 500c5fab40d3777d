"""Counting tokens: with a tokenizer, by asking the server, or by estimate."""

import math
import re
import threading
import time
from collections.abc import Callable, Sized
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path

from ..text.text import Counter
from .client import Client
from .endpoint import Endpoint
from .errors import Failure, Kind
from .local import read_tokenizer
from .providers import PROBE_SECONDS

ESTIMATE = "safe estimate"
CACHED_COUNTS = 10_000
DOWNLOAD_WAIT_SECONDS = 1.0
RETRY_SERVER_SECONDS = 30.0
# On one enormous run of letters or spaces, tiktoken is slow or overflows its stack.
CHARACTERS_AT_ONCE = 20_000

_WORD = re.compile(r"( ?)([A-Za-z]+)")
_COMMON_PAIR = re.compile(
    "a[bcdglmnprsty]|c[ehk]|e[acdlmnrstw]|i[acdeglmnorstv]|l[deloy]|o[cdglmnoprstuw]|r[aeio]"
    "|s[est]|t[eh]|u[clmnrst]|[dhkmnv]e"
)
# Characters of several bytes that are one token all the same.
_TWO_BYTES_AS_ONE = re.compile("[абвгдеиклмнопрстуыьяé]")
_THREE_BYTES_AS_ONE = re.compile("[’“”–—…]")
_UNSPACED_TOKEN = re.compile(r"[\u3040-\u30ff\u4e00-\u9fff]{3}|\d{4}|[\U0001f300-\U0001faff]")


def cached(count: Counter) -> Counter:
    """Remembers recent counts by the text's hash, so that no player's words stay in memory."""

    @lru_cache(CACHED_COUNTS)
    def place_for(_hash: int, _length: int) -> list[int]:
        return []

    def cached_count(text: str) -> int:
        if not (known := place_for(hash(text), len(text))):
            known.append(count(text))
        return known[0]

    return cached_count


@cached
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


@cached
def at_least(text: str) -> int:
    """A lower bound on the count of any tokenizer."""
    return len(text.split()) + len(_UNSPACED_TOKEN.findall(text))


@cache
def _common_words() -> frozenset[str]:
    lines = Path(__file__).with_name("common_words.txt").read_text(encoding="ascii").splitlines()
    return frozenset(word for line in lines if not line.startswith("#") for word in line.split())


def from_file(path: Path) -> Counter:
    """Raises ValueError with the reason."""
    try:
        tokenizer = read_tokenizer(path)
    except OSError as error:
        raise ValueError(f"it is neither a tiktoken name nor a file ({error.strerror})") from None
    except Exception:  # `tokenizers` raises no narrower class.
        raise ValueError("it is not a tokenizer.json") from None
    return _counter(lambda text: tokenizer.encode(text, add_special_tokens=False).ids)


def _counter(encode: Callable[[str], Sized]) -> Counter:
    def count(text: str) -> int:
        text, step = text.encode(errors="replace").decode(), CHARACTERS_AT_ONCE
        return sum(len(encode(text[at : at + step])) for at in range(0, len(text), step))

    return count


class TokenCounter:
    """Estimates until `choose` has found something exact, and whenever that fails."""

    def __init__(
        self, endpoint: Endpoint, client: Client, *, report: Callable[[str], None]
    ) -> None:
        self._endpoint = endpoint
        self._client = client
        self._report = report
        self._exact: Counter | None = None
        self._estimate_until = 0.0
        self._loading_begun = False
        self.method = ESTIMATE
        self.scale = 1.0  # of the estimate, for a tokenizer that has exceeded it

    def __call__(self, text: str) -> int:
        if text and self._exact and time.monotonic() >= self._estimate_until:
            try:
                return self._exact(text)
            except Failure:
                self._estimate_until = time.monotonic() + RETRY_SERVER_SECONDS
        if self.scale == 1:
            return estimate(text)
        return min(math.ceil(self.scale * estimate(text)), len(text.encode(errors="replace")))

    @property
    def is_exact(self) -> bool:
        return self._exact is not None and time.monotonic() >= self._estimate_until

    def choose(self, *, ask_server: bool) -> None:
        """Take the first that works: the setting, the server, tiktoken's for the model's name."""
        import tiktoken

        self._estimate_until = 0.0
        if (setting := self._endpoint.tokenizer) and not self._loading_begun:
            self._load(setting, is_encoding=setting in tiktoken.list_encoding_names())
        with suppress(Failure):
            if not self._exact and ask_server and self._ask_server("Can you count?") >= 3:
                self._use(self._ask_server, "the server's tokenizer")
        with suppress(KeyError):
            if not (self._exact or self._loading_begun):
                model = self._endpoint.model.removeprefix("openai/")
                self._load(tiktoken.encoding_name_for_model(model), is_encoding=True)

    def _use(self, count: Counter, method: str) -> None:
        self._exact, self.method = cached(count), method

    def _ask_server(self, text: str) -> int:
        endpoint = self._endpoint
        # llama.cpp reads "content"; vLLM reads the rest.
        body = {
            "content": text,
            "prompt": text,
            "model": endpoint.model,
            "add_special_tokens": False,
        }
        answer = self._client.request(f"{endpoint.root_url}/tokenize", body, PROBE_SECONDS)
        if not isinstance(answer, dict) or not isinstance(answer.get("tokens"), list):
            raise Failure(Kind.BAD_ANSWER, "the server does not count tokens")
        return len(answer["tokens"])

    def _load(self, tokenizer: str, *, is_encoding: bool) -> None:
        self._loading_begun = True
        if is_encoding:  # tiktoken downloads it with no time limit.
            download = threading.Thread(target=self._download, args=(tokenizer,), daemon=True)
            download.start()
            download.join(DOWNLOAD_WAIT_SECONDS)
            return
        try:
            self._use(from_file(Path(tokenizer).expanduser()), "tokenizer.json")
        except ValueError as error:
            self._report(f"cannot use its tokenizer setting: {error}.")

    def _download(self, encoding: str) -> None:
        import tiktoken

        try:
            encode = tiktoken.get_encoding(encoding).encode_ordinary
            self._use(_counter(encode), f"tiktoken {encoding}")
        except Exception as error:  # Whatever tiktoken's HTTP client or its cache raises.
            self._report(
                f"could not fetch tiktoken's {encoding} ({type(error).__name__}), "
                "so tokens are counted another way until the next reload."
            )
