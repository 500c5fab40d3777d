"""Entries of lore as search reads them, and as a prompt shows them."""

from collections.abc import Sequence

from ..text.text import ELLIPSIS, Counter, clip
from .lines import speech
from .lore import LoreEntry
from .recall.matching import passages

SUBJECT_LEVELS = 2  # the innermost; those above are the same for a whole file
SHORTEST_CLIP_TOKENS = 20

Chosen = tuple[LoreEntry, Sequence[int]]  # with the positions of its passages that were found


def searched(entry: LoreEntry) -> list[str]:
    return [_under_subject(entry, passage) for passage in passages(entry.text)]


def write(chosen: Sequence[Chosen], *, max_tokens: int, count: Counter) -> str:
    """Each entry whole if it fits, or else the parts of it that were found."""
    rows: list[str] = []
    for entry, found in chosen:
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
    # A table's first row says what its columns are.
    wanted = {*(found or [0]), *([0] if "\n" in entry.text and len(parts[0]) < 100 else [])}
    return f" {ELLIPSIS} ".join(parts[position] for position in sorted(wanted))


def _in_one_row(text: str) -> str:
    *rows, last = text.splitlines()
    return " ".join([*(row if row.endswith(tuple(".:;!?")) else f"{row};" for row in rows), last])


def _under_subject(entry: LoreEntry, text: str) -> str:
    subject = " > ".join(entry.subject.split(" > ")[-SUBJECT_LEVELS:])
    return f"{subject}: {text.strip()}" if subject else text.strip()
