"""`evennia timmy player`: all that every NPC holds on one player."""

import time
from collections.abc import Callable, Iterator
from typing import Any

from django.core.management.base import CommandError
from django.db import connection
from django.db.models import Q

from .. import files
from ..files.textfiles import write_text
from ..memory import housekeeping, players, profiles, regard, visibility
from ..memory.players import Holdings, label_of
from ..models import Erasure, Speaker
from ..text.text import one_line
from .installation import as_id, game_is_running

BY_SPEAKER = "speaker:"


def player(options: dict[str, Any]) -> Iterator[str]:
    speaker, whispers = _find(options["player"]), not options["no_whispers"]
    held = Holdings(players.as_known(speaker), whispers=whispers)
    if path := options["export"]:
        lines = files.export_player(held.speakers, whispers=whispers)
        write_text(path, lines, overwrite=options["overwrite"])
        yield f"Exported {label_of(speaker)} to {path}."
    if options["forget"]:
        _forget(speaker)
        yield f"{label_of(speaker)} is forgotten. What stays:"
        yield from (_row(f"{x.holder}: {x.what} ({x.why})") for x in held.what_stays())
        yield _row(players.BEYOND_REACH)
    elif not path:
        yield label_of(speaker)
        for title, section in _SECTIONS.items():
            if rows := list(section(held)):
                yield title
                yield from map(_row, rows)


def _find(name: str) -> Speaker:
    if name.startswith(BY_SPEAKER):
        wanted = Q(pk=as_id(name.removeprefix(BY_SPEAKER)) or 0)
    elif pk := as_id(name):
        wanted = Q(character=pk)
    else:  # An NPC numbers namesakes: "Ana (2)".
        wanted = Q(name__iexact=name) | Q(name__istartswith=f"{name} (")
        wanted |= Q(character__db_key__iexact=name)
    rows = players.listed(Speaker.objects.filter(wanted))
    found = list({each.character_id or -each.pk: each for each in rows}.values())
    if not found:
        raise CommandError(f"No NPC holds anything on {name}. Give a whole name, or an id.")
    if len(found) > 1:
        choices = (
            f"{each.character_id or BY_SPEAKER + str(each.pk)}  "
            f"{label_of(each)}, known to {each.memory}"
            for each in found
        )
        raise CommandError("\n  ".join(["Say which, by the first word of its row:", *choices]))
    return found[0]


def _forget(speaker: Speaker) -> None:
    if not game_is_running():
        players.forget(speaker)
        return
    with connection.execute_wrapper(_after_a_pause):
        players.forget(speaker)
    # The game sweeps up after any erasure that it finds, and so empties its own caches.
    Erasure.objects.create()


def _after_a_pause(execute: Callable[..., Any], sql: str, *rest: Any) -> Any:
    """SQLite has one write lock and no queue for it, so the game needs a gap between batches."""
    if not (connection.in_atomic_block or sql.startswith("SELECT")):
        time.sleep(housekeeping.PAUSE_SECONDS)
    return execute(sql, *rest)


def _standings(held: Holdings) -> Iterator[str]:
    standings = regard.toward_each(held.ids, whispered=held.whispers)
    for speaker in held.speakers:
        standing = standings[speaker.pk]
        text = f"{speaker.memory}, as {speaker}: {standing.feeling} ({standing.score:+})"
        yield _marked(text, "muted" * speaker.muted)


def _entries(held: Holdings) -> Iterator[str]:
    npcs = {speaker.memory_id: speaker.memory.name for speaker in held.speakers}
    for entry in players.with_names(held.entries.order_by("memory", "part", "pk")):
        text = f"{npcs.get(entry.memory_id)}, {entry.get_part_display().lower()}: {entry.text}"
        yield _marked(text, players.state_of(entry), "whispered" * (entry.audience == "whisper"))


def _deeds(held: Holdings) -> Iterator[str]:
    for deed in held.deeds.order_by("pk"):
        npc = held.npcs[deed.speaker_id]
        text = f"{npc}, {deed.at:%Y-%m-%d}: {regard.described(deed, whom=npc)}"
        yield _marked(text, "whispered" * deed.whispered)


def _lines(held: Holdings) -> Iterator[str]:
    for line in held.lines.select_related("conversation").order_by("pk"):
        yield _marked(
            f"{held.npcs[line.speaker_id]}, {line.at:%Y-%m-%d %H:%M}, {line.name}: {line.text}",
            "whispered" * line.conversation.whispered,
            "redacted" * line.redacted,
            "corrected" * line.corrected,
        )


def _log(held: Holdings) -> Iterator[str]:
    npcs = {speaker.memory_id: speaker.memory.name for speaker in held.speakers}
    for row in held.log.order_by("pk"):
        yield f"{npcs[row.memory_id]}, {row.outcome} ({row.reason}): {row.text}"


def _gossip(held: Holdings) -> Iterator[str]:
    informants = profiles.informants()
    for speaker in held.speakers:
        npc = speaker.memory
        if hearers := [each for each, sources in informants.items() if npc in sources]:
            heard = f"{profiles.listed(hearers)}, from {npc.name}:"
            yield f"{heard} what they said and did aloud in its shared conversation"
            for fact in players.with_names(visibility.facts_in_public([speaker])):
                yield f"{heard} {fact.text}"


_SECTIONS = {
    "Known to": _standings,
    "Remembered": _entries,
    "Deeds": _deeds,
    "Passed on as gossip": _gossip,
    "Lines": _lines,
    "The guardian's log": _log,
}


def _marked(text: str, *marks: str) -> str:
    return f"{text} [{', '.join(filter(None, marks))}]" if any(marks) else text


def _row(text: str) -> str:
    return f"  {one_line(text)}"
