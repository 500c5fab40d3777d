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
from ..memory.players import Holdings
from ..models import Erasure, Speaker
from ..text.text import one_line
from .installation import as_id, game_is_running

BY_SPEAKER = "speaker:"


def player(options: dict[str, Any]) -> Iterator[str]:
    speaker, whispers = _find(options["player"]), not options["no_whispers"]
    held = Holdings(players.as_known(speaker), whispers=whispers)
    if path := options["export"]:
        lines = files.export_player(held.speakers, whispers=whispers)
        try:
            write_text(path, lines, overwrite=options["overwrite"])
        except files.MemoryChanged as error:
            raise CommandError(str(error)) from error
        yield f"Exported {_label(speaker)} to {path}."
    if options["forget"]:
        _forget(speaker)
        yield f"{_label(speaker)} is forgotten. What stays:"
        yield from (_row(f"{x.holder}: {x.what} ({x.why})") for x in held.what_stays())
        yield _row(players.BEYOND_REACH)
    elif not path:
        yield _label(speaker)
        for title, rows in _sections(held):
            yield from [title, *map(_row, rows)] if rows else ()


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
            f"{_label(each)}, known to {each.memory}"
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


def _sections(held: Holdings) -> Iterator[tuple[str, list[str]]]:
    known = {speaker.pk: speaker for speaker in held.speakers}
    npcs = {speaker.memory_id: speaker.memory.name for speaker in held.speakers}
    standings = regard.toward_each(held.ids, whispered=held.whispers)
    yield (
        "Known to",
        [
            _marked(
                f"{each.memory}, as {each}: {standings[pk].feeling} ({standings[pk].score:+})",
                "muted" * each.muted,
            )
            for pk, each in known.items()
        ],
    )
    yield (
        "Remembered",
        [
            _marked(
                f"{npcs.get(each.memory_id)}, {each.get_part_display().lower()}: {each.text}",
                players.state_of(each),
                "whispered" * (each.audience == "whisper"),
            )
            for each in players.with_names(held.entries.order_by("memory", "part", "pk"))
        ],
    )
    yield (
        "Deeds",
        [
            _marked(
                f"{npc}, {deed.at:%Y-%m-%d}: {regard.described(deed, whom=npc)}",
                "whispered" * deed.whispered,
            )
            for deed in held.deeds.order_by("pk")
            for npc in [known[deed.speaker_id].memory.name]
        ],
    )
    yield "Passed on as gossip", list(_gossip(held))
    yield (
        "Lines",
        [
            _marked(
                f"{known[line.speaker_id].memory.name}, {line.at:%Y-%m-%d %H:%M}, "
                f"{line.name}: {line.text}",
                "whispered" * line.conversation.whispered,
                "redacted" * line.redacted,
                "corrected" * line.corrected,
            )
            for line in held.lines.select_related("conversation").order_by("pk")
        ],
    )
    yield (
        "The guardian's log",
        [
            f"{npcs[each.memory_id]}, {each.outcome} ({each.reason}): {each.text}"
            for each in held.log.order_by("pk")
        ],
    )


def _gossip(held: Holdings) -> Iterator[str]:
    informants = profiles.informants()
    for speaker in held.speakers:
        npc = speaker.memory
        if hearers := [each for each, sources in informants.items() if npc in sources]:
            heard = f"{profiles.listed(hearers)}, from {npc.name}:"
            yield f"{heard} what they said and did aloud in its shared conversation"
            for fact in players.with_names(visibility.facts_in_public([speaker])):
                yield f"{heard} {fact.text}"


def _label(speaker: Speaker) -> str:
    return f"{players.name_of(speaker)} ({players.identity_of(speaker)})"


def _marked(text: str, *marks: str) -> str:
    return f"{text} [{', '.join(filter(None, marks))}]" if any(marks) else text


def _row(text: str) -> str:
    return f"  {one_line(text)}"
