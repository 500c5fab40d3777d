"""`db.summary` and `db.working_memory` show the shared conversation, and can edit it.

A third Attribute holds what was last shown. A difference from it is an edit, even when
another process has moved the conversation on, or the NPC is a copy.
"""

from typing import Any

from django.db import transaction
from evennia.utils.dbserialize import deserialize

from ..agent import note_edits, summary_edits, working_memory
from ..engine import staff
from ..models import Checkpoint, Conversation
from . import checkpoints
from .context import ConversationContext, conversation_for, memory_of

_SHARED = Conversation.Kind.SHARED
_SHOWN = {"key": "shown", "category": "timmy"}


def show(npc: Any, conversation: Conversation, *, force: bool = False) -> None:
    if npc is None or conversation.kind != _SHARED:
        return
    state = {
        "summary": conversation.summary,
        "working_memory": working_memory.to_plain(working_memory.load(conversation.notes)),
    }
    if force or state != _last_shown(npc):
        with transaction.atomic(savepoint=False):
            for name, value in state.items():
                if _stored(npc, name) != value:
                    npc.attributes.add(name, value)
            npc.attributes.add(value=state, **_SHOWN)


def adopt_edits(ctx: ConversationContext) -> None:
    """Call before reading or changing a conversation's state."""
    if ctx.npc is not None and _edits(ctx.npc):
        is_shared = ctx.conversation.kind == _SHARED
        _adopt(
            ctx.npc,
            ctx.conversation if is_shared else conversation_for(ctx.memory, _SHARED, None),
        )


@transaction.atomic
def _adopt(npc: Any, shared: Conversation) -> None:
    unedited = (shared.summary, shared.notes)
    for fault in overlay_edits(npc, shared):
        staff.report(npc, fault)
    if (shared.summary, shared.notes) != unedited:
        checkpoints.commit(shared, Checkpoint.Reason.EDIT)
    show(npc, shared, force=True)


def overlay_edits(npc: Any, shared: Conversation) -> list[str]:
    """Put edits on `shared` without saving it, and return what was wrong with the others."""
    faults = []
    for name, value in _edits(npc).items():
        try:
            _overlay(shared, name, value, seen=_last_shown(npc).get(name))
        except ValueError as error:
            faults.append(f"db.{name} was put back, because {error} It had been set to {value!r}")
    return faults


def refresh(npc: Any) -> None:
    """Show the memory that the NPC has now, which a new `db.memory_key` may have changed."""
    memory = memory_of(npc)
    if _edits(npc):
        _adopt(npc, conversation_for(memory, _SHARED, None))
    else:
        show(npc, conversation_for(memory, _SHARED, None, create=False))


def refresh_copy(original: Any, copy: Any) -> None:
    """A copy arrives with the original's Attributes. It keeps the profile, not the memory."""
    memory = memory_of(copy)
    memory.profile = memory_of(original).profile
    memory.save(update_fields=["profile"])
    show(copy, conversation_for(memory, _SHARED, None, create=False), force=True)


def _overlay(shared: Conversation, name: str, value: Any, *, seen: Any) -> None:
    if name == "working_memory":
        previous = working_memory.load(shared.notes)
        edited = {} if value is None else value
        notes = note_edits.from_plain(edited, previous=previous, seen=seen or {})
        shared.notes = working_memory.dump(notes)
    elif value is None or isinstance(value, str):
        edited = summary_edits.rebased(value or "", seen=seen or "", now=shared.summary)
        checkpoints.set_summary(shared, edited)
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
