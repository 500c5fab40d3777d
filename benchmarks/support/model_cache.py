"""A loopback proxy that keeps a model server's answers on disk, keyed by the exact request.

with ModelCache("http://127.0.0.1:8080/v1", STATE) as cache:
    settings.TIMMY = {"ENDPOINTS": [cache.endpoint(model="granite")]}

A cached answer keeps its `timings`, but comes at once: do not measure wall time through this.
"""

import hashlib
import json
import sqlite3
import urllib.error
import urllib.request
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tests.support.model_server import Reply, ScriptedServer

STATE = Path(".cache/benchmarks")
TIMEOUT_SECONDS = 600
STREAMING = ("stream", "stream_options", "return_progress")


@dataclass(frozen=True)
class Call:
    request: dict[str, Any]
    answer: dict[str, Any]

    @property
    def window_needed(self) -> int:
        """The prompt as the server counted it, and all that it was allowed to generate."""
        cap = self.request.get("max_tokens") or self.request.get("max_completion_tokens") or 0
        return int(self.answer["usage"]["prompt_tokens"] + cap)


class ModelCache(ScriptedServer):
    """`calls` holds every completion served, and `failures` every one that was not."""

    def __init__(self, base_url: str, directory: Path) -> None:
        super().__init__()
        self.upstream = base_url.rstrip("/").removesuffix("/v1")
        self.path = directory.resolve() / "model.sqlite3"
        self.calls: list[Call] = []
        self.failures: list[str] = []
        directory.mkdir(parents=True, exist_ok=True)
        self._query("CREATE TABLE IF NOT EXISTS answers (key TEXT PRIMARY KEY, answer TEXT)")

    def answer(self, path: str, request: dict[str, Any], headers: dict[str, str]) -> Reply:
        if not path.endswith("/completions"):
            return self.forward(path, request, headers)
        if request.get("max_tokens") == 1 and "grammar" not in request:
            return Reply(body={})  # Warming the server's cache changes no answer.
        request = {name: value for name, value in request.items() if name not in STREAMING}
        key = hashlib.sha256(json.dumps([path, request], sort_keys=True).encode()).hexdigest()
        if stored := self._query("SELECT answer FROM answers WHERE key = ?", key):
            reply = Reply(body=json.loads(stored[0]))
        else:
            # One seed for all would give every answer the same luck with its first word.
            own_seed = {"seed": int(key[:7], 16)} if "seed" in request else {}
            reply = self.forward(path, request | own_seed, headers)
        if reply.status != 200 or "usage" not in reply.body:  # type: ignore[operator]
            self.failures.append(f"{reply.status}: {reply.body!r}")
            return reply
        if not stored:
            self._query("INSERT OR REPLACE INTO answers VALUES (?, ?)", key, json.dumps(reply.body))
        self.calls.append(Call(request, reply.body))  # type: ignore[arg-type]
        return reply

    def forward(self, path: str, request: dict[str, Any], headers: dict[str, str]) -> Reply:
        passed_on = {name: headers[name] for name in ("authorization",) if name in headers}
        outgoing = urllib.request.Request(
            self.upstream + path,
            data=json.dumps(request).encode() if request else None,
            headers={"Content-Type": "application/json", **passed_on},
        )
        try:
            with urllib.request.urlopen(outgoing, timeout=TIMEOUT_SECONDS) as response:
                return Reply(body=json.load(response))
        except urllib.error.HTTPError as error:
            return Reply(status=error.code, body=error.read())
        except (OSError, ValueError) as error:
            return Reply(status=502, body={"error": {"message": str(error)}})

    def _query(self, sql: str, *values: str) -> Any:
        with closing(sqlite3.connect(self.path, timeout=30)) as database, database:
            return database.execute(sql, values).fetchone()
