"""All that the Server process keeps between turns. None of it has to outlast a reload."""

import threading
from collections import deque
from typing import Any


class Runtime:
    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        # Hearing
        self.partners: dict[int, Any] = {}  # by character: the NPC that they last talked with
        self.addressed: dict[int, Any] = {}  # by character, while their `talk` runs
        self.last_heard: dict[int, tuple[Any, int]] = {}  # by memory: NPC, and line's hash
        self.heard_at: dict[tuple[str, int], deque[float]] = {}  # for the limits a minute
        self.quiet_until: dict[tuple[int, int], float] = {}  # by NPC and speaker
        self.moved: dict[tuple[Any, ...], list[Any]] = {}  # the things that one command moves
        self.companions: dict[int, dict[int, int]] = {}  # by character and NPC: their last room
        self.offers: dict[tuple[int, int], Any] = {}  # by conversation and speaker
        self.queues: dict[int, deque[Any]] = {}  # by NPC: its turns
        self.on_answer: Any = None  # during a rehearsal: told of each prompt and its answer

        # Background work
        self.script: Any = None
        self.reading_ahead: dict[int, Any] = {}  # by NPC: whom to read for next
        self.being_read: dict[int, Any] = {}  # by NPC: for whom, and how to cut that short
        self.preparing = threading.Lock()  # held while a server reads the questions' examples
        self.upkeep_running: set[int] = set()  # conversations
        self.upkeep_deferred: dict[int, int] = {}  # by conversation: for how many ticks
        self.retries: dict[int, dict[str, Any]] = {}  # by conversation and chore
        self.reread: dict[int, set[int]] = {}  # by conversation: skipped lines that were retried
        self.jobs: dict[Any, bool] = {}  # running; True if asked for again meanwhile
        self.reported: dict[tuple[int, int], float] = {}  # by hash, as one can quote a player

        # Search
        self.lore_indexes: dict[Any, Any] = {}  # by owner, the one used longest ago first
        self.embedding_services: dict[str, Any] = {}
        self.small_models_retry_at = 0.0


runtime = Runtime()
