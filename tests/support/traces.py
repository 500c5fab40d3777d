"""Looking for a player's words wherever they could have been left."""

import gc
import sys
from itertools import compress
from types import ModuleType

from django.db import connection
from evennia.typeclasses.attributes import Attribute

from timmy_contrib.search.backends import FTS_TABLE

# Encoded or random, so they show no word but by chance. Attributes are read unpickled.
_SCRAMBLED = {"db_value", "password", "session_data", "session_key"}


def tables():
    """Every table's values in lower case, the index and pickled Attributes included."""
    values = {"attributes": [attribute.value for attribute in Attribute.objects.all()]}
    with connection.cursor() as cursor:
        # The FTS5 table cannot be read whole; its content is in the tables behind it.
        for table in set(connection.introspection.table_names()) - {FTS_TABLE}:
            cursor.execute(f'SELECT * FROM "{table}"')
            is_plain = [column[0] not in _SCRAMBLED for column in cursor.description]
            rows = [tuple(compress(row, is_plain)) for row in cursor.fetchall()]
            values[table.removeprefix("timmy_contrib_")] = rows
    return {table: repr(rows).lower() for table, rows in values.items()}


def dump():
    return " ".join(tables().values())


def globals_holding(text):
    """The names of Timmy's globals from which `text` can be reached, as through a cache."""
    modules = {name: each for name, each in sys.modules.items() if name.startswith("timmy_contrib")}
    seen = {id(vars(module)) for module in modules.values()}
    return [
        f"{module_name}.{name}"
        for module_name, module in modules.items()
        for name, value in vars(module).items()
        if not name.startswith("__") and _reaches(value, text, seen)
    ]


def _reaches(start, text, seen):
    waiting = [start]
    while waiting:
        thing = waiting.pop()
        if isinstance(thing, str):
            if text in thing.lower():
                return True
        elif id(thing) not in seen and _is_followed(thing):
            seen.add(id(thing))
            waiting += gc.get_referents(thing)
            waiting += thing if type(thing) is dict else ()  # which leaves out keys that are text
    return False


def _is_followed(thing):
    """Timmy's own objects and plain containers, and not all of Django behind them."""
    if issubclass(type(thing), type | ModuleType):
        return False
    home = thing.__module__ if type(thing).__name__ == "function" else type(thing).__module__
    return (home or "").split(".")[0] in ("builtins", "collections", "functools", "timmy_contrib")
