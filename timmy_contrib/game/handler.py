"""`npc.memory`: what game code may do with an NPC's memory."""

from dataclasses import replace
from datetime import datetime
from typing import Any

from django.db.models import Max, OuterRef, Subquery
from django.utils import timezone
from evennia.utils.ansi import strip_ansi

from .. import conf
from ..agent import working_memory
from ..agent.chat import Message
from ..agent.facts import Audience, Kind
from ..agent.lines import Line, Role
from ..agent.prompt import Prompt
from ..agent.regard import Regard, phrase
from ..engine.threads import on_reactor
from ..memory import archive, attributes, facts, game_notes, housekeeping, lore, regard, visibility
from ..memory.context import (
    ConversationContext,
    context_for,
    context_in,
    memory_of,
    scope_of,
    speaker_for,
)
from ..models import ArchivedLine, Conversation, Speaker
from ..text.text import printable
from . import answering, initiative, script
from .metering import client_for
from .scene import Scene, capture
from .snapshot import prompt_for
from .upkeep import chores


class MemoryHandler:
    """These work without a running server too, as in `evennia shell`."""

    def __init__(self, npc: Any) -> None:
        self.npc = npc

    def record(
        self,
        speaker: Any,
        text: str,
        *,
        at: datetime | None = None,
        whisper: bool = False,
        to: Any = None,
    ) -> None:
        """Archive a line, and ask for no reply.

        Args:
            speaker: A character, or the NPC itself.
            text: What was said.
            at: When, with a time zone. By default now.
            whisper: Put it in the character's whispered conversation.
            to: For the NPC's line: whom it is said to. By default the last character who spoke
                to it in the same way.
        """
        _check(text, at)
        if speaker != self.npc:
            self._append(self._context(speaker, whisper), Role.PLAYER, text, at)
        else:
            ctx = self._last_context(whisper) if to is None else self._context(to, whisper)
            self._append(ctx, Role.NPC, text, at)

    def event(
        self, text: str, *, about: Any = None, at: datetime | None = None, whisper: bool = False
    ) -> None:
        """Archive something that happened in the game, marked in a way that speech cannot copy.

        Args:
            text: What happened, such as "Ana paid 40 gold for a sword."
            about: The character whose conversation gets it. Needed where those are private.
            at: When, with a time zone. By default now.
            whisper: Put it in their whispered conversation.
        """
        _check(text, at)
        ctx = context_for(self.npc, about, whisper=whisper)
        self._append(ctx, Role.EVENT, strip_ansi(text), at)

    def react(self, text: str, about: Any = None) -> bool:
        """Archive an event, and have the NPC answer it aloud.

        Args:
            text: What happened.
            about: The character whom it concerns, if any.

        Returns:
            False if it only archives it: within `INITIATIVE_SECONDS` of the last reaction to that
            character, with the day's tokens spent, or with many lines waiting.
        """
        _check(text, None)
        return initiative.react(context_for(self.npc, about), strip_ansi(text))

    def preview(self, speaker: Any, text: str, *, whisper: bool = False) -> list[Message]:
        """The chat messages that this line would send now. It is neither said nor archived.

        It waits for searches and the small models, so in a running game call it through
        Evennia's `run_async`, or use `timmy/prompt`.

        Args:
            speaker: The character who would say it.
            text: The line.
            whisper: Whether they would whisper it.
        """
        _check(text, None)
        return preview_prompt(self.npc, _character(speaker), text, whisper=whisper).messages

    def answer(
        self, character: Any, question: str, *, whisper: bool = False
    ) -> dict[str, Any] | None:
        """What the NPC could tell this player, and what that rests on. Nothing is said or archived.

        It waits for models, so in a running game use `recall/ask`. With `EMBEDDINGS="local"`, an
        English question takes no call to the chat model.

        Args:
            character: The player who asks.
            question: Such as "what is my horse called?".
            whisper: Also search what they whispered.

        Returns:
            A dict of `text`, `source` and `said_at`, or None if it was never told. Lore and the
            game's notes have no date, and so None for `said_at`.
        """
        _check(question, None)
        if len(question) > (most := conf.get("MAX_LINE_CHARS")):
            raise ValueError(f"A question can have {most} characters, not {len(question)}.")
        scene = on_reactor(scene_for, self.npc, _character(character), question, whisper=whisper)
        return answering.answer(scene)

    def catch_up(self) -> bool:
        """Do all background work now, as if the sitting had ended. It waits for the model.

        Returns False if some failed; the log says why, and the Script tries again later.
        """
        attributes.refresh(self.npc)
        housekeeping.finish_all()
        lore.embed_all(memory_of(self.npc), self.npc)
        conversations = list(memory_of(self.npc).conversations.order_by("pk"))
        done = [chores.catch_up(conversation.pk) for conversation in conversations]
        return all(done)

    def notes(self, character: Any, *, whisper: bool = False) -> dict[str, Any]:
        """Working memory as one player's prompts have it, in the shape of `db.working_memory`.

        Args:
            character: The player.
            whisper: Give that of their whispered conversation.
        """
        ctx = _as_edited(self.npc, _character(character), whisper=whisper)
        notes = working_memory.of_kinds(visibility.notes_for(ctx), ctx.config.extra_kinds)
        return working_memory.to_plain(notes, speaker=ctx.speaker_id)

    def facts(self, character: Any, *, whisper: bool = False) -> list[dict[str, Any]]:
        """The current lasting facts about a player, newest first.

        Args:
            character: The player.
            whisper: Include what they whispered.

        Returns:
            Dicts of `text`, `topic`, `said_at` and `whispered`.
        """
        ctx = _as_edited(self.npc, _character(character), whisper=False)
        return [
            {
                "text": fact.rendered,
                "topic": fact.key,
                "said_at": fact.said_at,
                "whispered": fact.audience == Audience.WHISPER,
            }
            for fact in facts.about(ctx.speaker_id, aloud=not whisper).filter(kind=Kind.USER)
        ]

    def remember(
        self, character: Any, text: str | None, *, key: str = "", whisper: bool = False
    ) -> None:
        """Keep the game's own note in all of a player's prompts. `recall/forget` leaves it.

        Args:
            character: The player.
            text: The note, or None to remove the one with this key.
            key: A note replaces the one with the same key. Those without one add up, and None
                removes them all.
            whisper: Keep it to their whispered prompts.

        Example:
            `npc.memory.remember(ana, "They owe you 8 pence.", key="tab")`
        """
        if not isinstance(key, str):
            raise TypeError(f"The key must be a str, not {type(key).__name__}.")
        if text is None:
            game_notes.remove(self._speaker(character, create=False), key=key)
            return
        _check(text, None)
        game_notes.keep(self._speaker(character), strip_ansi(text), key=key, whispered=whisper)

    def regard(self, character: Any, *, whisper: bool = False) -> dict[str, Any]:
        """How the NPC feels about a player, and why.

        Args:
            character: The player.
            whisper: Count what they did in whispers too.

        Returns:
            A dict of `score`, `feeling`, `knows` and `reasons`.
        """
        ctx = context_for(self.npc, _character(character), create=False)
        found = regard.toward(ctx.speaker_id, whispered=whisper) if ctx.config.regard else Regard()
        reasons = [
            {
                "kind": reason.kind,
                "text": phrase(reason, ctx.config.words, whom=ctx.npc_name),
                "weight": round(reason.weight),
                "times": reason.times,
                "at": reason.at,
            }
            for reason in found.reasons
        ]
        return {
            "score": found.score,
            "feeling": found.feeling,
            "knows": found.knows,
            "reasons": reasons,
        }

    def adjust_regard(
        self,
        character: Any,
        change: int,
        reason: str,
        *,
        at: datetime | None = None,
        whisper: bool = False,
    ) -> None:
        """Report what a player did. It fades like any other deed.

        Args:
            character: The player.
            change: From -100 to 100.
            reason: With no subject, such as "offered a bribe".
            at: When, with a time zone. By default now.
            whisper: It counts only in their whispers.
        """
        _check(reason, at)
        if isinstance(change, bool) or not isinstance(change, int):
            raise TypeError(f"The change must be an int, not {type(change).__name__}.")
        speaker, at = self._speaker(character), at or timezone.now()
        regard.report(speaker, change, strip_ansi(reason), whispered=whisper, at=at)

    def _speaker(self, character: Any, *, create: bool = True) -> Speaker:
        memory = memory_of(self.npc, create=create)
        return speaker_for(memory, self.npc, _character(character), create=create)

    def _context(self, character: Any, whisper: bool) -> ConversationContext:
        return context_for(self.npc, _character(character), whisper=whisper)

    def _last_context(self, whisper: bool) -> ConversationContext:
        memory = memory_of(self.npc)
        scope = scope_of(memory, self.npc)
        kind = Conversation.Kind.WHISPER if whisper else scope
        said = ArchivedLine.objects.filter(conversation=OuterRef("pk"), role=Role.PLAYER)
        last_said = Subquery(said.order_by("-number").values("pk")[:1])
        newest = memory.conversations.filter(kind=kind).aggregate(pk=Max(last_said))["pk"]
        if newest is None:
            return context_for(self.npc, None, whisper=whisper)
        line = ArchivedLine.objects.select_related("speaker").get(pk=newest)
        return context_in(line.conversation_id, npc=self.npc, speaker=line.speaker)

    def _append(self, ctx: ConversationContext, role: Role, text: str, at: datetime | None) -> None:
        script.ensure_running()
        archive.append(ctx, role, text, at=at or timezone.now())


def preview_prompt(npc: Any, character: Any, text: str, *, whisper: bool) -> Prompt:
    """It may ask the server to count tokens, so a command runs it on a worker thread."""
    scene = on_reactor(scene_for, npc, character, text, whisper=whisper)
    prompt = prompt_for(scene, model=(model := client_for(scene.ctx)))
    parts = tuple(map(model.screened, prompt.parts))
    return replace(prompt, messages=list(model.as_sent(prompt.messages)), parts=parts)


def scene_for(npc: Any, character: Any, text: str, *, whisper: bool) -> Scene:
    """As if the character had just said this."""
    ctx = _as_edited(npc, character, whisper=whisper)
    assert ctx.speaker is not None
    number, conversation = ctx.conversation.last_number + 1, ctx.conversation.pk or 0
    said = (ctx.speaker.name, printable(text), timezone.now(), ctx.speaker_id, conversation)
    return capture(ctx, Line(number, Role.PLAYER, *said))


def _as_edited(npc: Any, character: Any, *, whisper: bool) -> ConversationContext:
    attributes.take_edits(npc)
    return context_for(npc, character, whisper=whisper, create=False)


def _character(speaker: Any) -> Any:
    if not hasattr(speaker, "at_say") or not speaker.pk:
        raise TypeError(f"The speaker must be a character in the game, not {speaker!r}.")
    return speaker


def _check(text: str, at: datetime | None) -> None:
    if not isinstance(text, str):
        raise TypeError(f"The text must be a str, not {type(text).__name__}.")
    if not printable(strip_ansi(text)).strip():
        raise ValueError("The text is empty.")
    if at is not None and (not isinstance(at, datetime) or timezone.is_naive(at)):
        raise ValueError("`at` must be a datetime with a time zone.")
