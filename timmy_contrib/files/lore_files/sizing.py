"""Making what a file says fit the limits of an entry, without losing a word of its text."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from ...agent.lore import MAX_ENTRY_CHARACTERS, MAX_SUBJECT_CHARACTERS, LoreEntry
from ...text.text import ELLIPSIS

_BETWEEN = " > "
_BREAKS = ("\n", ". ", "。", " ")  # the best first


def subject_of(names: Iterable[str]) -> str:
    """Each name once. If they are too long together, the widest go."""
    # "LORE" is the name and the heading of the file that `export-files` writes.
    once = {name.casefold(): name for name in names if name.casefold() not in ("", "lore")}
    kept = list(once.values())
    while len(kept) > 1 and len(_BETWEEN.join(kept)) > MAX_SUBJECT_CHARACTERS:
        del kept[0]
    subject = _BETWEEN.join(kept)
    if len(subject) > MAX_SUBJECT_CHARACTERS:
        return subject[: MAX_SUBJECT_CHARACTERS - 1] + ELLIPSIS
    return subject


def fitted(entry: LoreEntry) -> Iterator[LoreEntry]:
    """The entry, or several if it is too long for one. Raises `ValueError`."""
    text, start = entry.text, 0
    while start < len(text):
        end = start + MAX_ENTRY_CHARACTERS
        if end < len(text):
            places = ((text.rfind(mark, (start + end) // 2, end), mark) for mark in _BREAKS)
            end = next((at + len(mark) for at, mark in places if at >= 0), end)
        if words := text[start:end].strip():
            piece = replace(entry, text=words)
            piece.check()
            yield piece
        start = end
