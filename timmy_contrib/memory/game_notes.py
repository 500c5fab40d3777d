"""The game's own notes on a player, such as a tab, a ban or a quest's stage."""

from django.db import transaction
from django.db.models import QuerySet

from ..agent.lines import speech
from ..agent.wording import fill
from ..models import GameNote, Speaker
from ..models.purging import purge
from ..text.text import one_line
from . import visibility
from .context import ConversationContext

KEY_CHARS = 80
NOTE_CHARS = 500
MOST_NOTES = 20  # for one player


@transaction.atomic
def keep(speaker: Speaker, text: str, *, key: str, whispered: bool) -> None:
    """It takes the place of the note with that key. Raises `ValueError` past a limit."""
    text = one_line(text)
    if len(text) > NOTE_CHARS:
        raise ValueError(f"A note can have {NOTE_CHARS} characters, not {len(text)}.")
    if len(key) > KEY_CHARS or not key.isprintable():
        raise ValueError(f"A key can have up to {KEY_CHARS} printable characters.")
    notes = GameNote.objects.filter(speaker=speaker)
    new = {"key": key, "text": text, "whispered": whispered}
    if notes.filter(**new).exists():
        return  # and keeps its place, so that the prompt holds still
    if key:
        remove(speaker, key=key)
    if notes.count() >= MOST_NOTES:
        raise ValueError(f"A player can have {MOST_NOTES} notes. Replace or remove one by its key.")
    GameNote.objects.create(speaker=speaker, **new)


def remove(speaker: Speaker, *, key: str) -> None:
    purge(GameNote.objects.filter(speaker=speaker.pk or 0, key=key))


def about(speaker_id: int, *, whispered: bool) -> QuerySet:
    """The newest first, since a prompt cuts long notes at their end."""
    notes = visibility.own_rows(GameNote.objects.all(), speaker_id, whispered=whispered)
    return notes.order_by("-at", "-pk")


def for_prompt(ctx: ConversationContext, speaker: Speaker | None) -> str:
    if not (speaker and speaker.pk):
        return ""
    texts = about(speaker.pk, whispered=ctx.conversation.whispered).values_list("text", flat=True)
    row = ctx.config.words.game_note
    return "\n".join(speech(fill(row, name=speaker.name, note=text)) for text in texts)
