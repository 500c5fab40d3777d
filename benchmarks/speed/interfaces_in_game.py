"""The part of `interfaces` that runs inside the game's Server."""

from functools import cache
from typing import Any

import evennia
from django.db import transaction
from django.test import Client
from evennia.contrib.rpg.llm import LLMNPC

from benchmarks.speed.in_game import fill_archive, fill_book
from tests.admin.pages import submit
from timmy_contrib import Timmy
from timmy_contrib.engine.threads import start_job
from timmy_contrib.memory import lore
from timmy_contrib.memory.context import context_for
from timmy_contrib.models import Profile, SavedPrompt

NPCS_A_CIRCLE = 5
ADMIN = "/admin/timmy_contrib/"
PAGES = {
    "overview": "memory/",
    "an NPC": "memory/{memory}/change/",
    "an NPC, searched": "memory/{memory}/change/?q=family",
    "an entry": "memory/{memory}/change/?entry={fact}",
    "books": "memory/books/",
    "conversations": "conversation/",
    "a conversation": "conversation/{talk}/change/",
    "a conversation, searched": "conversation/{talk}/change/?q=family",
    "why it said that": "conversation/{talk}/why/{reply}/",
    "lines": "archivedline/",
    "lines, searched": "archivedline/?q=family",
    "the guardian's log": "auditentry/",
    "players": "speaker/",
    "a player": "speaker/{speaker}/change/",
    "before forgetting a player": "speaker/{speaker}/forget/",
    "profiles": "profile/",
    "a profile": "profile/{profile}/change/",
    "exporting an NPC": "memory/{memory}/export/",
    "exporting a player": "speaker/{speaker}/export/",
}
FORMS: dict[str, tuple[str, dict[str, Any]]] = {
    "saving an NPC": (PAGES["an NPC"], {"own_persona": "A smith."}),
    "saving an entry": (PAGES["an entry"], {"text": "Player0 keeps goats."}),
    "adding lore": ("memory/{memory}/change/?lore=new", {"text": "The well is dry."}),
    "saving a summary": (PAGES["a conversation"], {"summary": "They spoke of the mill."}),
    "saving a profile": (PAGES["a profile"], {"lore_tokens": 200}),
    "previewing a prompt": ("memory/{memory}/preview/", {"character": "Player0", "text": "Who?"}),
}


@transaction.atomic
def populate(npc: Any, texts: list[str], size: dict[str, int]) -> None:
    """Other NPCs, who gossip in small circles, and visitors, who have each met two NPCs."""
    street = evennia.create_object(evennia.DefaultRoom, "Street")
    npcs = [evennia.create_object(Timmy, f"Villager{n}", street) for n in range(size["npcs"])]
    profile = Profile.objects.create(name="villager")
    for number, each in enumerate(npcs):
        each.db.timmy_profile = profile.name
        each.db.gossip_circles = [f"circle {number // NPCS_A_CIRCLE}"]
    npc.db.gossip_circles = ["circle 0"]
    for number in range(size["visitors"]):
        room = npc.location if number < size["company"] else street
        visitor = evennia.create_object(evennia.DefaultCharacter, f"Visitor{number}", room)
        for met in (npcs[number % len(npcs)], npc):
            fill_archive(met, visitor, texts[number:], lines=2, of=0)
    fill_book(npc, [f"{text} ({n})" for n, text in enumerate(texts[: size["lore"]])])
    for name, typeclass in (("Twin", Timmy), ("Guard", LLMNPC), ("Porter", LLMNPC)):
        evennia.create_object(typeclass, name, street)


def ids(npc: Any, character: Any) -> dict[str, int]:
    ctx = context_for(npc, character)
    return {
        "memory": ctx.memory.pk,
        "talk": ctx.conversation.pk,
        "speaker": ctx.speaker_id,
        "fact": ctx.memory.entries.facts().order_by("pk").last().pk,
        "lore": lore.add(ctx.memory, "The mill stands by the weir.").pk,
        "profile": Profile.objects.get(name="villager").pk,
    }


def load_pages(ids: dict[str, int]) -> list[str]:
    """Their names. Django reads its templates and routes at a first visit, which is not timed."""
    client = _client()
    for name in ("overview", "an entry", "a conversation", "a player", "a profile"):
        assert client.get(ADMIN + PAGES[name].format(**ids)).status_code == 200
    return [*PAGES, *FORMS]


def visit(name: str, ids: dict[str, int]) -> None:
    """On a worker, as Evennia's web server would. A failure leaves a traceback in the log."""
    client, reply = _client(), SavedPrompt.objects.filter(conversation=ids["talk"]).last().reply
    address, changes = FORMS.get(name) or (PAGES[name], {})
    address = ADMIN + address.format(**ids, reply=reply.number)

    def load() -> None:
        response = submit(client, address, **changes) if changes else client.get(address)
        assert response.status_code == 200 and b"errorlist" not in response.getvalue(), name

    start_job(load)


@cache
def _client() -> Client:
    client = Client()
    client.force_login(evennia.AccountDB.objects.get(username="admin"))
    return client
