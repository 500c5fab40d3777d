"""The result of `search_memory`. It is archived as line numbers, and read afresh for each prompt.

A copy of the lines would sit in the asker's exchange, where erasing their speaker does not reach.
"""

import re
from collections.abc import Sequence

from ..agent.lines import Line, Role
from ..models import ArchivedLine

TOOL = "search_memory"
NOTHING = "Nothing found."
_FOUND = "Found lines "
_REFERENCE = re.compile(r"(whispered )?([0-9]{1,9})")


def refer_to(lines: Sequence[Line], *, whispers: int | None) -> str:
    """Numbers and not ids, since those survive an export. `whispers` is a conversation's id."""
    names = (f"{'whispered ' * (line.conversation == whispers)}{line.number}" for line in lines)
    return f"{_FOUND}{', '.join(names)}." if lines else NOTHING


def is_reference(line: Line) -> bool:
    return line.role is Role.TOOL and line.tool == TOOL and line.text.startswith(_FOUND)


def read(
    results: Sequence[Line], *, spoken: int | None, whispers: int | None
) -> dict[int, list[Line]]:
    """For each result's id, those of its lines that are still there."""
    wanted = {
        result.id: [
            (whispers if whispered else spoken, int(number))
            for whispered, number in _REFERENCE.findall(result.text[:1000])
        ]
        for result in results
    }
    numbers = {number for places in wanted.values() for _, number in places}
    rows = ArchivedLine.objects.filter(conversation__in=[spoken or 0, whispers or 0])
    found = rows.shown().filter(number__in=numbers).plain()
    left = {(line.conversation, line.number): line for line in found}
    return {pk: [left[at] for at in places if at in left] for pk, places in wanted.items()}
