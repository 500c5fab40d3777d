"""Lore: what builders teach one NPC, or put in a book that many NPCs read."""

from .editing import add, checked, edit
from .locks import has_lock, looks_like_lock
from .lookup import embed_all, for_prompt, owners_for
from .owners import Owner, book_name, books_of, stored
from .syncing import sync

__all__ = [
    "Owner",
    "add",
    "book_name",
    "books_of",
    "checked",
    "edit",
    "embed_all",
    "for_prompt",
    "has_lock",
    "looks_like_lock",
    "owners_for",
    "stored",
    "sync",
]
