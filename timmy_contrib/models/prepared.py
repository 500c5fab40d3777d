"""Queries written with the ORM, but turned into SQL only once.

Django takes ten times as long to build a small query as the database takes to run it, and a turn
makes some thirty, on the thread that runs the whole game.

    @prepared.select
    def _names(memory_id: int, *, most: int) -> QuerySet:
        return Speaker.objects.filter(memory_id=memory_id).values_list("name")[:most]

The function is called once for each shape of query, with placeholders for its positional
arguments, so it may only hand those to the ORM. Keyword arguments, booleans and None come as they
are, and decide the shape. No model signal is sent.
"""

from collections.abc import Callable, Iterator, Sequence
from datetime import date, datetime
from functools import cache, lru_cache, wraps
from itertools import count
from typing import Any, ParamSpec, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections, models
from django.db.models import Expression, QuerySet, sql
from django.db.models.constants import OnConflict

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Row = TypeVar("Row", bound=models.Model)
Change = tuple[QuerySet, dict[str, Any]]  # the rows, and their new values
_Statement = tuple[Any, Callable[[Any], Any]]  # a compiler, and what to read from the cursor

KEPT_SHAPES = 128

_FIELDS: dict[type, type[models.Field]] = {
    int: models.BigIntegerField,
    float: models.FloatField,
    str: models.TextField,
    date: models.DateField,
    datetime: models.DateTimeField,
}


def select(build: Callable[Arguments, QuerySet]) -> Callable[Arguments, list[Any]]:
    """Gives tuples for `values_list`, or else instances, without `select_related`."""
    return _prepare(build, _select)


def update(build: Callable[Arguments, Change]) -> Callable[Arguments, int]:
    """Gives the number of rows changed. The filter may not cross to another table."""
    return _prepare(build, _update)


def delete(build: Callable[Arguments, QuerySet]) -> Callable[Arguments, int]:
    """Only for rows that nothing refers to, since it does not cascade."""
    return _prepare(build, _delete)


def insert(row: Row, *, unless_there: bool = False) -> Row:
    """Save a new row. `unless_there` is for a row that brings its own primary key."""
    connection = connections[DEFAULT_DB_ALIAS]
    text, fields = _insertion(row._meta.model, unless_there)
    values = [field.get_db_prep_save(getattr(row, field.attname), connection) for field in fields]
    with connection.cursor() as cursor:
        cursor.execute(text, values)
        if row.pk is None:
            row.pk = cursor.fetchall()[0][0] if cursor.description else cursor.lastrowid
    row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS
    return row


@cache
def _insertion(model: Any, unless_there: bool) -> tuple[str, list[Any]]:
    fields = [field for field in model._meta.concrete_fields if field is not model._meta.auto_field]
    query = sql.InsertQuery(model, on_conflict=OnConflict.IGNORE if unless_there else None)
    query.insert_values(fields, [model(**{f.attname: _Placeholder(0, str) for f in fields})])
    compiler = query.get_compiler(DEFAULT_DB_ALIAS)
    compiler.returning_fields = model._meta.db_returning_fields
    [(text, _)] = compiler.as_sql()
    return text, fields


def _select(rows: QuerySet) -> _Statement:
    compiler = rows.query.get_compiler(DEFAULT_DB_ALIAS)

    @lru_cache(maxsize=1)
    def converters() -> Any:
        return compiler.get_converters([column for column, *_ in compiler.select])

    def read(cursor: Any) -> list[Any]:
        found = compiler.apply_converters(cursor.fetchall(), converters())
        if rows.query.default_cols:
            names = [field.attname for field in rows.model._meta.concrete_fields]
            return [rows.model.from_db(DEFAULT_DB_ALIAS, names, row) for row in found]
        return list(map(tuple, found))

    return compiler, read


def _update(change: Change) -> _Statement:
    rows, values = change
    query = rows.query.chain(sql.UpdateQuery)
    query.add_update_values(values)
    return query.get_compiler(DEFAULT_DB_ALIAS), _row_count


def _delete(rows: QuerySet) -> _Statement:
    return rows.query.chain(sql.DeleteQuery).get_compiler(DEFAULT_DB_ALIAS), _row_count


def _row_count(cursor: Any) -> int:
    return int(cursor.rowcount)


class _Placeholder(Expression):
    def __init__(self, position: int, kind: type) -> None:
        super().__init__(output_field=_FIELDS[kind]())
        self.position = position

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, tuple[Any, ...]]:
        return "%s", (self,)


def _prepare(
    build: Callable[Arguments, Result], plan: Callable[[Result], _Statement]
) -> Callable[Arguments, Any]:
    @lru_cache(maxsize=KEPT_SHAPES)
    def statement(shapes: tuple[Any, ...], **options: Any) -> tuple[str, Sequence[Any], Any]:
        positions = count()
        stand_ins: Any = [_stand_in(shape, positions) for shape in shapes]
        compiler, read = plan(build(*stand_ins, **options))
        text, parameters = compiler.as_sql()
        return text, parameters, read

    @wraps(build)
    def run(*arguments: Any, **options: Any) -> Any:
        values: list[Any] = []
        shapes = tuple([_shape(argument, values) for argument in arguments])
        text, parameters, read = statement(shapes, **options)
        connection = connections[DEFAULT_DB_ALIAS]
        bound = [
            each.output_field.get_db_prep_value(values[each.position], connection)
            if isinstance(each, _Placeholder)
            else each
            for each in parameters
        ]
        with connection.cursor() as cursor:
            cursor.execute(text, bound)
            return read(cursor)

    return run


def _shape(argument: Any, values: list[Any]) -> Any:
    """Also adds to `values` what the argument's placeholders will stand for."""
    if argument is None or isinstance(argument, bool):
        return argument
    if isinstance(argument, list):
        # For `__in`, and never empty. Padding to a power of two keeps the shapes few.
        padding = 2 ** (len(argument) - 1).bit_length() - len(argument)
        return tuple([_shape(each, values) for each in argument + argument[-1:] * padding])
    values.append(argument)
    return str if isinstance(argument, str) else type(argument)


def _stand_in(shape: Any, positions: Iterator[int]) -> Any:
    if isinstance(shape, tuple):
        return [_stand_in(each, positions) for each in shape]
    return _Placeholder(next(positions), shape) if isinstance(shape, type) else shape
