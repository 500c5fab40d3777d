"""The endpoint of a long-term memory benchmark: it adds up costs, and lets a run resume."""

import argparse
import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from timmy_contrib.agent.chat import Completion, Message
from timmy_contrib.llm import Chain, Endpoint


class RecordingChain(Chain):
    def __init__(self, endpoint: Endpoint, answers: Path | None) -> None:
        super().__init__([endpoint], background=True)
        self.model_name, self.answers = endpoint.model, answers
        self.calls: list[Completion] = []
        self.saved = json.loads(answers.read_text()) if answers and answers.exists() else {}

    def complete(self, messages: Sequence[Message], **options: Any) -> Completion:
        key = hashlib.sha256(json.dumps([self.model_name, messages, options]).encode()).hexdigest()
        if key not in self.saved:
            self.saved[key] = asdict(super().complete(messages, **options))
            if self.answers:
                self.answers.write_text(json.dumps(self.saved))
        self.calls.append(Completion(**self.saved[key]))
        return self.calls[-1]

    def costs(self) -> str:
        sent = sum(call.prompt_tokens for call in self.calls)
        fresh = sum(call.fresh_tokens or call.prompt_tokens for call in self.calls)
        generated = sum(call.generated_tokens for call in self.calls)
        return (
            f"{len(self.calls)} model calls: {sent} prompt tokens ({fresh} fresh), "
            f"{generated} generated, {sum(call.seconds for call in self.calls):.0f} s"
        )


def add_model_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--base-url", required=True, help="an OpenAI-compatible endpoint")
    parser.add_argument("--model", default="smollm2")
    parser.add_argument("--api-key-env", help="the environment variable that holds the key")
    parser.add_argument("--answers", type=Path, help="keep answers in this file, so as to resume")


def model_from(arguments: argparse.Namespace) -> RecordingChain:
    given = {"base_url": arguments.base_url, "model": arguments.model}
    if arguments.api_key_env:
        given["api_key_env"] = arguments.api_key_env
    return RecordingChain(Endpoint.from_settings(given), arguments.answers)
