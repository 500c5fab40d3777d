"""What makes an NPC a Timmy, and the hooks that a game can override."""

from datetime import datetime
from typing import TYPE_CHECKING, Any

from django.utils import timezone
from evennia.objects.objects import DefaultCharacter
from evennia.utils.utils import lazy_property

from ..agent.facts import StoredFact
from ..agent.tools import Say, methods_of
from ..engine.threads import reactor
from ..memory import attributes
from ..memory.context import memory_of
from ..models import Checkpoint, Conversation
from . import dating, hearing, initiative, script
from .handler import MemoryHandler

if TYPE_CHECKING:
    from evennia.objects.objects import DefaultObject as _Base
else:
    _Base = object

# From a hook: words for the NPC to say, False for silence, or None to leave it to the model.
HookResult = Say | str | bool | None

_BUILDERS_RIGHTS = ("control", "delete", "edit", "teleport")


class TimmyMixin(_Base):
    """Put it before the NPC's other bases: `class Smith(TimmyMixin, Character)`."""

    # Only the speaker sees these. An Attribute of the same name overrides each.
    thinking_message = "{name} is thinking..."
    failure_message = "{name} loses the thread for a moment. Try again shortly."

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        for name in methods_of(cls):
            if hasattr(TimmyMixin, name) or hasattr(DefaultCharacter, name):
                raise TypeError(f"Tool {name} would replace a method that {cls.__name__} needs.")

    @lazy_property
    def memory(self) -> MemoryHandler:
        return MemoryHandler(self)

    @classmethod
    def create(
        cls, key: str, account: Any = None, caller: Any = None, *args: Any, **kwargs: Any
    ) -> Any:
        """Make the NPC its builder's object, where Evennia would make it their character."""
        if caller is not None:
            owners = [f"pid({account.id})"] if account else []
            owners += [f"id({caller.id})", "perm(Admin)"]
            locks = (f"{right}:{' or '.join(owners)}" for right in _BUILDERS_RIGHTS)
            kwargs.setdefault("locks", ";".join(locks))
            account = None
        return super().create(key, account, caller, *args, **kwargs)

    @classmethod
    def normalize_name(cls, name: str) -> str:
        """Keep the name as given. Evennia turns a player character's into Latin letters."""
        return name

    def at_object_creation(self) -> None:
        super().at_object_creation()
        attributes.refresh(self)
        script.ensure_running()

    def at_object_post_creation(self) -> None:
        super().at_object_post_creation()
        attributes.refresh(self)
        if reactor.running:
            # The `copy` command adds the original's Attributes after this, and calls no hook.
            reactor.callLater(0, lambda: attributes.refresh(self) if self.pk else None)

    def at_object_post_spawn(self, *args: Any, **kwargs: Any) -> None:
        super().at_object_post_spawn(*args, **kwargs)
        attributes.refresh(self)

    def at_object_post_copy(self, new_obj: Any, **kwargs: Any) -> None:
        super().at_object_post_copy(new_obj, **kwargs)
        attributes.refresh_copy(self, new_obj)

    def at_rename(self, oldname: str, newname: str) -> None:
        super().at_rename(oldname, newname)
        memory_of(self)  # which saves the name for admin's pages

    def at_object_delete(self) -> bool:
        # The last chance to notice a `db.memory_key` that has not been used yet.
        memory_of(self)
        return bool(super().at_object_delete())

    def at_msg_receive(self, text: Any = None, from_obj: Any = None, **kwargs: Any) -> bool:
        received = super().at_msg_receive(text=text, from_obj=from_obj, **kwargs)
        if received:
            hearing.overhear(self, text, from_obj)
        return bool(received)

    def at_object_receive(
        self, moved_obj: Any, source_location: Any, move_type: str = "move", **kwargs: Any
    ) -> None:
        super().at_object_receive(moved_obj, source_location, move_type=move_type, **kwargs)
        if move_type == "give":
            initiative.notice_gift(self, moved_obj, source_location)

    def at_heard(self, text: str, speaker: Any, *, whisper: bool, **kwargs: Any) -> HookResult:
        """A line or a pose for this NPC has been archived.

        Args:
            text: The words, with each action between asterisks.
            speaker: The character.
            whisper: Whether only the speaker hears it.
        """
        return None

    def at_gift(self, gifts: list[Any], giver: Any, **kwargs: Any) -> HookResult:
        """The NPC now has these things. Only a gift left to the model raises its regard.

        Args:
            gifts: All that one command gave it.
            giver: The character.
        """
        return None

    def get_greeting(self, character: Any, *, stranger: bool, **kwargs: Any) -> HookResult:
        """With GREET_ARRIVALS on, for someone who has just come in.

        Args:
            character: Who came.
            stranger: Whether they have never spoken with this NPC.
        """
        return str(self.db.greeting) if stranger and self.db.greeting else None

    def get_heard_speech(self, rendered: str, speaker: Any) -> str:
        """The spoken words in a `say` or whisper as this NPC received it.

        Args:
            rendered: The whole message, such as `Ana says, "Hello."`.
            speaker: The character.
        """
        return hearing.spoken_words(rendered, speaker.get_display_name(self))

    def get_game_state(self, speaker: Any, *, whisper: bool, **kwargs: Any) -> str:
        """Live facts for this one prompt, such as stock and prices. They are not archived.

        Args:
            speaker: The character. None if they have been deleted, or for a reaction to nobody.
            whisper: Whether only the speaker hears the reply.
        """
        return ""

    def get_date_label(self, at: datetime, **kwargs: Any) -> str:
        """How a day is named. Override it for the game's own calendar.

        Args:
            at: A moment of that day, with a time zone.
        """
        local = timezone.localtime(at)
        return f"{local.day} {local:%B %Y}"

    def get_age_label(self, at: datetime, **kwargs: Any) -> str:
        """How long ago that was, in real days. Override it if the game's clock runs faster.

        Args:
            at: The moment, with a time zone.
        """
        return dating.age_in_days(at)

    def at_pre_reply(self, text: str, speaker: Any, *, whisper: bool, **kwargs: Any) -> str | None:
        """Return the reply, changed if need be, or None to say and archive nothing.

        Args:
            text: The whole reply, with each action between asterisks.
            speaker: The character. None if they have been deleted, or for a reaction to nobody.
            whisper: Whether only the speaker hears it.
        """
        return text

    def at_pre_tool_call(
        self,
        name: str,
        arguments: dict[str, Any],
        *,
        speaker: Any,
        summary: str,
        instructions: list[str],
        **kwargs: Any,
    ) -> bool | str:
        """Return True to allow the call; False, or a reason for the model, to veto it.

        Args:
            name: The tool's.
            arguments: As checked against its parameters.
            speaker: The character. None if they have been deleted, or for a reaction to nobody.
            summary: The conversation's.
            instructions: The standing requests and rules that hold for the speaker.
        """
        return True

    def at_compression(self, checkpoint: Checkpoint, **kwargs: Any) -> None:
        """A compression has been committed.

        Args:
            checkpoint: Read its `summary`, `verdict` and `conversation.whispered`.
        """

    def at_context_pressure(self, level: int, conversation: Conversation, **kwargs: Any) -> None:
        """The prompt has passed 60, 75, 85 or 95 percent of its allowance.

        Args:
            level: Which of those.
            conversation: Read its `whispered` before showing anything to the room.
        """

    def at_fact_learned(self, fact: StoredFact, **kwargs: Any) -> None:
        """A long-term fact has been written.

        Args:
            fact: Read its `text`, `kind` and `audience`, which may be "whisper".
        """
