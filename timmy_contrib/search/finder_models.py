"""The small models that the finder uses, where they are on. They are slow: call it on a worker."""

import time

from evennia.utils import logger

from .. import conf
from ..agent.chat import SmallModels
from ..engine.runtime import runtime
from ..engine.threads import reactor, start_job
from ..llm import small_models

RETRY_SECONDS = 60


def are_on() -> bool:
    return bool(conf.get("EMBEDDINGS") == "local" or conf.get("RERANKER"))


def current_models() -> SmallModels | None:
    """None when they are off or being downloaded, and for a while after they failed to load."""
    if not are_on() or time.monotonic() < runtime.small_models_retry_at:
        return None
    if runtime.small_models_retry_at and reactor.running:
        # It may be a download that failed, and no reply is to wait for the next one.
        runtime.small_models_retry_at = time.monotonic() + RETRY_SECONDS
        start_job(_loaded)
        return None
    return _loaded()


def _loaded() -> SmallModels | None:
    try:
        if small_models.are_being_fetched():
            return None
        small_models.load()
        runtime.small_models_retry_at = 0.0
        return small_models
    except small_models.SmallModelError as error:
        if not runtime.small_models_retry_at:
            logger.log_warn(f"Timmy's chat model finds answers until the small ones run: {error}")
        runtime.small_models_retry_at = time.monotonic() + RETRY_SECONDS
        return None
