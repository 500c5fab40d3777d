"""One player's page, across all NPCs and disguises, and what its buttons do.

Mute, regard and pardon are one NPC's, so their routes take the speaker that this NPC knows.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from ..agent.regard import KNOWN_AS, MOST
from ..engine.threads import on_reactor
from ..files import export_player
from ..memory import moderation, players, profiles, regard
from ..memory.players import Holdings
from ..models import ArchivedLine, AuditEntry, Deed, Memory, Part, Speaker
from .base import TimmyAdmin, address_of, and_back, download, may, require, url, visible
from .editors import RIGHTS
from .tables import Row, Tables


class RegardForm(forms.Form):
    score = forms.IntegerField(min_value=-MOST, max_value=MOST)
    reason = forms.CharField(required=False)


def show(admin: TimmyAdmin, request: HttpRequest, speaker: Speaker) -> HttpResponse:
    if request.method == "POST":
        require(request, "change_speaker")
    held = _held(request, speaker)
    aloud, private = (regard.toward_each(held.ids, whispered=x) for x in (False, held.whispers))
    known = [(x, aloud[x.pk], KNOWN_AS[aloud[x.pk].knows], private[x.pk]) for x in held.speakers]
    context = {
        "title": players.label_of(speaker),
        "known": known,
        "tables": _tables(request, held),
        "may_change": may(request, "change_speaker"),
        "may_export": may(request, "view_conversation", "view_fact"),
        "may_see_history": held.whispers,
        "may_forget": may(request, "delete_speaker"),
    }
    return admin.page(request, "player", speaker, **context)


def _tables(request: HttpRequest, held: Holdings) -> Tables:
    tables, npcs = Tables(request), held.npcs

    def deeds(page: list[Deed]) -> Iterator[Row]:
        for deed in page:
            npc = npcs[deed.speaker_id]
            address = and_back(url("speaker_deed", deed.speaker_id, deed.pk), request, "#deeds")
            tools = [("Remove…", address)] * may(request, "change_speaker")
            marks = ["whispered" * deed.whispered]
            text = regard.described(deed, whom=npc)
            yield Row(text, npc, deed.at, (deed.kind, ""), marks=marks, tools=tools)

    def lines(page: list[ArchivedLine]) -> Iterator[Row]:
        for line in page:
            source = (f"line {line.number}", address_of(line))
            marks = ["whispered" * line.conversation.whispered, "redacted" * line.redacted]
            marks.append("corrected" * line.corrected)
            text = f"{line.name}: {line.text}"
            yield Row(text, npcs[line.speaker_id], line.at, source, marks=marks)

    def log(page: list[AuditEntry]) -> Iterator[Row]:
        for each in page:
            npc = npcs[each.speaker_id]
            yield Row(each.text, npc, each.at, (each.reason, ""), marks=[each.outcome])

    tables.add_entries(held.entries)
    tables.add("Deeds", held.deeds.order_by("-pk"), deeds)
    if may(request, "view_conversation"):
        tables.add("Lines", tables.found_lines(held.lines.select_related("conversation")), lines)
    if may(request, "view_auditentry"):
        tables.add("Guardian's log", held.log.order_by("-pk"), log)
    informants = profiles.informants()

    def hearers(source: Memory) -> str:
        npcs = [each for each, sources in informants.items() if source in sources]
        return f"through {profiles.listed(npcs)}: "

    telling = {source for sources in informants.values() for source in sources}
    tables.add_gossip(Speaker.objects.filter(pk__in=held.ids, memory__in=telling), hearers)
    return tables


def export(_: TimmyAdmin, request: HttpRequest, speaker: Speaker) -> HttpResponse:
    held = _held(request, speaker)
    lines = export_player(held.speakers, whispers=held.whispers)
    return download(lines, name=players.name_of(speaker))


def forget(admin: TimmyAdmin, request: HttpRequest, speaker: Speaker) -> HttpResponse:
    """How much went is not reported: that would count the whispers."""
    held, name = _held(request, speaker), players.name_of(speaker)
    if is_done := request.method == "POST":
        players.forget(speaker)
        on_reactor(admin.log_change, request, speaker, "Forgotten by every NPC.")
        admin.message_user(request, "The player is forgotten.", messages.SUCCESS)
    remnants = held.what_stays()
    readable = [each for each in remnants if may(request, _RIGHT_TO[each.kind])]
    context: dict[str, Any] = {
        "title": f"{name} is forgotten" if is_done else f"Forget {name}",
        "is_done": is_done,
        "npcs": dict.fromkeys(each.memory for each in held.speakers),
        "remnants": readable,
        "is_partial": not may(request, "view_conversation", "view_fact"),
        "beyond_reach": players.BEYOND_REACH,
    }
    is_left = visible(request, Speaker.objects.filter(pk=speaker.pk)).exists()
    return admin.page(request, "forget", speaker if is_left else None, **context)


_RIGHT_TO = {part: f"view_{right}" for part, right in RIGHTS.items()} | {
    "standing": "view_speaker",
    "lore": "view_fact",
    "line": "view_conversation",
}


def mute(admin: TimmyAdmin, request: HttpRequest, speaker: Speaker) -> HttpResponse:
    """The form says which way, so that a second click does not undo the first."""
    if request.method == "POST":
        muted = bool(request.POST.get("muted"))
        if muted == speaker.muted:
            admin.message_user(request, "That was so already.")
            return redirect(admin.way_back(request, speaker))
        step = partial(moderation.set_muted, speaker, muted=muted)
        return admin.do(request, speaker, step, "Muted." if muted else "Unmuted.")
    effect = (
        f"{speaker.memory.name} neither answers nor archives what a muted player says, and lines "
        "that wait for an answer get none. Other NPCs are not affected."
    )
    shown = {"title": "Unmute" if speaker.muted else "Mute", "effect": effect, "is_mute": True}
    return admin.page(request, "confirm", speaker, **shown)


def set_regard(admin: TimmyAdmin, request: HttpRequest, speaker: Speaker) -> HttpResponse:
    form = RegardForm(request.POST)
    try:
        if not form.is_valid():
            raise ValueError(" ".join(error for errors in form.errors.values() for error in errors))
        step = partial(regard.set_to, speaker, **form.cleaned_data)
        if not getattr(profiles.configs().get(speaker.memory), "regard", True):
            admin.warn(
                request, f"{speaker.memory} has regard turned off, so this reaches no prompt."
            )
        return admin.do(request, speaker, step, "The standing is set.")
    except ValueError as error:
        admin.message_user(request, f"The standing was not changed. {error}", messages.ERROR)
        return redirect(admin.way_back(request, speaker))


def pardon(admin: TimmyAdmin, request: HttpRequest, speaker: Speaker) -> HttpResponse:
    step = partial(regard.pardon, speaker, whispered=may(request, "view_whispers"))
    effect = f"{speaker.memory.name} holds nothing for or against {speaker}. Their lines stay."
    shown = {"title": "Clear the standing", "effect": effect}
    return admin.confirm(request, speaker, step, "The standing is cleared.", **shown)


def remove_deed(
    admin: TimmyAdmin, request: HttpRequest, speaker: Speaker, *, deed_id: int
) -> HttpResponse:
    deed = visible(request, speaker.deeds.all()).get(pk=deed_id)
    effect = f"This no longer counts: {regard.described(deed, whom=speaker.memory.name)}"
    shown = {"title": "Remove the deed", "effect": effect}
    return admin.confirm(request, speaker, deed.delete, "The deed is removed.", **shown)


def remove_note(
    admin: TimmyAdmin, request: HttpRequest, speaker: Speaker, *, note_id: int
) -> HttpResponse:
    note = visible(request, speaker.entries.filter(part=Part.GAME_NOTE)).get(pk=note_id)
    effect = f"This leaves the NPC's prompts, until game code writes it again: {note.rendered}"
    shown = {"title": "Remove the note", "effect": effect}
    return admin.confirm(request, speaker, note.delete, "The note is removed.", **shown)


def _held(request: HttpRequest, speaker: Speaker) -> Holdings:
    return Holdings(players.as_known(speaker), whispers=may(request, "view_whispers"))
