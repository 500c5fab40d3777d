"""Three small English models: to embed a text, to rank passages, and to read them."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from ..agent.chat import SmallModelError
from ..text.caching import text_cache
from .local import converted_folder

EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
ANSWERER = "google/flan-t5-large"
TEXT_TOKENS = 255
QUESTION_TOKENS = 48
PASSAGE_TOKENS = 200
ANSWER_TOKENS = 24
QUESTION_CHARS, PASSAGE_CHARS, READ_CHARS = 240, 700, 1600  # It was trained on 512 tokens.

# The answerer was trained on tasks in these forms.
_NO_ANSWER = "unanswerable"
_READ = (
    'Read this and answer the question. If the question is unanswerable, say "unanswerable".'
    "\n\n{}\n\n{}"
)
_CHECK = (
    'Does the sentence "{}" provide a valid answer to the question "{}"?\n\nOPTIONS:\n- yes\n- no'
)
_FOLLOWS = '{}\n\nFrom that, is it true that "{}"?\n\nOPTIONS:\n- yes\n- no'

_loading = {repository: threading.Lock() for repository in (EMBEDDER, RERANKER, ANSWERER)}
_models: dict[str, Any] = {}


def load() -> None:
    """May download them."""
    for repository in _loading:
        with running(repository):
            pass


def are_being_fetched() -> bool:
    return any(lock.locked() and not converted_folder(x).exists() for x, lock in _loading.items())


@contextmanager
def running(repository: str) -> Iterator[Any]:
    """May download the model. Whatever goes wrong within is a `SmallModelError`."""
    try:
        with _loading[repository]:
            if repository not in _models:
                from .local.encoder import Encoder
                from .local.t5 import T5

                _models[repository] = (T5 if repository == ANSWERER else Encoder)(repository)
        yield _models[repository]
    except ImportError as error:
        raise SmallModelError(f'{error.name} is missing: install the extra "semantic"') from error
    except Exception as error:  # CTranslate2, tokenizers and the hub share no narrower class
        raise SmallModelError(f"{repository} did not run ({type(error).__name__})") from error


def vector(text: str) -> list[float]:
    with running(EMBEDDER) as model:
        return list(model.states(model.ids(text, TEXT_TOKENS)).mean(axis=0).tolist())


def relevance(question: str, passages: Sequence[str]) -> list[float]:
    """Log odds, from about -11 to 11."""
    with running(RERANKER) as model:
        import numpy as np

        asked = model.ids(question, QUESTION_TOKENS)
        firsts = (model.states(asked, model.ids(text, PASSAGE_TOKENS)[1:])[0] for text in passages)
        pooled = (np.tanh(model.head("pooler.dense", state)) for state in firsts)
        return [float(model.head("classifier", state)[0]) for state in pooled]


def answer(question: str, passages: Sequence[str]) -> str:
    """In a few words, from as many of the passages as it can read. Empty if they do not say."""
    with running(ANSWERER) as model:
        prompt = _READ.format(_joined(passages), question[-QUESTION_CHARS:])
        written = str(model.write(prompt, ANSWER_TOKENS)).strip(" .,")
    return "" if written == _NO_ANSWER else written


def odds_of_answering(question: str, passage: str) -> float:
    """Log odds that it answers this question, and not only one like it."""
    return _odds_of_yes(_CHECK.format(passage[:PASSAGE_CHARS], question[-QUESTION_CHARS:]))


def odds_of_following(statement: str, passages: Sequence[str]) -> float:
    """Log odds that they bear it out."""
    return _odds_of_yes(_FOLLOWS.format(_joined(passages), statement[:PASSAGE_CHARS]))


def _joined(passages: Sequence[str]) -> str:
    return "\n".join(text[:PASSAGE_CHARS] for text in passages)[:READ_CHARS]


@text_cache(maxsize=64)  # A streamed reply's first sentence is asked about at each token.
def _odds_of_yes(prompt: str) -> float:
    with running(ANSWERER) as model:
        yes, no = model.logits(prompt, ("yes", "no"))
    return float(yes - no)
