"""An entry of lore as plain data, as search reads it, and as a prompt shows it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..text.text import ELLIPSIS, Counter, clip
from .lines import speech
from .recall.matching import passages

MAX_ENTRY_CHARACTERS = 8000
MAX_SUBJECT_CHARACTERS = 255
MAX_LOCK_CHARACTERS = 255
MAX_KEYWORDS = 100
MAX_KEYWORD_CHARACTERS = 100
MAX_BOOK_CHARACTERS = 80  # in its name
MAX_ENTRIES = 20_000  # from one source


@dataclass(frozen=True, kw_only=True)
class LoreEntry:
    """One thing that an NPC knows. A table or list is one entry, with a row on each line."""

    text: str
    subject: str = ""  # what it is about, widest first: "People > Hilda Marsh"
    keywords: tuple[str, ...] = ()  # words or phrases that bring it up
    pinned: bool = False  # in every prompt, whatever is said
    lock: str = ""  # Evennia lock functions that the speaker must pass: "perm(Builder)"
    aloud: bool = False  # a locked entry may be used in a reply that others hear

    def check(self) -> None:
        """Raises `ValueError` if it is empty or past a limit."""
        if not self.text.strip():
            raise ValueError("An entry of lore cannot be empty.")
        longest_keyword = max(map(len, self.keywords), default=0)
        for what, size, most in (
            ("characters", len(self.text), MAX_ENTRY_CHARACTERS),
            ("characters in its subject", len(self.subject), MAX_SUBJECT_CHARACTERS),
            ("characters in its lock", len(self.lock), MAX_LOCK_CHARACTERS),
            ("keywords", len(self.keywords), MAX_KEYWORDS),
            ("characters in a keyword", longest_keyword, MAX_KEYWORD_CHARACTERS),
        ):
            if size > most:
                raise ValueError(f"An entry of lore has at most {most} {what}, not {size}.")


SUBJECT_LEVELS = 2  # the innermost; those above are the same for a whole file
SHORTEST_CLIP_TOKENS = 20

SHORT_ENTRY_CHARACTERS = 600


@dataclass(frozen=True)
class LoreHit:
    entry: LoreEntry
    found: tuple[int, ...] = ()  # the positions of its passages, the best first
    score: float = 0.0
    by_keyword: bool = False


def shortened(hit: LoreHit) -> LoreHit:
    """A long entry, cut down to what was found in it."""
    if len(hit.entry.text) <= SHORT_ENTRY_CHARACTERS:
        return hit
    return replace(hit, entry=replace(hit.entry, text=_excerpt(hit.entry, hit.found[:2])), found=())


def heading(entry: LoreEntry) -> str:
    subject = " > ".join(entry.subject.split(" > ")[-SUBJECT_LEVELS:])
    return subject and f"{subject}:"


def searched(entry: LoreEntry) -> list[str]:
    return [_under_subject(entry, passage) for passage in passages(entry.text)]


def write(chosen: Sequence[LoreHit], *, max_tokens: int, count: Counter) -> str:
    """Each entry whole if it fits, or else the parts of it that were found."""
    rows: list[str] = []
    for entry, found in ((hit.entry, hit.found) for hit in chosen):
        room = max_tokens - count("\n".join([*rows, ""]))
        versions = (entry.text, *(_excerpt(entry, found[:most]) for most in (4, 2, 1)))
        texts = [speech(_under_subject(entry, _in_one_row(text))) for text in versions]
        if text := next((text for text in dict.fromkeys(texts) if count(text) <= room), ""):
            rows.append(text)
        elif not rows and room >= SHORTEST_CLIP_TOKENS:
            rows.append(clip(texts[-1], max_tokens=room, count=count))
    return "\n".join(rows)


def _excerpt(entry: LoreEntry, found: Sequence[int]) -> str:
    parts = passages(entry.text)
    # The passages were found before names were filled in, which can make them fewer.
    found = [min(position, len(parts) - 1) for position in found]
    # A table's first row says what its columns are.
    wanted = {*(found or [0]), *([0] if "\n" in entry.text and len(parts[0]) < 100 else [])}
    return f" {ELLIPSIS} ".join(parts[position] for position in sorted(wanted) if parts)


def _in_one_row(text: str) -> str:
    *rows, last = text.splitlines()
    return " ".join([*(row if row.endswith(tuple(".:;!?")) else f"{row};" for row in rows), last])


def _under_subject(entry: LoreEntry, text: str) -> str:
    return f"{heading(entry)} {text.strip()}".lstrip()
