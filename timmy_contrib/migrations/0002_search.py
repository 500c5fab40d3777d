from typing import Any

import django.db.models.deletion
from django.db import OperationalError, migrations, models, transaction

_ADD = """
    INSERT INTO timmy_contrib_fulltext (rowid, tokens)
    VALUES (new.conversation << 32 | new.number, new.tokens);
"""
_REMOVE = """
    INSERT INTO timmy_contrib_fulltext (timmy_contrib_fulltext, rowid, tokens)
    VALUES ('delete', old.conversation << 32 | old.number, old.tokens);
"""
_TRIGGERS = {"insert": _ADD, "delete": _REMOVE, "update": _REMOVE + _ADD}

_FTS5 = """
    CREATE VIRTUAL TABLE timmy_contrib_fulltext
    USING fts5(tokens, content='', detail=none, columnsize=0, tokenize=ascii)
"""
_POSTGRESQL = (
    """
    ALTER TABLE timmy_contrib_indexedline ADD COLUMN lexemes tsvector GENERATED ALWAYS AS (
        array_to_tsvector(string_to_array(
            replace(tokens, ' ', (number / 4096)::text || ' ') || (number / 4096)::text, ' '
        ))
    ) STORED
    """,
    # Every search would read the whole list of pending entries.
    """
    CREATE INDEX timmy_lexemes ON timmy_contrib_indexedline
    USING gin (lexemes) WITH (fastupdate = off)
    """,
)


def add_full_text_index(apps: Any, schema_editor: Any) -> None:
    connection = schema_editor.connection
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            for statement in _POSTGRESQL:
                cursor.execute(statement)
        elif connection.vendor == "sqlite":
            try:
                with transaction.atomic(using=connection.alias):
                    cursor.execute(_FTS5)
            except OperationalError as error:
                if "no such module" in str(error):  # search will scan instead
                    return
                raise
            for event, body in _TRIGGERS.items():
                cursor.execute(
                    f"CREATE TRIGGER timmy_fulltext_{event} AFTER {event}"
                    f" ON timmy_contrib_indexedline BEGIN {body} END"
                )


def drop_full_text_index(apps: Any, schema_editor: Any) -> None:
    if schema_editor.connection.vendor == "sqlite":
        for event in _TRIGGERS:
            schema_editor.execute(f"DROP TRIGGER IF EXISTS timmy_fulltext_{event}")
        schema_editor.execute("DROP TABLE IF EXISTS timmy_contrib_fulltext")


def _line(related_name: str) -> Any:
    return models.OneToOneField(
        on_delete=django.db.models.deletion.CASCADE,
        primary_key=True,
        related_name=related_name,
        serialize=False,
        to="timmy_contrib.archivedline",
    )


class Migration(migrations.Migration):
    dependencies = (("timmy_contrib", "0001_initial"),)

    operations = (
        migrations.CreateModel(
            name="IndexedLine",
            fields=[
                ("line", _line("indexed")),
                ("conversation", models.BigIntegerField()),
                ("number", models.PositiveIntegerField()),
                ("tokens", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="LineVector",
            fields=[
                ("line", _line("vector")),
                ("conversation", models.BigIntegerField()),
                ("number", models.PositiveIntegerField()),
                ("model", models.CharField(max_length=255)),
                ("values", models.BinaryField()),
            ],
            options={
                "indexes": [
                    models.Index(
                        fields=["conversation", "model", "number"], name="timmy_vector_order"
                    )
                ]
            },
        ),
        migrations.RunPython(add_full_text_index, drop_full_text_index),
    )
