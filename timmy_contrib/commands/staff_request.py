"""Reading `<npc>/<player> = <text>`, and checking that the caller may have what it names."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from django.db.models import QuerySet
from evennia.objects.models import ObjectDB
from evennia.utils import logger

from ..engine.objects import is_character, may
from ..memory import attributes
from ..memory.context import (
    ConversationContext,
    config_of,
    conversation_for,
    is_timmy,
    memory_of,
    profile_of,
    speaker_for,
)
from ..memory.visibility import rows_for_staff, sees_whispers_of
from ..models import Conversation, Memory, Speaker
from .base import Refusal, TimmyCommand
from .display import Page

PAGE_ROWS = 20


class StaffRequest:
    """One use of the staff command. What an action puts on `page` is shown when it returns."""

    def __init__(self, command: TimmyCommand, *, accepts: Any = is_timmy) -> None:
        self.command, self.caller = command, command.caller
        self.page = Page(self.caller)
        target, _, text = command.args.partition("=")
        npc_name, _, player_name = target.partition("/")
        self.text, self.player_name = text.strip(), player_name.strip()
        self.npc = self._find_npc(npc_name.strip(), accepts)
        self.require("manage")

    def refusal(self, text: str) -> Refusal:
        return Refusal(self.command.shown(text))

    @contextmanager
    def refusing(self, opening: str = "") -> Iterator[None]:
        """A `ValueError` in the block says why the command is refused."""
        try:
            yield
        except ValueError as error:
            raise self.refusal(f"{opening}{error}") from error

    def log(self, deed: str) -> None:
        caller = self.caller
        logger.log_sec(f"Timmy: {caller.key} (#{caller.pk}) {deed} (NPC #{self.npc.pk}).")

    def require(self, right: str) -> None:
        if not may(self.caller, self.npc, right):
            what = "read others' whispers to" if right == "whispers" else right
            raise self.refusal(f"You may not {what} {self.page.name_of(self.npc)}.")

    def number(self, meaning: str) -> int | None:
        if not self.text:
            return None
        if not re.fullmatch("#?[0-9]{1,9}", self.text):
            raise Refusal(f"After = goes the number of {meaning}. See |whelp {self.command.key}|n.")
        return int(self.text.lstrip("#"))

    @contextmanager
    def paging(self, title: str, rows: QuerySet, key: str = "pk") -> Iterator[list[Any]]:
        """The newest rows up to the number after `=`, oldest first, for the block to show."""
        if (last := self.number("the last one to show")) is not None:
            rows = rows.filter(**{f"{key}__lte": last})
        found = list(rows.order_by(f"-{key}")[: PAGE_ROWS + 1])
        self.page.heading(title)
        yield found[:PAGE_ROWS][::-1]
        if not found:
            self.page.text("There are none.", indent="  ")
        elif len(found) > PAGE_ROWS:
            self.page.text(f"For older ones, repeat this with: = {getattr(found[-1], key)}")

    @property
    def memory(self) -> Memory:
        return memory_of(self.npc)

    def player(self, *, create: bool = False) -> Speaker:
        """The one who was named, else the caller. The NPC need not have met them."""
        memory, name = self.memory, self.player_name
        speaker_of = partial(speaker_for, memory, self.npc, create=create)
        if name.lower() in ("", "me"):
            return speaker_of(self.caller)
        known = list(memory.speakers.filter(name__iexact=name))
        if len(known) == 1:
            return known[0]
        found = [each for each in _search(name) if is_character(each)]
        if not found:
            raise self.refusal(f"There is no character called {name}.")
        if len(found) > 1:
            raise self.refusal(f"{len(found)} characters are called {name}. Give their #id.")
        return speaker_of(found[0])

    def named_player(self, switch: str, *, create: bool = False) -> Speaker:
        """For a switch that needs a name, which may also follow the `=`."""
        self.player_name = self.player_name or self.text
        if not self.player_name:
            raise Refusal(f"Say whom: {self.command.key}/{switch} <npc>/<player>")
        return self.player(create=create)

    def confirm_erasure(self, question: str, erase: Callable[[], str]) -> None:
        self.page.text(question)
        self.command.confirm_erasure(str(self.page), erase)
        self.page.rows.clear()

    def readable(self, rows: QuerySet) -> QuerySet:
        return rows_for_staff(self.caller, self.npc, rows)

    def context(self) -> ConversationContext:
        """The conversation that was named. It is unsaved if nothing has been said in it."""
        attributes.refresh(self.npc)
        memory, speaker = self.memory, self.player()
        profile = profile_of(memory, self.npc)
        config = config_of(profile, self.npc)
        kind = config.scope
        if "whispers" in self.command.switches:
            kind = Conversation.Kind.WHISPER
            if not sees_whispers_of(self.caller, self.npc, speaker):
                self.require("whispers")
        elif self.player_name and speaker.pk and speaker.conversations.filter(kind="player"):
            kind = Conversation.Kind.PLAYER  # It may date from an earlier scope.
        conversation = conversation_for(memory, kind, speaker, create=False)
        return ConversationContext(self.npc, memory, profile, config, conversation, speaker)

    def begun_context(self) -> ConversationContext:
        ctx = self.context()
        if not ctx.conversation.pk:
            raise self.refusal(f"Nothing has been said in this conversation: {ctx.conversation}.")
        return ctx

    def _find_npc(self, name: str, accepts: Any) -> Any:
        found = list(filter(accepts, self.command.around()))
        if name:
            near = found and ObjectDB.objects.search_object(name, candidates=found, exact=False)
            found = list(near) or [thing for thing in _search(name) if accepts(thing)]
        if len(found) > 1:
            choices = ", ".join(f"{self.page.name_of(each)} (#{each.pk})" for each in found[:20])
            raise self.refusal(f"Say which, by name or #id: {choices}.")
        if not found:
            what = "Timmy" if accepts is is_timmy else "stock LLMNPC"
            raise self.refusal(f"There is no {what} {f'called {name}' if name else 'here'}.")
        return found[0]


def _search(name: str) -> list[Any]:
    return list(ObjectDB.objects.search_object(name))
