"""A player's standing with an NPC and the game's notes on them, on that player's page."""

from functools import partial
from typing import Any

from django.http import HttpRequest, HttpResponse

from ..agent.regard import KNOWN_AS, Regard, phrase
from ..agent.wording import DEFAULT_WORDING
from ..memory import game_notes, regard
from ..models import Speaker
from .base import TimmyAdmin, may, visible
from .conversation import do_and_log


def panels(request: HttpRequest, speaker: Speaker) -> dict[str, Any]:
    whispered = may(request, "view_whispers")
    aloud, private = (regard.toward(speaker.pk, whispered=each) for each in (False, whispered))
    standings = [_standing("Regard", aloud, speaker)]
    if private != aloud:
        standings.append(_standing("Regard in whispers", private, speaker))
    return {"standings": standings, "game_notes": game_notes.about(speaker.pk, whispered=whispered)}


def _standing(title: str, found: Regard, speaker: Speaker) -> tuple[str, Regard, str, list[Any]]:
    deed = partial(phrase, words=DEFAULT_WORDING, whom=speaker.memory.name)
    return title, found, KNOWN_AS[found.knows], [(deed(each), each) for each in found.reasons]


def pardon(admin: TimmyAdmin, request: HttpRequest, speaker: Speaker) -> HttpResponse:
    if request.method == "POST":
        step = partial(regard.pardon, speaker, whispered=may(request, "view_whispers"))
        return do_and_log(admin, request, speaker, step, "The standing is cleared.")
    effect = f"Nothing that {speaker} has done counts for or against them. Their lines stay."
    return admin.page(request, "confirm", speaker, title="Clear the standing", effect=effect)


def remove_note(
    admin: TimmyAdmin, request: HttpRequest, speaker: Speaker, *, note_id: int
) -> HttpResponse:
    note = visible(request, speaker.entries.filter(part="game_note")).get(pk=note_id)
    if request.method == "POST":
        return do_and_log(admin, request, speaker, note.delete, "The note is removed.")
    effect = f"This leaves the NPC's prompts, until game code writes it again: {note.rendered}"
    return admin.page(request, "confirm", speaker, title="Remove the note", effect=effect)
