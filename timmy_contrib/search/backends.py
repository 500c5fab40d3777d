"""One question, put to each kind of database: which are the newest lines with these tokens?"""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from hashlib import blake2b

from django.db import connection

from ..models.search import IndexedLine

FTS_TABLE = "timmy_contrib_fulltext"
ERA_LINES = 4096  # as in the migration that made the PostgreSQL index


@dataclass(frozen=True)
class Lookup:
    conversation: int
    last_number: int
    tokens: str


Backend = Callable[[Sequence[Lookup], int], list[list[int]]]


# The rowid is the line's place, so FTS5 walks back from the newest and stops at the limit.
_BY_ROWID = f"""
    SELECT (
        SELECT json_group_array(number) FROM (
            SELECT rowid & 4294967295 AS number FROM {FTS_TABLE}
            WHERE {FTS_TABLE} MATCH lookup.value ORDER BY rowid DESC LIMIT %s
        )
    )
    FROM json_each(%s) AS lookup ORDER BY lookup.key
"""


def _fts5(lookups: Sequence[Lookup], limit: int) -> list[list[int]]:
    with connection.cursor() as cursor:
        cursor.execute(_BY_ROWID, [limit, json.dumps([lookup.tokens for lookup in lookups])])
        return [sorted(json.loads(numbers), reverse=True) for (numbers,) in cursor.fetchall()]


# GIN has no order, and reads every match before it returns one. So each lexeme ends in its line's
# era, and eras are read from the newest until there are enough matches.
_BY_ERA = """
    SELECT ARRAY(
        SELECT hit.number
        FROM generate_series(lookup.last_era, 0, -1) AS era, LATERAL (
            SELECT number FROM timmy_contrib_indexedline
            WHERE lexemes @@ (replace(lookup.tokens, ' ', era || ' & ') || era)::tsquery
            ORDER BY number DESC LIMIT %s
        ) AS hit
        LIMIT %s
    )
    FROM unnest(%s::text[], %s::int[]) WITH ORDINALITY AS lookup (tokens, last_era, position)
    ORDER BY lookup.position
"""


def _postgresql(lookups: Sequence[Lookup], limit: int) -> list[list[int]]:
    tokens = [lookup.tokens for lookup in lookups]
    last_eras = [lookup.last_number // ERA_LINES for lookup in lookups]
    with connection.cursor() as cursor:
        cursor.execute(_BY_ERA, [limit, limit, tokens, last_eras])
        return [numbers for (numbers,) in cursor.fetchall()]


def _scan(lookups: Sequence[Lookup], limit: int) -> list[list[int]]:
    found = []
    for lookup in lookups:
        rows = IndexedLine.objects.filter(line__conversation=lookup.conversation)
        for token in lookup.tokens.split():
            rows = rows.filter(tokens__contains=token)
        found.append(list(rows.order_by("-line__number").values_list("number", flat=True)[:limit]))
    return found


BACKENDS: dict[str, Backend] = {"fts5": _fts5, "postgresql": _postgresql, "scan": _scan}


@cache
def backend_name() -> str:
    """ "fts5", "postgresql", or "scan" where the database has no full-text index for Timmy."""
    if connection.vendor == "postgresql":
        return "postgresql"
    if connection.vendor != "sqlite":
        return "scan"
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT name FROM sqlite_master WHERE name IN (%s, %s)",
            [FTS_TABLE, IndexedLine._meta.db_table],
        )
        tables = {name for (name,) in cursor.fetchall()}
    # Before the first `migrate` neither table is there, and that is no cause for a warning.
    return "scan" if tables == {IndexedLine._meta.db_table} else "fts5"


def token(conversation: int, key: str) -> str:
    """Twelve hex digits.

    They mean the same to every tokenizer and are never query syntax. Each conversation has its
    own, so a look-up neither sees nor pays for the others.
    """
    return blake2b(f"{conversation} {key}".encode(errors="replace"), digest_size=6).hexdigest()


def tokens(conversation: int, keys: Iterable[str]) -> str:
    return " ".join(token(conversation, key) for key in keys)
