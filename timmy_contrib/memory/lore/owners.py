"""Whose lore it is: one NPC's, or a book's. A book is only a name that entries share."""

from typing import Any

from django.db.models import QuerySet

from ...agent.lore import MAX_BOOK_CHARACTERS
from ...engine.objects import as_name, names_in
from ...models import Lore, Memory

MAX_BOOKS = 20  # that one NPC reads

Owner = Memory | str


def book_name(name: str) -> str:
    """As it is stored. Raises `ValueError`."""
    name = as_name(name)
    if not name or len(name) > MAX_BOOK_CHARACTERS or names_in(name) != [name]:
        raise ValueError(
            f"A book's name has 1 to {MAX_BOOK_CHARACTERS} characters and no comma, "
            "and stands in no quotes or brackets."
        )
    return name


def books_of(npc: Any) -> list[str]:
    return names_in(npc.db.lore_books)[:MAX_BOOKS] if npc else []


def columns_of(owner: Owner) -> dict[str, Any]:
    return {"book": book_name(owner)} if isinstance(owner, str) else {"memory_id": owner.pk or 0}


def stored(owner: Owner) -> QuerySet:
    """Its lore, retired entries included."""
    return Lore.objects.filter(**columns_of(owner))
