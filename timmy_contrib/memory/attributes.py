"""`db.summary` and `db.working_memory` show the shared conversation's entries, and can edit them.

A third Attribute holds what was last shown. A difference from it is an edit, even when
another process has moved the conversation on, or the NPC is a copy.
"""

from collections.abc import Collection
from typing import Any

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone
from evennia.utils.dbserialize import deserialize

from ..agent import edits, working_memory
from ..engine import staff
from ..models import Conversation, Memory
from . import entries
from .context import ConversationContext, context_in, conversation_for, memory_of, npcs_of
from .editing import Edit

_SHARED = Conversation.Kind.SHARED
_SHOWN = {"key": "shown", "category": "timmy"}


def show(npc: Any, conversation: Conversation, *, force: bool = False) -> None:
    if npc is None or conversation.kind != _SHARED:
        return
    state = conversation.state()
    shown = {
        "summary": state.summary,
        "working_memory": working_memory.to_plain(state.notes, latest=conversation.last_speaker),
    }
    if force or shown != _last_shown(npc):
        with transaction.atomic(savepoint=False):
            for name, value in shown.items():
                if _stored(npc, name) != value:
                    npc.attributes.add(name, value)
            npc.attributes.add(value=shown, **_SHOWN)
    npc.ndb.timmy_revision = (conversation.pk, conversation.revision)


def sync(ctx: ConversationContext) -> None:
    """Take in edits, and show what another process changed. Call it before using the entries."""
    npc, conversation = ctx.npc, ctx.conversation
    if npc is None:
        return
    is_shared = conversation.kind == _SHARED
    if _edits(npc):
        saved = is_shared and conversation.pk
        _adopt(npc, conversation if saved else conversation_for(ctx.memory, _SHARED, None))
    elif is_shared and npc.ndb.timmy_revision != (conversation.pk, conversation.revision):
        show(npc, conversation)
    if is_shared and npc.ndb.timmy_kinds != (kinds := set(ctx.config.extra_kinds)):
        # What was learned under a kind goes when the builder removes the kind.
        notes, npc.ndb.timmy_kinds = conversation.state().notes, kinds
        if (left := working_memory.of_kinds(notes, kinds)) != notes:
            entries.save_notes(conversation, notes, left)
            show(npc, conversation)


def current_context(conversation_id: int) -> ConversationContext:
    ctx = context_in(conversation_id)
    sync(ctx)
    return ctx


def refresh(npc: Any) -> None:
    """Show the memory that the NPC has now, which a new `db.memory_key` may have changed."""
    _refresh(npc, memory_of(npc))


def take_edits(npc: Any) -> None:
    """As `refresh`, but it writes nothing unless an Attribute has been edited."""
    if _edits(npc):
        refresh(npc)


def show_changes(conversations: Collection[int]) -> None:
    """Entries of these have been withdrawn, brought back or erased."""
    if not conversations:
        return
    rows = Conversation.objects.filter(pk__in=list(conversations))
    mark_changed(rows)
    for shared in rows.filter(kind=_SHARED, memory__deleted=False).select_related("memory"):
        for npc in npcs_of(shared.memory):
            _refresh(npc, shared.memory)


def mark_changed(conversations: QuerySet) -> None:
    """Void the background work that is under way, and have the Script look again."""
    conversations.update(revision=F("revision") + 1, due_at=timezone.now())


def refresh_copy(original: Any, copy: Any) -> None:
    """A copy arrives with the original's Attributes. It keeps the profile, not the memory."""
    memory = memory_of(copy)
    memory.profile = memory_of(original).profile
    memory.save(update_fields=["profile"])
    show(copy, conversation_for(memory, _SHARED, None, create=False), force=True)


def _refresh(npc: Any, memory: Memory) -> None:
    if _edits(npc):
        _adopt(npc, conversation_for(memory, _SHARED, None))
    else:
        show(npc, conversation_for(memory, _SHARED, None, create=False))


@transaction.atomic
def _adopt(npc: Any, shared: Conversation) -> None:
    edit, seen = Edit(shared), _last_shown(npc)
    for name, value in _edits(npc).items():
        try:
            _apply(edit, name, value, seen=seen.get(name))
        except ValueError as error:
            staff.report(
                npc, f"db.{name} was put back, because {error} It had been set to {value!r}"
            )
    if edit.refused:
        staff.report(npc, "An edit reworded what has since ended or been erased, and is left out.")
    edit.commit()
    show(npc, shared, force=True)
    show_changes(edit.changed)
    shared.revision += shared.pk in edit.changed


def _apply(edit: Edit, name: str, value: Any, *, seen: Any) -> None:
    if name == "working_memory":
        wanted, before = map(edits.checked_notes, ({} if value is None else value, seen or {}))
        for kind in {**wanted, **before}:
            edit.notes(kind, wanted.get(kind, ()), seen=before.get(kind, ()))
    elif value is None or isinstance(value, str):
        edit.summary(value or "", seen=seen or "")
    else:
        raise ValueError("it must be text.")


def _last_shown(npc: Any) -> dict[str, Any]:
    return _stored(npc, **_SHOWN) or {}


def _stored(npc: Any, key: str, category: str | None = None) -> Any:
    """Only to compare: it spares the copy that reading an Attribute makes."""
    attribute = npc.attributes.get(key, category=category, return_obj=True)
    return attribute and attribute.db_value


def _edits(npc: Any) -> dict[str, Any]:
    shown = _last_shown(npc)
    return {
        name: deserialize(npc.attributes.get(name))
        for name in ("summary", "working_memory")
        if _stored(npc, name) != shown.get(name)
    }
