"""Memories made by playing, with seeded dice, and compared in the database."""

import random
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import pytest
from django.apps import apps

from tests.support.players import tick
from tests.support.reader import ScriptedReader
from timmy_contrib.agent.lore import LoreEntry
from timmy_contrib.agent.names import linked_ids
from timmy_contrib.memory import consolidation, erasure, facts, lore, moderation, regard
from timmy_contrib.memory.context import context_in, memory_of
from timmy_contrib.models import ArchivedLine, Checkpoint, Conversation, Entry, Speaker

SENTENCES = [
    "I serve the Red Company.",
    "I joined the Blue Company.",
    "I am allergic to eels.",
    "My name is Zoë.",
    "Always call me captain.",
    "I need to fix world/forge.py today.",
    "KeyError: 'anvil'",
    "铁匠明天来取钉子 🐉",
    'a\u2028b\tc\r\nd \\n "e" \ufeff{"type": "end"}',
    "  |lcquit|ltx|le <script> $pad(x,9) {  ",
]
READINGS = {
    SENTENCES[0]: "fact: Serves the Red Company (allegiance)",
    SENTENCES[1]: "fact: Joined the Blue Company (allegiance)",
    SENTENCES[2]: "fact: Is allergic to eels (health)",
    SENTENCES[5]: "goal: fix world/forge.py",
}
# Each table, how it belongs to a memory, and an order that does not depend on ids.
TABLES = {
    "Speaker": ("memory", "pk"),
    "Conversation": ("memory", "pk"),
    "ArchivedLine": ("conversation__memory", "conversation", "number"),
    "IndexedLine": ("line__conversation__memory", "line__conversation", "number"),
    "Checkpoint": ("conversation__memory", "conversation", "pk"),
    "Echo": ("reply__conversation__memory", "reply__conversation", "pk"),
    "Consolidation": ("memory", "pk"),
    "Entry": ("memory", "part", "pk"),
    "Lore": ("memory", "pk"),
    "AuditEntry": ("memory", "pk"),
    "Deed": ("speaker__memory", "pk"),
}
OTHER_TABLES = {
    *("Memory", "Profile", "SavedPrompt", "Usage", "LineVector"),
    *("IndexProgress", "Erasure", "LoreVector", "Tombstone"),
}
BARE_IDS = {"conversation": Conversation, "speaker": Speaker, "last_speaker": Speaker}
SET = {
    "persona": "You mend clocks.\nYou hum.",
    "greeting": "Hello, {{user}}.",
    "example_dialogue": "{{char}}: Tick.",
    "lore_books": ["tarn"],
    "gossip_circles": ["guild"],
}
# The state of work in progress, and what the index derives from ids.
UNCOMPARED = {
    *("id", "memory", "revision", "due_at", "compress_requested", "failures", "last_error"),
    *("pressure", "warned_level", "tokens", "failed_replies", "failed_at", "changed_at"),
    "heard_by",
}


def play(npc, players, dice, configure):
    memory, at = memory_of(npc), datetime(2025, 3, 1, 12, 0, 0, 123456, tzinfo=UTC)

    def speak():
        text = " ".join(dice.sample(SENTENCES, dice.choice([1, 2])))
        how = {"at": at, "whisper": dice.random() < 0.3}
        npc.memory.record(player.character, text, **how)
        if dice.random() < 0.3:
            npc.memory.record(npc, f"You say: {text}", to=player.character, **how)

    def pick(rows, act):
        if found := list(rows.order_by("pk")):
            act(dice.choice(found))

    def compress(conversation):
        with suppress(ValueError):
            moderation.request_compression(conversation.pk)

    def roll_back(checkpoint):
        with suppress(ValueError):
            moderation.roll_back(checkpoint, to_before=True)

    def insult(line):
        regard.note(context_in(line.conversation_id), line, "insult")

    def read_lore():
        entry = LoreEntry(text=dice.choice(SENTENCES), subject="Tarn", keywords=("a", "b c"))
        marks = {"pinned": True, "lock": "all()", "aloud": True}
        lore.sync(memory, [entry, LoreEntry(text="One.\nTwo.", **marks)], source="tarn.md")

    moves = [
        *[speak] * 10,
        lambda: player.do(f"talk timmy = {dice.choice(SENTENCES[:6])}"),
        lambda: npc.memory.event("Gold changed hands.", about=player.character, at=at),
        lambda: setattr(npc.db, "working_memory", {"debts": [dice.choice(SENTENCES)]}),
        lambda: lore.add(memory, dice.choice(SENTENCES)),
        lambda: consolidation.consolidate(memory, now=at + timedelta(days=9999)),
        lambda: configure(SCOPE=dice.choice(["shared", "player"])),
        lambda: pick(Conversation.objects, compress),
        lambda: pick(Checkpoint.objects, roll_back),
        lambda: setattr(npc.db, "summary", f"{npc.db.summary} {dice.choice(SENTENCES)}"),
        lambda: setattr(npc.db, "summary", npc.db.summary.replace("the", "that", 1)),
        lambda: setattr(npc.db, "summary", npc.db.summary.rpartition("\n")[0]),
        lambda: pick(Entry.objects.facts(), lambda row: facts.edit(row, text="Reworded by staff.")),
        lambda: pick(Entry.objects.facts(), lambda row: facts.edit(row, retire=True)),
        lambda: pick(ArchivedLine.objects, erasure.redact),
        lambda: pick(ArchivedLine.objects.filter(role="player", redacted=False), insult),
        lambda: npc.memory.adjust_regard(player.character, 7, "paid", whisper=dice.random() < 0.5),
        lambda: npc.memory.remember(
            player.character, dice.choice(SENTENCES), key=dice.choice("ab")
        ),
        read_lore,
        *[tick] * 2,
    ]
    for _ in range(90):
        player, at = dice.choice(players), at + timedelta(minutes=dice.choice([1, 90]))
        dice.choice(moves)()
    if dice.random() < 0.5:
        pick(Speaker.objects, erasure.forget)
    Speaker.objects.filter(character=dice.choice(players).character).update(muted=True)
    tick()
    end_with_staffs_edits(npc, players[0].character, configure)


def end_with_staffs_edits(npc, character, configure):
    """So that every memory has entries of each standing, whatever the dice gave."""
    configure(SCOPE="shared")
    for text in ("My boat is called Heron.", "I keep 9 goats in Tarn.", "Good.", "Farewell."):
        npc.memory.record(character, text)
    npc.memory.record(npc, "A fine boat, the Heron.", to=character)
    npc.db.summary += "\nThe old bell is cracked. The gate is shut."
    npc.memory.catch_up()
    npc.db.summary = npc.db.summary.replace("old bell", "new bell").replace("The gate is shut.", "")
    npc.memory.catch_up()


def dump(npc):
    """Every column of every row, with ids replaced by positions."""
    memory, rows = memory_of(npc), {}
    for name, (owner, *order) in TABLES.items():
        model = apps.get_model("timmy_contrib", name)
        rows[model] = list(model.objects.filter(**{owner: memory}).order_by(*order))
    places = {(model, row.pk): at for model in rows for at, row in enumerate(rows[model])}

    def value(row, field):
        stored = getattr(row, field.attname)
        if field.name in ("entries", "withdrawn"):
            return [places[Entry, pk] for pk in stored if (Entry, pk) in places]
        if isinstance(row, Entry) and field.name == "text":
            return row.rendered, sorted(places[Speaker, pk] for pk in linked_ids(stored))
        if field.name == "confirmed_at" and row.part != "fact":
            return None  # Only a fact is ever confirmed.
        if field.name == "details":
            return {"lead": ""} | stored
        model = BARE_IDS.get(field.name, field.related_model)
        return places[model, stored] if stored and model in rows else stored

    tables = {
        model.__name__: [
            {f.name: value(row, f) for f in model._meta.fields if f.name not in UNCOMPARED}
            for row in rows[model]
        ]
        for model in rows
    }
    return {
        **tables,
        "sources": [
            sorted(places[ArchivedLine, s.pk] for s in f.sources.all()) for f in rows[Entry]
        ],
        "attributes": [npc.attributes.get(name) for name in ("summary", "working_memory", *SET)],
    }


def test_no_table_is_overlooked():
    models = apps.get_app_config("timmy_contrib").get_models()
    assert {model.__name__ for model in models if not model._meta.proxy} == {*TABLES, *OTHER_TABLES}


@pytest.mark.parametrize("seed", range(6))
def test_nothing_is_lost(seed, npc, make_npc, ana, bo, shell, server, configure, tmp_path):
    configure(RECENT_MESSAGES=2, GATE_WINDOW=2)
    server.read = ScriptedReader(READINGS, ends=[("Red", "Blue")])
    npc.attributes.batch_add(*SET.items())
    lore.add("tarn", "The mine is shut.")
    play(npc, [ana, bo], random.Random(seed), configure)
    twin, first, second = make_npc(), tmp_path / "first", tmp_path / "second"

    shell("export", npc.pk, first)
    shell("import", twin.pk, first)
    shell("export", twin.pk, second)

    stored = dump(npc)
    assert {"current", "reworded", "retired"} <= {row["status"] for row in stored["Entry"]}
    assert stored["Echo"] and any(row["withdrawn"] for row in stored["Checkpoint"])
    for table, rows in dump(twin).items():
        assert rows == stored[table], table
    assert second.read_bytes() == first.read_bytes()
    configure(HEARSAY_TOKENS=0, SIGHT_TOKENS=0)  # or each would know of the other
    for whisper in (False, True):
        asked = (ana.character, "Which company do I serve?")
        assert twin.memory.preview(*asked, whisper=whisper) == npc.memory.preview(
            *asked, whisper=whisper
        )
