"""Large erasures: hidden at once, deleted in batches, and finished after a crash."""

from datetime import timedelta
from itertools import count, islice

import pytest
from django.db import connection
from django.utils import timezone

from tests.support.archives import add_lines, make_conversation
from tests.support.talk import text_of
from tests.support.traces import dump
from timmy_contrib import files, search
from timmy_contrib.game import script
from timmy_contrib.memory import consolidation, erasure, housekeeping, sweeping
from timmy_contrib.memory.context import context_for, memory_of
from timmy_contrib.models import ArchivedLine, Conversation, Entry, Erasure, Memory, Speaker
from timmy_contrib.search import indexing
from timmy_contrib.search.backends import token

LINES = 30


@pytest.fixture
def crash(monkeypatch):
    """The game stops before its sweep begins."""
    monkeypatch.setattr(erasure, "_sweep_soon", lambda: None)
    monkeypatch.setattr(sweeping, "BATCH_ROWS", 4)


def fill(npc, player, *, lines=LINES, whisper=False):
    """Old lines, with a fact that was learned from the first."""
    ctx = context_for(npc, player.character, whisper=whisper)
    texts = [f"Quillon ate apple {number}." for number in range(lines)]
    rows = add_lines(ctx.conversation, texts, speaker=ctx.speaker)
    long_ago = timezone.now() - timedelta(days=40)
    ctx.conversation.lines.filter(speaker=ctx.speaker).update(at=long_ago)
    about = {"about": ctx.speaker, "confirmed_at": long_ago}
    fact = Entry.objects.create(memory=ctx.memory, kind="user", text="I own Quillon.", **about)
    fact.sources.add(rows[0])
    return ctx


WAYS = {
    "forget": lambda ctx: erasure.forget(ctx.speaker),
    "reset": lambda ctx: erasure.reset(ctx.conversation),
}


@pytest.mark.parametrize("whisper", [False, True])
@pytest.mark.parametrize("way", WAYS)
def test_lines_are_hidden_at_once_and_deleted_after_a_restart(npc, ana, crash, way, whisper):
    ctx = fill(npc, ana, whisper=whisper)

    def shown():
        commands = ("recall", "history", "history 2", "history/search apple")
        prompt = npc.memory.preview(ana.character, "Who ate an apple?", whisper=whisper)
        exported = list(files.export_lines(ctx.memory))
        return [*map(ana.do, commands), text_of(prompt), str(exported)]

    assert all("Quillon" in each for each in shown())
    WAYS[way](ctx)
    assert ArchivedLine.with_hidden.count() == LINES and "Quillon" not in str(shown())

    npc.memory.record(ana.character, "Said since.", whisper=whisper)
    next(_ for _ in sweeping.sweep() if ArchivedLine.with_hidden.count() <= LINES)
    assert ArchivedLine.with_hidden.count() == LINES + 1 - sweeping.BATCH_ROWS
    assert "Quillon" not in str(shown())
    script.resume()
    assert [line.text for line in ArchivedLine.with_hidden.all()] == ["Said since."]
    assert "quillon" not in dump() and not Erasure.objects.exists()


@pytest.mark.parametrize("whisper", [False, True])
def test_old_lines_are_deleted_in_batches_which_a_restart_takes_up(
    npc, ana, configure, crash, whisper
):
    fill(npc, ana, whisper=whisper)
    npc.memory.record(ana.character, "Said since.", whisper=whisper)
    configure(RETENTION_DAYS=30)
    list(islice(sweeping.expire(), 2))
    assert ArchivedLine.with_hidden.count() == LINES + 1 - 2 * sweeping.BATCH_ROWS
    erasure.expire_old_lines()
    assert [line.text for line in ArchivedLine.with_hidden.all()] == ["Said since."]
    assert "quillon" not in dump() and not Erasure.objects.exists()


def test_only_the_forgetters_lines_are_hidden(npc, ana, bo, crash):
    npc.memory.record(bo.character, "Before.")
    ctx = fill(npc, ana)
    npc.memory.record(bo.character, "Between.")
    npc.memory.record(ana.character, "Hers.")
    assert erasure.forget(ctx.speaker) == LINES + 1 and erasure.forget(ctx.speaker) == 0
    assert sorted(line.text for line in ArchivedLine.objects.all()) == ["Before.", "Between."]
    housekeeping.finish_all()
    assert ArchivedLine.with_hidden.count() == 2


def test_a_deleted_npc_is_gone_at_once_and_its_rows_follow(npc, ana, crash, make_npc):
    fill(npc, ana), fill(npc, ana, whisper=True)
    assert npc.delete()
    assert not any(model.objects.exists() for model in (Memory, ArchivedLine, Entry))
    assert ArchivedLine.with_hidden.count() == 2 * LINES
    script.resume()
    assert not any(model._base_manager.exists() for model in (Memory, Conversation, Speaker))
    assert "quillon" not in dump()


def test_a_deleted_characters_rows_follow_too(npc, ana, crash):
    fill(npc, ana, whisper=True)
    assert ana.character.delete()
    assert not ArchivedLine.objects.exists() and not Entry.objects.facts().exists()
    script.resume()
    assert not Speaker.objects.exists() and "quillon" not in dump()


@pytest.mark.parametrize("way", [*WAYS, "deletion"])
def test_hiding_takes_no_more_queries_for_more_lines(
    make_npc, ana, crash, way, django_assert_max_num_queries
):
    erase = WAYS.get(way, lambda ctx: erasure.before_deleting(ctx.npc))
    most = 1000
    for lines in (2, 1200):
        ctx = fill(make_npc(f"Guard {lines}"), ana, lines=lines)
        with django_assert_max_num_queries(most) as queries:
            erase(ctx)
        most = len(queries)
    assert not ArchivedLine.objects.exists()


def test_what_erased_facts_had_displaced_comes_back(npc, ana, bo):
    hers, his = (context_for(npc, each.character).speaker for each in (ana, bo))
    newer = None
    for speaker in (hers, hers, his, hers, his):  # newest first
        status = "superseded" if newer else "current"
        newer = Entry.objects.create(
            memory=hers.memory, kind="memory", about=speaker, status=status, replaced_by=newer
        )
    erasure.forget(hers)
    kept, older = Entry.objects.facts().order_by("pk")
    assert (kept.status, kept.replaced_by) == ("current", None)
    assert (older.status, older.replaced_by) == ("superseded", kept)


@pytest.mark.django_db
def test_the_index_is_scrubbed_in_steps_while_lines_come_in(monkeypatch):
    if connection.vendor != "sqlite":
        pytest.skip("only SQLite is scrubbed")
    monkeypatch.setattr(indexing, "_MERGED_PAGES", 1)
    kept, erased = make_conversation(), make_conversation()
    add_lines(erased, [f"xylocarp{n}" for n in range(50)])
    add_lines(kept, [f"kite {n} k{n} m{n}" for n in range(1000)])
    # FTS5 leaves out the start that a token shares with the one before it.
    traces = [token(erased.pk, f"xylocarp{n}")[4:] for n in range(50)]
    assert any(map(dump().__contains__, traces))
    Erasure.objects.create(conversation=erased, last_line=erased.lines.latest("pk").pk)
    steps = count()
    for _ in sweeping.sweep():
        if next(steps) < 8:
            for _ in range(3):
                add_lines(kept, ["a new hat"])
    assert next(steps) > 8 and not any(map(dump().__contains__, traces))
    assert len(search.matches("hat", [kept.pk], limit=99)) == 24


def test_consolidation_spares_what_changed_while_it_was_planned(npc, monkeypatch):
    memory, plan = memory_of(npc), consolidation.plan
    pairs = [
        [Entry.objects.create(memory=memory, kind="memory", text=text) for _ in range(2)]
        for text in ("The mill is old.", "The well is dry.", "The ford is deep.", "Ale is dear.")
    ]

    def plan_while_staff_edit(*arguments, **options):
        pairs[0][1].delete()
        Entry.objects.facts().filter(pk=pairs[1][0].pk).update(text="The well is full.")
        return plan(*arguments, **options)

    monkeypatch.setattr(consolidation, "plan", plan_while_staff_edit)
    monkeypatch.setattr(consolidation, "READ_AT_ONCE", 3)
    monkeypatch.setattr(consolidation, "CHANGED_AT_ONCE", 1)
    assert consolidation.consolidate(memory).merged == 2
    merged = Entry.objects.facts().filter(status="merged").order_by("pk")
    assert list(merged) == [pairs[2][0], pairs[3][0]]
    assert consolidation.undo_consolidation(memory).undone and not merged.all()
