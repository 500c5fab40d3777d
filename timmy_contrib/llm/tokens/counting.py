"""The best count to be had for one endpoint."""

import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from ...text.text import Counter
from .. import probe
from ..client import Client
from ..endpoint import Endpoint
from ..failures import Failure
from .estimate import cached, estimate

ESTIMATE = "safe estimate"
BY_SERVER = "the server's tokenizer"
DOWNLOAD_WAIT_SECONDS = 1.0
RETRY_SERVER_SECONDS = 30.0

_estimate = cached(estimate)


class TokenCounter:
    """Estimates until `choose` has found something exact, and whenever that fails."""

    def __init__(
        self, endpoint: Endpoint, client: Client, *, report: Callable[[str], None]
    ) -> None:
        self._endpoint = endpoint
        self._ask_server = partial(probe.tokenize, endpoint, client)
        self._report = report
        self._exact: Counter | None = None
        self._estimate_until = 0.0
        self._loading_begun = False
        self.method = ESTIMATE

    def __call__(self, text: str) -> int:
        if text and self._exact and time.monotonic() >= self._estimate_until:
            try:
                return self._exact(text)
            except Failure:
                self._estimate_until = time.monotonic() + RETRY_SERVER_SECONDS
        return _estimate(text)

    def choose(self, *, server_is_up: bool) -> None:
        self._estimate_until = 0.0
        if self._endpoint.tokenizer and not self._loading_begun:
            self._load(self._endpoint.tokenizer)
        if not self._exact and server_is_up and self._server_counts():
            self._use(self._ask_server, BY_SERVER)
        if not self._exact and not self._loading_begun:
            from .tokenizer_files import encoding_of

            if encoding := encoding_of(self._endpoint.model):
                self._load(encoding)

    def _use(self, count: Counter, method: str) -> None:
        self._exact, self.method = cached(count), method

    def _server_counts(self) -> bool:
        try:
            return self._ask_server("Can you count?") >= 3
        except Failure:
            return False

    def _load(self, tokenizer: str) -> None:
        from .tokenizer_files import from_file, is_encoding

        self._loading_begun = True
        if is_encoding(tokenizer):
            download = threading.Thread(target=self._download, args=(tokenizer,), daemon=True)
            download.start()
            download.join(DOWNLOAD_WAIT_SECONDS)
            return
        try:
            self._use(from_file(Path(tokenizer).expanduser()), "tokenizer.json")
        except ValueError as error:
            self._report(f"cannot use its tokenizer setting: {error}.")

    def _download(self, encoding: str) -> None:
        from .tokenizer_files import from_encoding

        try:
            self._use(from_encoding(encoding), f"tiktoken {encoding}")
        except Exception as error:  # Whatever tiktoken's HTTP client or its cache raises.
            self._report(
                f"could not fetch tiktoken's {encoding} ({type(error).__name__}), "
                "so tokens are counted another way until the next reload."
            )
