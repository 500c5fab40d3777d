"""What the staff command shows and changes about one player."""

import re

from django.db.models import QuerySet

from ..engine.threads import on_reactor, start_job
from ..memory import erasure, game_notes, players, regard
from ..memory.visibility import own_rows, sees_whispers_of
from ..models import Deed, Speaker
from .base import Refusal
from .display import Page
from .staff_request import PAGE_ROWS, StaffRequest


def standing(request: StaffRequest) -> None:
    given = request.player_name and request.text
    speaker, page = request.named_player("regard"), request.page
    if given:
        speaker = _set_standing(request, given)
    whispered = sees_whispers_of(request.caller, request.npc, speaker)
    toward = regard.toward(speaker.pk or 0, whispered=whispered)
    page.heading(f"{request.memory.name}'s regard for {speaker}")
    page.regard(toward, who=speaker.name, whom=request.memory.name, figures=True)
    if deeds := list(_deeds(request, speaker).order_by("-pk")[:PAGE_ROWS]):
        page.heading("The latest deeds")
    for deed in deeds:
        page.text(f"{deed.pk}. {regard.described(deed, whom=request.memory.name)}", indent="  ")
    if notes := list(game_notes.about(speaker.pk or 0, whispered=whispered)):
        page.heading("The game's notes")
    for note in notes:
        page.text(f"{note.key}: {note.rendered}" if note.key else note.rendered, indent="  ")


def _set_standing(request: StaffRequest, text: str) -> Speaker:
    if not (given := re.fullmatch(r"([-+]?[0-9]{1,9})(?:[ ,:]+(.*))?", text)):
        raise Refusal("After = goes the new standing, from -100 to 100, and then any reason.")
    speaker = request.player(create=True)
    with request.refusing():
        score = regard.set_to(speaker, int(given[1]), given[2] or "")
    request.log(f"set the standing of #{speaker.character_id} to {score:+}")
    request.page.text(f"The standing aloud is now {score:+}.")
    return speaker


def pardon(request: StaffRequest) -> None:
    number = request.number("a deed") if request.player_name else None
    speaker = request.named_player("pardon")
    if number is not None:
        if not _deeds(request, speaker).filter(pk=number).delete()[0]:
            raise Refusal("After = goes the number of a deed, as timmy/regard shows it.")
        request.log(f"removed a deed of #{speaker.character_id}")
        request.page.text(f"Deed {number} no longer counts.")
        return
    if speaker.pk:
        regard.pardon(speaker, whispered=sees_whispers_of(request.caller, request.npc, speaker))
        request.log(f"pardoned #{speaker.character_id}")
    request.page.text(f"{request.memory.name} holds nothing for or against {speaker} now.")


def _deeds(request: StaffRequest, speaker: Speaker) -> QuerySet:
    whispered = sees_whispers_of(request.caller, request.npc, speaker)
    return own_rows(Deed.objects.all(), speaker.pk or 0, whispered=whispered)


def forget(request: StaffRequest) -> None:
    """It asks even if there is nothing to erase, or it would tell who has whispered."""
    speaker = request.named_player("forget")
    memory, whispers = request.memory, sees_whispers_of(request.caller, request.npc, speaker)

    def erase() -> str:
        held = players.Holdings(speaker.in_any_disguise(), whispers=whispers)
        erasure.forget(speaker)
        request.log(f"had #{speaker.character_id} forgotten")
        start_job(lambda: on_reactor(show, held.what_stays(within=memory)))
        return "The player is forgotten."

    def show(remnants: list[players.Remnant]) -> None:
        page = Page(request.caller)
        page.heading(f"What stays of {speaker}")
        for each in remnants:
            page.text(f"{each.what} ({each.why})", indent="  ")
        page.text(players.BEYOND_REACH, indent="  ")
        request.caller.msg(str(page))

    request.confirm_erasure(
        f"Erase all that {speaker} told {request.memory.name}, and the replies, for good? (yes/no)",
        erase,
    )
