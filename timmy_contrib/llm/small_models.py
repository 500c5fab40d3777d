"""Three small English models, to embed a text, rank passages, and mark an answer in one."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from ..agent.chat import SmallModelError

if TYPE_CHECKING:
    from .local.encoder import Encoder

EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
EXTRACTOR = "deepset/tinyroberta-squad2"
TEXT_TOKENS = 255
QUESTION_TOKENS = 48
LEAD_TOKENS = 80
PASSAGE_TOKENS = 200
ANSWER_TOKENS = 20

_loading = threading.Lock()
_encoders: dict[str, "Encoder"] = {}


@contextmanager
def running(repository: str) -> Iterator["Encoder"]:
    """May download the model. Whatever goes wrong within is a `SmallModelError`."""
    try:
        with _loading:
            if repository not in _encoders:
                from .local.encoder import Encoder

                _encoders[repository] = Encoder(repository)
        yield _encoders[repository]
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


def mark(question: str, lead: str, text: str) -> tuple[str, float]:
    """The words of `text` that answer best, and their log odds against there being no answer."""
    with running(EXTRACTOR) as model:
        import numpy as np

        *asked, closing = model.ids(question, QUESTION_TOKENS)
        before = [*asked, closing, closing, *model.ids(lead, LEAD_TOKENS)[1:-1]]
        own = model.ids(f" {text}", PASSAGE_TOKENS)[1:]
        logits = model.head("qa_outputs", model.states(before, own))
        starts, ends = logits[len(before) : -1].T
        lengths = np.arange(len(ends)) - np.arange(len(starts))[:, None]
        spans = np.where(
            (lengths >= 0) & (lengths < ANSWER_TOKENS), starts[:, None] + ends, -np.inf
        )
        first, last = divmod(int(spans.argmax()), len(ends))
        words = model.tokenizer.decode(own[first : last + 1])
        return words.strip(), float(spans[first, last] - logits[0].sum())
