"""Giving an NPC the memory in a file: all of it, or none."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from django.db import transaction
from django.db.models import F, Q
from evennia.objects.models import ObjectDB

from .. import search
from ..agent import upgrading
from ..agent.echoes import Source
from ..engine.objects import is_character
from ..memory import attributes, erasure, housekeeping, lore
from ..memory.context import conversation_for, memory_of, scope_of
from ..memory.gossip import listeners_of
from ..memory.sweeping import sweep
from ..memory.tombstones import Reason
from ..models import (
    ArchivedLine,
    AuditEntry,
    Consolidation,
    Conversation,
    Deed,
    Echo,
    Entry,
    Lore,
    Memory,
    Speaker,
    Tombstone,
)
from . import records
from .conversion import keep_players_apart
from .exporting import own_persona, settings_of
from .parsing import Contents
from .textfiles import FileProblem
from .writing import Writer

Erased = dict[str, list[records.Line]]  # by the reason of their tombstones

# The fields by which each end of an echo is found again, since an import gives it a new id.
_RECOGNISED_BY = {
    "reply": ("conversation__memory", "at", "text"),
    "line": ("conversation__memory", "at", "text"),
    "entry": ("memory", "part", "said_at", "terms"),
}


def import_memory(
    npc: Any,
    contents: Contents,
    *,
    replace: bool = False,
    speakers: Mapping[str, int] | None = None,
    progress: Callable[[int], object] = lambda records_written: None,
) -> list[str]:
    """Returns a report, in sentences. `speakers` maps names in the file to character ids.

    Raises `FileProblem`.
    """
    characters = _attach(contents.all(records.Speaker), speakers or {})
    # An erasure that is under way may yet have to reach other NPCs, through the rows replaced here.
    housekeeping.finish(sweep)
    attributes.refresh(npc)
    with transaction.atomic():
        memory = memory_of(npc)
        # Writing first takes the lock, and tells work in flight that its lines are gone.
        Memory.objects.filter(pk=memory.pk).update(erasures=F("erasures") + 1)
        had_memory = _holds_anything(memory)
        if had_memory and not replace:
            raise FileProblem(
                f"{memory.name} already has a memory. Export it to keep a copy, "
                "and add --replace to erase it, lore included."
            )
        erased = _erased_since(contents, memory)
        gossip = _gossip_of(memory) if had_memory else []
        _empty(memory)
        if had_memory:
            search.scrub()
        writer = Writer(memory, progress)
        writer.write(contents, characters)
        _link_again(gossip)
        changes = list(_add_missing_books(contents.all(records.BookEntry)))
        progress(len(contents.all(records.BookEntry)))
        # Attributes come last, because a rollback does not reach Evennia's cache of them.
        changes += _adopt_header(npc, memory, contents.header, replace=replace)
        shared = conversation_for(memory, Conversation.Kind.SHARED, None, create=False)
        attributes.show(npc, shared, force=True)
        _link_hearsay(memory)
        changes += _erase_again(erased, writer)
    counts = (
        f"{label}: {len(contents.all(kind))}"
        for label, kind in (
            ("Conversations", records.Conversation),
            ("lines", records.Line),
            ("facts", records.Fact),
        )
    )
    locked = [*contents.all(records.Fact), *contents.all(records.BookEntry)]
    if locks := sorted({each.lock for each in locked if each.lock}):
        changes.append(f"Check that these locks on lore suit this game: {'; '.join(locks[:20])}.")
    imported = f"Imported into {memory.name} (#{npc.pk}). {', '.join(counts)}."
    return [imported, *contents.remarks, *changes, *_attachments(contents, characters)]


def _holds_anything(memory: Memory) -> bool:
    own = {"conversation__memory": memory}
    rows = (
        ArchivedLine.objects.filter(**own),
        memory.entries.all(),
        memory.lore.all(),
        memory.speakers.filter(muted=True),
        Deed.objects.filter(speaker__memory=memory),
    )
    return any(each.exists() for each in rows)


def _empty(memory: Memory) -> None:
    for model in (AuditEntry, Entry, Lore, Consolidation, Conversation, Speaker):
        model._base_manager.filter(memory=memory).delete()


def _erased_since(contents: Contents, memory: Memory) -> Erased:
    """The file's lines that have tombstones. Call it before the memory is emptied."""
    kinds = {each.id: each.kind for each in contents.all(records.Conversation)}
    ids = {each.id: each.character and each.character.id for each in contents.all(records.Speaker)}
    stones = defaultdict(list)
    for stone in Tombstone.objects.exclude(reason=Reason.GONE):
        stones[stone.number, stone.at].append(stone)
    # A line that this NPC still has was redacted only in a copy.
    held = ArchivedLine.objects.filter(conversation__memory=memory, redacted=False)
    standing = set(held.values_list("conversation__kind", "number", "at"))
    erased: Erased = defaultdict(list)
    for line in contents.all(records.Line):
        kind, character = kinds[line.conversation], ids.get(line.speaker or 0)
        for stone in stones.get((line.number, line.at), ()):
            if stone.kind not in ("", kind) or (
                character and stone.character not in (None, character)
            ):
                continue
            if line.redacted and stone.reason == Reason.REDACTED:
                continue
            if stone.reason != Reason.REDACTED or (kind, line.number, line.at) not in standing:
                erased[stone.reason].append(line)
    return erased


def _erase_again(erased: Erased, writer: Writer) -> Iterator[str]:
    """Yields a sentence on each erasure. One may take along what a later one is about."""

    def rows(reason: str) -> Iterator[ArchivedLine]:
        ids = {writer.ids["line"][line.conversation, line.number] for line in erased[reason]}
        return (row for pk in sorted(ids) for row in ArchivedLine.objects.filter(pk=pk))

    def speakers(reason: str) -> Iterator[Speaker]:
        ids = {writer.ids["speaker"][line.speaker] for line in erased[reason] if line.speaker}
        return (row for pk in sorted(ids) for row in Speaker.objects.filter(pk=pk))

    for speaker in speakers(Reason.FORGOTTEN):
        erasure.forget(speaker)
        yield f"{speaker} has been forgotten since this file was written, and stays so."
    for speaker in speakers(Reason.DELETED):
        if not speaker.character_id:
            erasure.mark_deleted(speaker)
            yield f"{speaker} has been deleted, so their facts and private lines are left out."
    if replies := [row.pk for row in rows(Reason.REPEATED)]:
        erasure.delete(writer.memory.pk, replies)
        yield f"Replies that repeat what another NPC has forgotten are left out: {len(replies)}."
    if lines := list(rows(Reason.REDACTED)):
        for row in lines:
            erasure.redact(row)
        yield f"Lines that have been redacted since stay so: {len(lines)}."


def _gossip_of(memory: Memory) -> list[dict[str, Any]]:
    """The replies that repeat a line or a fact across two memories. No export holds those links."""
    said_here = Q(reply__conversation__memory=memory)
    from_here = Q(line__conversation__memory=memory) | Q(entry__memory=memory)
    columns = (f"{end}__{name}" for end, names in _RECOGNISED_BY.items() for name in names)
    links = Echo.objects.filter((said_here & ~from_here) | (from_here & ~said_here))
    return list(links.values(*columns))


def _link_again(gossip: list[dict[str, Any]]) -> None:
    def find(model: Any, end: str, link: dict[str, Any]) -> Any:
        wanted = {name: link[f"{end}__{name}"] for name in _RECOGNISED_BY[end]}
        return None if None in wanted.values() else model.objects.filter(**wanted).first()

    for link in gossip:
        line, fact = find(ArchivedLine, "line", link), find(Entry, "entry", link)
        if (line or fact) and (reply := find(ArchivedLine, "reply", link)):
            Echo.of(reply.pk, Source.of(line.plain()) if line else fact.as_source()).save()


def _link_hearsay(memory: Memory) -> None:
    """Where the links between this memory and its circles are lost, or were never made."""
    if not (mates := listeners_of(memory.pk)):
        return
    talks = Conversation.objects.filter(memory__in=[memory.pk, *mates])
    memories = dict(talks.values_list("pk", "memory"))
    public = set(talks.filter(speaker=None).values_list("pk", flat=True))
    lines = list(ArchivedLine.objects.filter(conversation__in=talks, redacted=False).plain())
    known = set(Echo.objects.filter(reply__conversation__in=talks).values_list("reply", "line"))
    Echo.objects.bulk_create(
        Echo.of(reply.id, source)
        for reply, source in upgrading.gossip(lines, memories, public)
        if memory.pk in (memories[reply.conversation], memories[source.conversation or 0])
        and (reply.id, source.line) not in known
    )


def _adopt_header(
    npc: Any, memory: Memory, header: records.Header, *, replace: bool
) -> Iterator[str]:
    own = {"persona": own_persona(memory, npc), **settings_of(npc)}
    if header.scope == "player":
        if profile := keep_players_apart(memory, npc):
            yield f'It has the profile "{profile}" now, because this memory is kept per player.'
    elif scope_of(memory, npc) == "player" and (
        memory.conversations.filter(kind=Conversation.Kind.SHARED, last_number__gt=0).exists()
    ):
        yield "The shared conversation lies unused until the NPC's scope is set to shared."
    for name, held in own.items():
        if not (given := getattr(header, name)) or given == held:
            continue
        if held and not replace:
            yield f"The NPC keeps its own {name}. With --replace it would get the file's."
        else:
            npc.attributes.add(name, given)
            yield f"db.{name} was set from the file."


def _attachments(contents: Contents, characters: Mapping[int, Any]) -> Iterator[str]:
    speakers = contents.all(records.Speaker)
    pairs = [(each.name, characters.get(each.id)) for each in speakers]
    if attached := [f"{name} = {who.key} (#{who.pk})" for name, who in pairs if who]:
        yield f"Attached: {', '.join(attached)}."
    if strangers := [name for name, who in pairs if not who]:
        yield (
            f"Left unattached: {', '.join(strangers)}. No player reaches their private "
            "conversations. To attach one, import again with --replace --speaker NAME=ID."
        )


def _attach(speakers: Sequence[records.Speaker], chosen: Mapping[str, int]) -> dict[int, Any]:
    """Characters by speaker id: those `chosen` by name, and the very ones that were exported.

    A wrong guess would leak whispers. Raises `FileProblem`.
    """
    attached: dict[int, Any] = {}
    for name, character_id in chosen.items():
        speaker, character = _named(speakers, name), _object(character_id)
        if not is_character(character):
            raise FileProblem(f"#{character_id} is not a character in this game.")
        if character in attached.values() or speaker.id in attached:
            raise FileProblem(f"{name}={character_id}: a speaker and a character pair only once.")
        attached[speaker.id] = character
    taken = set(attached.values())
    for speaker in speakers:
        if speaker.character and speaker.id not in attached:
            found = _object(speaker.character.id)
            if found and found.db_date_created == speaker.character.created and found not in taken:
                attached[speaker.id] = found
    return attached


def _object(pk: int) -> Any:
    return ObjectDB.objects.filter(pk=pk).first()


def _named(speakers: Sequence[records.Speaker], name: str) -> records.Speaker:
    found = [each for each in speakers if each.name == name] or [
        each for each in speakers if each.name.casefold() == name.casefold()
    ]
    if len(found) != 1:
        names = ", ".join(each.name for each in speakers[:30]) or "none"
        raise FileProblem(
            f"The file has {len(found)} speakers called {name}. Its speakers: {names}."
        )
    return found[0]


def _add_missing_books(entries: Sequence[records.BookEntry]) -> Iterator[str]:
    """Yields a sentence for each. Other NPCs read books too, so one that exists is left alone."""
    books = defaultdict(list)
    for entry in entries:
        row = Lore(subject=entry.topic, **entry.model_dump(exclude={"topic"}))
        books[entry.book].append(row)
    for book, rows in books.items():
        held = {row.entry() for row in lore.stored(book).current()}
        if not held:
            Lore.objects.bulk_create(rows, batch_size=500)
            yield f'The book "{book}" was added, with entries: {len(rows)}.'
        elif missing := {row.entry() for row in rows} - held:
            yield (
                f'This game has a book "{book}" already, which was left as it is. '
                f"Entries of the file that it lacks: {len(missing)}."
            )
