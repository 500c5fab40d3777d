"""A small cross-encoder, which reads a question together with a passage that may answer it."""

import threading
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from .local import fetch_file, read_tokenizer

REPOSITORY = "cross-encoder/ms-marco-MiniLM-L6-v2"
MAX_QUESTION_TOKENS = 48
MAX_PASSAGE_TOKENS = 128
CHARS_PER_TOKEN = 10  # more than any real text has
BATCH_PASSAGES = 8


class RerankerError(Exception):
    """The text is for staff."""


class Reranker:
    def __init__(self) -> None:
        self._loading = threading.Lock()

    def relevance(self, question: str, passages: Sequence[str]) -> list[float]:
        """Log odds, from about -11 to 11. May download the model. Raises `RerankerError`."""
        try:
            with self._loading:
                tokenizer, bert = self._model
            asked = _ids(tokenizer, question, MAX_QUESTION_TOKENS)
            pairs = [(asked, _ids(tokenizer, text, MAX_PASSAGE_TOKENS)[1:]) for text in passages]
            starts = range(0, len(pairs), BATCH_PASSAGES)
            return [
                logit for at in starts for logit in bert.logits(pairs[at : at + BATCH_PASSAGES])
            ]
        except ImportError as error:
            raise RerankerError(f'{error.name} is missing: install the extra "semantic"') from error
        except Exception as error:  # NumPy, tokenizers and the hub share no narrower class
            raise RerankerError(f"{REPOSITORY} did not run ({type(error).__name__})") from error

    @cached_property
    def _model(self) -> tuple[Any, Any]:
        from .bert import Bert

        names = ("tokenizer.json", "config.json", "model.safetensors")
        tokenizer, config, weights = (fetch_file(REPOSITORY, name) for name in names)
        return read_tokenizer(tokenizer), Bert(config=config, weights=weights)


def _ids(tokenizer: Any, text: str, most: int) -> list[int]:
    """The start of the text, between the marks that open and close a segment."""
    start = text[: most * CHARS_PER_TOKEN].encode(errors="replace").decode()
    *ids, closing = tokenizer.encode(start).ids
    return [*ids[:most], closing]
