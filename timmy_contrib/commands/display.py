"""Laying out memory for one reader: 78 columns, no boxes, and words beside every bar."""

import re
import textwrap
from collections.abc import Iterable, Iterator
from typing import Any
from unicodedata import east_asian_width

from ..agent import note_owners, working_memory
from ..agent.lines import Line, Role
from ..agent.prompt import Prompt
from ..agent.regard import KNOWN_AS, Regard, phrase
from ..agent.wording import DEFAULT_WORDING
from ..engine import markup
from ..game import dating
from ..game.upkeep import pressure
from ..memory import visibility
from ..memory.context import ConversationContext, plain_name
from ..models import Speaker
from ..text.text import one_line

WIDTH = 78
BAR_CELLS = 20

_NOT_ASCII = re.compile(r"[^\0-\x7f]")


class Page:
    """Collects rows. Whatever is given as text is shown as text."""

    def __init__(self, reader: Any) -> None:
        self.reader = reader
        self.rows: list[str] = []
        sessions = reader.sessions.all()
        self.screen_reader = any(each.protocol_flags.get("SCREENREADER") for each in sessions)
        self.width = min([WIDTH, *(each.get_client_size()[0] or WIDTH for each in sessions)])

    def __str__(self) -> str:
        return "\n".join(self.rows)

    def heading(self, text: str) -> None:
        if self.rows:
            self.rows.append("")
        self.rows += (f"|w{row}|n" for row in self._wrapped(text, "", ""))

    def text(self, text: str, *, indent: str = "") -> None:
        # Later rows are indented, so that no text can pass for the start of a row.
        self.rows += self._wrapped(text, indent, indent + "    ")

    def block(self, text: str) -> None:
        for row in filter(str.strip, text.splitlines()):
            self.text(row, indent="  ")

    def gauge(self, prompt: Prompt) -> None:
        filled = round(prompt.pressure * BAR_CELLS)
        bar = "" if self.screen_reader else f"[{'#' * filled}{'.' * (BAR_CELLS - filled)}] "
        used = min(prompt.demand, prompt.allowance)
        level = pressure.LEVELS.get(pressure.level_of(prompt.pressure))
        figures = f"{int(prompt.pressure * 100)}%, {used} of {prompt.allowance} tokens"
        self.text(f"Context: {bar}{figures}" + (f" ({level})" if level else ""))

    def notes(self, ctx: ConversationContext) -> None:
        """The speaker's own first, and all others under their owners' names."""
        notes = working_memory.of_kinds(visibility.notes_for_player(ctx), ctx.config.extra_kinds)
        owners = note_owners.by_owner(notes, first=ctx.speaker_id)
        if not owners:
            self.text("Nothing noted yet.", indent="  ")
        speakers = Speaker.objects.in_bulk(filter(None, owners))
        for owner, entries in owners.items():
            self.text(self._whose(speakers.get(owner)) if owner else "Everyone's", indent="  ")
            for kind, texts in entries.items():
                label = note_owners.label(kind, owner)
                if len(texts) == 1:
                    self.text(f"{label}: {texts[0]}", indent="    ")
                    continue
                self.text(f"{label}:", indent="    ")
                for text in texts:
                    self.text(text, indent="      ")

    def regard(self, regard: Regard, *, who: str, whom: str, figures: bool = False) -> None:
        """`who` did the deeds, to `whom`. Figures are for staff."""
        score = f" ({regard.score:+})" * figures
        self.text(f"{regard.feeling.capitalize()}{score}; {KNOWN_AS[regard.knows]}.", indent="  ")
        for reason in regard.reasons:
            weight = f" ({reason.weight:+.0f})" * figures
            self.text(f"{who} {phrase(reason, DEFAULT_WORDING, whom=whom)}{weight}.", indent="  ")

    def _whose(self, speaker: Speaker | None) -> str:
        character = speaker and speaker.character
        if character == self.reader:
            return "Yours"
        return f"{self.name_of(character) if character else speaker or 'Someone'}'s"

    def lines(
        self, ctx: ConversationContext, lines: Iterable[Line], *, numbered: bool = False
    ) -> None:
        lines, shown_date = list(lines), None
        speakers = Speaker.objects.filter(pk__in={line.speaker for line in lines})
        characters = {speaker.pk: speaker.character for speaker in speakers}
        for line in lines:
            if (date := dating.date_label(ctx, line.at)) != shown_date:
                self.text(shown_date := date, indent=" ")
            who = characters.get(line.speaker) if line.role is Role.PLAYER else ctx.npc
            name = self.name_of(who) if who else line.name
            said = {
                Role.EVENT: f"(Event) {line.text}",
                Role.TOOL: f"({name} uses {line.tool}.)",
            }.get(line.role, f"{name}: {line.text}")
            said += " (corrected, so shown to staff only)" * line.corrected
            self.text(f"{line.number}. {said}" if numbered else said, indent="  ")

    def title_of(self, ctx: ConversationContext) -> str:
        what = "your whispers" if ctx.conversation.whispered else "the talk"
        return f"{what} with {self.name_of(ctx.npc)}"

    def name_of(self, thing: Any) -> str:
        return plain_name(thing.get_display_name(self.reader))

    def _wrapped(self, text: str, first: str, later: str) -> Iterator[str]:
        text = one_line(text)
        # A screen reader would pause at each break.
        rows = (
            [first + text] if self.screen_reader else _wrap(text, max(self.width, 20), first, later)
        )
        # Telnet mistakes a row that ends in `|n` or a pipe for markup of its own.
        return (markup.escape(row, [self.reader]) + " " * row.endswith(("|", "|n")) for row in rows)


def _wrap(text: str, width: int, first: str, later: str) -> list[str]:
    """A Chinese character or an emoji takes two columns, so each gets a filler to be counted."""
    padded = _NOT_ASCII.sub(lambda char: char[0] + "\0" * (east_asian_width(char[0]) in "WF"), text)
    rows = textwrap.wrap(
        padded, width - 1, initial_indent=first, subsequent_indent=later, break_on_hyphens=False
    )
    return [row.replace("\0", "") for row in rows]
