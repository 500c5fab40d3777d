import threading
from typing import Any

from django.apps import AppConfig
from django.conf import settings
from django.core.checks import register
from django.db.backends.signals import connection_created
from django.db.models.signals import post_save, pre_delete


class TimmyConfig(AppConfig):
    name = "timmy_contrib"
    verbose_name = "Timmy"
    default_auto_field = "django.db.models.BigAutoField"

    def ready(self) -> None:
        from .checks import check_settings

        register(check_settings, "timmy")
        connection_created.connect(_set_up_sqlite, dispatch_uid="timmy_sqlite")
        connection_created.connect(_set_up_postgresql, dispatch_uid="timmy_postgresql")
        # Each typeclass is a sender of its own, so the receiver has to listen to all.
        pre_delete.connect(_before_delete, dispatch_uid="timmy_on_delete")
        # Evennia tells only the game's own classes of an arrival or a new name.
        post_save.connect(_after_save, dispatch_uid="timmy_on_move")


def _after_save(sender: Any, instance: Any, update_fields: Any = None, **kwargs: Any) -> None:
    if not (update_fields and hasattr(instance, "at_say")):
        return
    if "db_location" in update_fields:
        from .game.initiative import notice_move

        notice_move(instance)
    if "db_key" in update_fields:
        from .memory.players import notice_rename

        notice_rename(instance)


def _before_delete(sender: Any, instance: Any, **kwargs: Any) -> None:
    if sender._meta.concrete_model._meta.label == "objects.ObjectDB":
        # Evennia is not ready to be imported while apps load.
        from .memory.erasure import before_deleting

        before_deleting(instance)


def _set_up_postgresql(connection: Any, **kwargs: Any) -> None:
    if connection.vendor == "postgresql":
        # It overrates the check for erasures in every read, and compiles for a quarter of a second
        # a query that runs in a millisecond.
        with connection.connection.cursor() as cursor:
            cursor.execute("SET jit = off")


def _set_up_sqlite(connection: Any, **kwargs: Any) -> None:
    if connection.vendor != "sqlite":
        return
    # Otherwise what a player asked an NPC to forget stays in SQLite's free pages.
    connection.connection.execute("PRAGMA secure_delete = ON")
    if threading.current_thread() is threading.main_thread():
        # Otherwise a transaction that reads before it writes fails at once if another is writing,
        # and Evennia writes the session on every web request, from another thread.
        connection.transaction_mode = connection.transaction_mode or "IMMEDIATE"
        # Evennia sets these as it starts, and not again when it reconnects.
        for pragma in getattr(settings, "SQLITE3_PRAGMAS", ()):
            connection.connection.execute(pragma)
