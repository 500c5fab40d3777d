"""Notes, summaries, the game's notes and sittings become entries, and lore moves to its own table.

Facts and lore keep their ids, which exported fact files hold.
"""

from collections import defaultdict
from typing import Any

from django.core.management.color import no_style
from django.db import migrations
from django.db.models import Q
from django.utils import timezone

from timmy_contrib.agent import names, upgrading
from timmy_contrib.agent.context_compressor import causes
from timmy_contrib.agent.lines import Line, Role

AUDIENCES = {"shared": "everyone", "player": "speaker", "whisper": "whisper"}
LINE_COLUMNS = (
    *("number", "role", "name", "text", "at", "speaker_id", "conversation_id", "id"),
    *("tool", "arguments", "corrected", "outdated_by"),
)
LORE_COLUMNS = (
    "memory_id",
    "book",
    "text",
    "keywords",
    "pinned",
    "lock",
    "aloud",
    "source",
    "as_read",
)
# The parts of a saved prompt that hold nobody's words.
IMPERSONAL = ("persona", "examples", "place", "today", "tools", "pinned lore", "lore", "game state")
NO_LINE = 0
BATCH = 200


class Tables:
    def __init__(self, apps: Any) -> None:
        self.apps = apps

    def __getattr__(self, model: str) -> Any:
        return self.apps.get_model("timmy_contrib", model)._base_manager


def finish_erasures(db: Tables) -> None:
    """Their rows stay, so that the game clears up the index."""
    for erasure in db.Erasure.exclude(conversation=None):
        lines = db.ArchivedLine.filter(
            conversation=erasure.conversation_id, number__lte=erasure.through
        )
        if erasure.only_speaker is not None:
            lines = lines.filter(speaker=erasure.only_speaker)
        if erasure.only_before is not None:
            lines = lines.filter(at__lt=erasure.only_before)
        db.Deed.filter(line__in=lines).delete()
        while batch := list(lines.values_list("pk", flat=True)[:BATCH]):
            db.ArchivedLine.filter(pk__in=batch).delete()


def move_lore(db: Tables, connection: Any) -> None:
    facts = db.Entry.filter(kind="lore")
    by_staff = set(db.AuditEntry.filter(outcome="retired").values_list("fact", flat=True))
    for fact in facts.order_by("pk"):
        lore = db.Lore.create(
            pk=fact.pk,
            subject=fact.key,
            retired=fact.status != "current",
            dropped=bool(fact.status != "current" and fact.source and fact.pk not in by_staff),
            added_at=fact.said_at,
            **{name: getattr(fact, name) for name in LORE_COLUMNS},
        )
        vectors = db.FactVector.filter(pk=fact.pk, changed_at=fact.changed_at)
        for vector in vectors.values("model", "passages", "values"):
            db.LoreVector.create(lore=lore, changed_at=lore.changed_at, **vector)
        db.AuditEntry.filter(fact=fact.pk).update(fact=None, lore=lore)
    if db.Memory.exists() or facts.exists():
        # New lore must not get an id that a file may have for something since deleted.
        unused = db.Entry.create(kind="lore")
        db.Lore.create(pk=unused.pk)
        with connection.cursor() as cursor:
            for statement in connection.ops.sequence_reset_sql(no_style(), [db.Lore.model]):
                cursor.execute(statement)
        db.Lore.filter(pk=unused.pk).delete()
    while batch := list(facts.values_list("pk", flat=True)[:BATCH]):
        db.Entry.filter(pk__in=batch).delete()


def convert_memory(db: Tables, memory: Any) -> None:
    people = dict(db.Speaker.filter(memory=memory).values_list("pk", "name"))
    said: dict[int, list[Line]] = defaultdict(list)
    talks = db.Conversation.filter(memory=memory)
    for line in lines_in(db, talks):
        said[line.conversation].append(line)
    links = list(upgrading.repeats(said.values(), public_among(talks)))
    by_id = {line.id: line for lines in said.values() for line in lines}
    wrong = convert_facts(db, memory, by_id, people, links)
    for conversation in db.Conversation.filter(memory=memory):
        convert_conversation(db, conversation, said[conversation.pk], people, wrong)
    for note in db.GameNote.filter(speaker__memory=memory).order_by("pk"):
        db.Entry.create(
            memory=memory,
            part="game_note",
            author="game",
            about_id=note.speaker_id,
            audience="whisper" if note.whispered else "speaker",
            key=note.key,
            text=names.link(note.text, {people[note.speaker_id]: note.speaker_id}),
            said_at=note.at,
            confirmed_at=note.at,
        )
    add_echoes(db, links)


def link_gossip(db: Tables) -> None:
    # Evennia's typeclasses are not ready to be imported while migrations load.
    from timmy_contrib.engine.objects import names_in

    circles: dict[str, list[int]] = defaultdict(list)
    for memory in db.Memory.exclude(npc=None).select_related("npc"):
        for each in memory.npc.db_attributes.filter(db_key="gossip_circles", db_category=None):
            for name in names_in(each.db_value):
                circles[name].append(memory.pk)
    for members in {tuple(each) for each in circles.values() if each[1:]}:
        talks = db.Conversation.filter(memory__in=members)
        memories = dict(talks.values_list("pk", "memory"))
        add_echoes(db, upgrading.gossip(lines_in(db, talks), memories, public_among(talks)))


def lines_in(db: Tables, talks: Any) -> list[Line]:
    rows = db.ArchivedLine.filter(conversation__in=talks, redacted=False).order_by("number")
    return [Line(n, Role(role), *rest) for n, role, *rest in rows.values_list(*LINE_COLUMNS)]


def public_among(talks: Any) -> set[int]:
    return set(talks.filter(kind="shared").values_list("pk", flat=True))


def add_echoes(db: Tables, links: Any) -> None:
    echoes = (
        db.Echo.model(
            reply_id=reply.id, line_id=s.line, speaker=s.speaker, conversation=s.conversation
        )
        for reply, s in links
    )
    db.Echo.bulk_create(echoes, batch_size=BATCH)


def convert_facts(
    db: Tables, memory: Any, lines: dict[int, Line], people: dict[int, str], echoes: Any
) -> upgrading.Wrong:
    """Give them ids for names, and hide the lines that say what staff corrected."""
    sources: dict[int, list[Line]] = defaultdict(list)
    links = db.Entry.model.sources.through._base_manager.filter(entry__memory=memory)
    for fact_id, line_id in links.values_list("entry", "archivedline"):
        sources[fact_id] += [lines[line_id]] if line_id in lines else []
    log = db.AuditEntry.filter(memory=memory).order_by("pk").values("fact", "outcome", "text")
    reworded = upgrading.reworded_facts(log)
    columns = ("id", "text", "about", "status", "consolidation", "staff_edited")
    rows = db.Entry.filter(memory=memory).values(*columns)
    facts = [row | {"sources": sources[row["id"]]} for row in rows]
    for fact in facts:
        called = {people[fact["about"]]: fact["about"]} if fact["about"] else {}
        db.Entry.filter(pk=fact["id"]).update(
            text=names.in_entry(fact["text"], fact["sources"], called),
            staff_edited=fact["staff_edited"] or fact["id"] in reworded,
        )
    wrong = upgrading.corrections(facts, reworded, echoes)
    for pk in wrong:
        db.ArchivedLine.filter(pk=pk).update(corrected=True)
    return wrong


def convert_conversation(
    db: Tables, conversation: Any, lines: list[Line], people: dict[int, str], wrong: upgrading.Wrong
) -> None:
    checkpoints = list(db.Checkpoint.filter(conversation=conversation).order_by("pk"))
    sittings = db.RecentConversation.filter(conversation=conversation).order_by("pk")
    made = upgrading.history(
        [vars(each) for each in (*checkpoints, conversation)],
        [vars(row) | {"speaker": row.speaker_id} for row in sittings],
        lines,
        people,
        wrong,
    )
    own = {"memory_id": conversation.memory_id, "audience": AUDIENCES[conversation.kind]}
    ids = {
        x: db.Entry.create(conversation=conversation, **own, **x.fields).pk for x in made.entries
    }
    link = db.Entry.model.sources.through
    links = (link(entry_id=ids[x], archivedline_id=line.id) for x in ids for line in set(x.sources))
    link._base_manager.bulk_create(links, batch_size=BATCH)
    for checkpoint, (held, removed) in zip(checkpoints, made.states, strict=False):
        db.Checkpoint.filter(pk=checkpoint.pk).update(
            entries=[ids[each] for each in held],
            withdrawn=[ids[each] for each in removed],
            problems=causes(checkpoint.problems),
        )
    cursor = db.ReflectionCursor.filter(pk=conversation.pk).first()
    spoke = (line.speaker for line in reversed(lines) if line.role is Role.PLAYER)
    db.Conversation.filter(pk=conversation.pk).update(
        closed_through=cursor.closed_through if cursor else 0, last_speaker=next(spoke, None)
    )


def mark_saved_prompts(db: Tables) -> None:
    """What they drew on is not known, so the NPC's next erasure blanks all that may be personal."""
    for pk in list(db.SavedPrompt.values_list("pk", flat=True)):
        this = db.SavedPrompt.filter(pk=pk)
        parts = this.get().parts
        this.update(
            parts=[p if p["name"] in IMPERSONAL else p | {"lines": [NO_LINE]} for p in parts]
        )


def mark_npcs(apps: Any, db: Tables) -> None:
    """Each NPC keeps its own id in an Attribute, by which a copy of it is known."""
    mark = {"db_key": "own_id", "db_category": "timmy"}
    for memory in db.Memory.exclude(owner=None).select_related("owner"):
        if not memory.owner.db_attributes.filter(**mark).exists():
            attributes = apps.get_model("typeclasses", "Attribute")._base_manager
            own_id = attributes.create(db_model="objectdb", db_value=memory.owner_id, **mark)
            memory.owner.db_attributes.add(own_id)


def convert(apps: Any, schema_editor: Any) -> None:
    db = Tables(apps)
    finish_erasures(db)
    move_lore(db, schema_editor.connection)
    db.Entry.filter(trusted=True).update(author="staff")
    db.Deed.filter(line__redacted=True).delete()  # These had stopped counting.
    db.Deed.filter(~Q(line__conversation__kind="shared"), line__isnull=False).update(private=True)
    for memory in db.Memory.all():
        convert_memory(db, memory)
    link_gossip(db)
    # So that the Script renders `db.summary` and `db.working_memory` from the entries.
    db.Conversation.filter(kind="shared", memory__deleted=False).update(due_at=timezone.now())
    mark_saved_prompts(db)
    mark_npcs(apps, db)


class Migration(migrations.Migration):
    dependencies = (("timmy_contrib", "0015_entry_tables"),)

    operations = (migrations.RunPython(convert),)
