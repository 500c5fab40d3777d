"""Reading an edit of a summary or of working memory: what it adds, removes and rewords."""

import re
from collections.abc import Container, Iterator, Mapping, Sequence
from typing import TypeVar

from ..text.terms import UNSPACED
from ..text.text import one_line, printable
from .notes import GOAL
from .summary.sections import FILES, SECTIONS, SummaryEntry

Key = TypeVar("Key")

MAX_EDITED_ENTRIES = 200
MAX_EDITED_CHARS = 1000
MAX_KIND_CHARS = 255
REWORDED_SHARE = 0.5  # of their words that two texts have in common, if one rewords the other

_LONGEST_RUN = 5  # of sentences in one entry, as "Mr. Pike met Mr. Dunn." seems to be
_BULLET = re.compile(r"\s*(?:[-*•]|\d{1,2}[.)]) +")
_HEADING = re.compile(rf"({'|'.join(SECTIONS)}):(?: +|$)")
# A quotation is never split, so that none of a player's words can pass for staff's alone.
_QUOTATION_OR_END = re.compile(r'(?P<quotation>"[^"]*")|[.!?](?=\s)|[。！？]')
_WORD = re.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+")


def sentences_in(summary: str, *, known: Container[str] = ()) -> list[SummaryEntry]:
    """Every sentence once, with its place, so that `sections.write` gives the text back.

    A `known` text stays whole. Under a heading, so does the rest of a row.
    """
    found: dict[str, SummaryEntry] = {}
    section = lead = ""
    for row in printable(summary).splitlines():
        lead += "\n"
        if bullet := _BULLET.match(row):
            lead, row = lead + bullet[0], row[bullet.end() :]
        elif heading := _HEADING.match(row):
            section, row = heading[1], row[heading.end() :]
        else:
            section = ""
        parts = list(_split(row, is_list=section == FILES))
        for text in _joined(parts, known, whole=section not in ("", FILES)):
            found.setdefault(text, SummaryEntry(section, text, lead="" if section else lead))
            lead = "" if text[-1] in "。！？" else " "
        lead = lead.strip(" ") if not section else ""
    return list(found.values())


def _split(row: str, *, is_list: bool) -> Iterator[str]:
    row, ends = " ".join(row.split()), [0]
    for found in _QUOTATION_OR_END.finditer(row):
        # `Ana: "Hello"` is whole without a full stop.
        if not found["quotation"] or row.endswith(": ", 0, found.start()):
            ends.append(found.end())
    for start, end in zip(ends, [*ends[1:], None], strict=True):
        parts = row[start:end].split(", ") if is_list else [row[start:end]]
        yield from filter(None, map(str.strip, parts))


def _joined(parts: list[str], known: Container[str], *, whole: bool) -> Iterator[str]:
    at, unknown = 0, list[str]()
    while at < len(parts):
        sizes = range(min(_LONGEST_RUN, len(parts) - at), 0, -1)
        size = next((n for n in sizes if " ".join(parts[at : at + n]) in known), 0)
        if size or not whole:
            yield from filter(None, (" ".join(unknown), " ".join(parts[at : at + (size or 1)])))
            unknown = []
        else:
            unknown.append(parts[at])
        at += size or 1
    yield from filter(None, [" ".join(unknown)])


def rewordings(removed: Sequence[str], added: Sequence[str]) -> dict[str, list[str]]:
    """For each added text, the removed ones that it rewords. An edit may split or join them."""
    old = {text: _words(text) for text in removed[:MAX_EDITED_ENTRIES]}
    new = {text: _words(text) for text in added}
    found: dict[str, list[str]] = {}
    taken = set()
    for text, before in alike(new, old, at_least=REWORDED_SHARE):
        if text not in found or before not in taken:
            found.setdefault(text, []).append(before)
            taken.add(before)
    return found


def alike(
    new: Mapping[Key, set[str]], old: Mapping[Key, set[str]], *, at_least: float
) -> list[tuple[Key, Key]]:
    """Each new and old text that have this share of their words in common, the most alike first."""
    shares = {
        (key, before): share
        for key, words in new.items()
        for before, others in old.items()
        if (share := 2 * len(words & others) / (len(words) + len(others) or 1)) >= at_least
    }
    return sorted(shares, key=shares.__getitem__, reverse=True)


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.casefold()))


def checked_notes(data: object) -> dict[str, list[str]]:
    """A value of `db.working_memory` as texts by kind. Raises `ValueError`."""
    if not isinstance(data, Mapping):
        raise ValueError(f"Working memory must be a dict, not {type(data).__name__}.")
    goal = "" if data.get(GOAL) is None else data[GOAL]
    if not isinstance(goal, str):
        raise ValueError(f"'goal' must be text, not {type(goal).__name__}.")
    return {kind: checked_texts(kind, texts) for kind, texts in {**data, GOAL: [goal]}.items()}


def checked_texts(kind: object, texts: object) -> list[str]:
    """Raises `ValueError`."""
    if not isinstance(kind, str) or not kind or kind != one_line(kind)[:MAX_KIND_CHARS]:
        raise ValueError(f"The name of a kind must be one short line of text, not {kind!r}.")
    if isinstance(texts, str | bytes) or not isinstance(texts, Sequence):
        raise ValueError(f"{kind!r} must be a list of texts, not {type(texts).__name__}.")
    if len(texts) > MAX_EDITED_ENTRIES:
        raise ValueError(f"{kind!r} has more than {MAX_EDITED_ENTRIES} entries.")
    for text in texts:
        if not isinstance(text, str):
            raise ValueError(f"Each entry of {kind!r} must be text, not {type(text).__name__}.")
        if len(text) > MAX_EDITED_CHARS:
            raise ValueError(f"An entry of {kind!r} is over {MAX_EDITED_CHARS} characters.")
    kept = list(dict.fromkeys(filter(None, map(one_line, texts))))
    if kind == GOAL and len(kept) > 1:
        raise ValueError("There can be only one goal, on one line.")
    return kept
