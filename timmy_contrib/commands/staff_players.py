"""What the staff command shows and changes about one player."""

from ..engine.threads import on_reactor, start_job
from ..memory import erasure, game_notes, players, regard
from ..memory.visibility import sees_whispers_of
from .display import Page
from .staff_actions import log_action
from .staff_request import StaffRequest


def standing(request: StaffRequest) -> None:
    speaker, page = request.named_player("regard"), request.page
    whispered = sees_whispers_of(request.caller, request.npc, speaker)
    toward = regard.toward(speaker.pk or 0, whispered=whispered)
    page.heading(f"{request.memory.name}'s regard for {speaker}")
    page.regard(toward, who=speaker.name, whom=request.memory.name, figures=True)
    if notes := list(game_notes.about(speaker.pk or 0, whispered=whispered)):
        page.heading("The game's notes")
    for note in notes:
        page.text(f"{note.key}: {note.rendered}" if note.key else note.rendered, indent="  ")


def pardon(request: StaffRequest) -> None:
    speaker = request.named_player("pardon")
    if speaker.pk:
        regard.pardon(speaker, whispered=sees_whispers_of(request.caller, request.npc, speaker))
        log_action(request, f"pardoned #{speaker.character_id}")
    request.page.text(f"{request.memory.name} holds nothing for or against {speaker} now.")


def forget(request: StaffRequest) -> None:
    """It asks even if there is nothing to erase, or it would tell who has whispered."""
    speaker = request.named_player("forget")

    whispers = sees_whispers_of(request.caller, request.npc, speaker)

    def erase() -> str:
        speakers = list(speaker.in_any_disguise().select_related("memory"))
        erasure.forget(speaker)
        log_action(request, f"had #{speaker.character_id} forgotten")
        start_job(lambda: on_reactor(show, players.what_stays(speakers, whispers=whispers)))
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
