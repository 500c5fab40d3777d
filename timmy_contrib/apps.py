import threading
from typing import Any

from django.apps import AppConfig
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
        connection_created.connect(_wipe_deleted_text, dispatch_uid="timmy_secure_delete")
        connection_created.connect(_lock_at_begin, dispatch_uid="timmy_lock_at_begin")
        # Each typeclass is a sender of its own, so the receiver has to listen to all.
        pre_delete.connect(_before_delete, dispatch_uid="timmy_on_delete")
        # Evennia tells only the room of an arrival, and a game's rooms are its own.
        post_save.connect(_after_save, dispatch_uid="timmy_on_move")


def _after_save(sender: Any, instance: Any, update_fields: Any = None, **kwargs: Any) -> None:
    if update_fields and "db_location" in update_fields and hasattr(instance, "at_say"):
        from .game.initiative import notice_move

        notice_move(instance)


def _before_delete(sender: Any, instance: Any, **kwargs: Any) -> None:
    if sender._meta.concrete_model._meta.label == "objects.ObjectDB":
        # Evennia is not ready to be imported while apps load.
        from .memory.erasure import before_deleting

        before_deleting(instance)


def _wipe_deleted_text(connection: Any, **kwargs: Any) -> None:
    """Otherwise what a player asked an NPC to forget stays in SQLite's free pages."""
    if connection.vendor == "sqlite":
        connection.connection.execute("PRAGMA secure_delete = ON")


def _lock_at_begin(connection: Any, **kwargs: Any) -> None:
    """Otherwise a transaction that reads before it writes fails at once if another is writing.

    Evennia writes the session on every web request, from another thread.
    """
    if connection.vendor == "sqlite" and threading.current_thread() is threading.main_thread():
        connection.transaction_mode = connection.transaction_mode or "IMMEDIATE"
