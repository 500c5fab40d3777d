import pytest

from tests.support.model_server import Reply
from tests.support.talk import text_of
from timmy_contrib.agent.lore import LoreEntry
from timmy_contrib.engine.runtime import runtime
from timmy_contrib.memory import lore
from timmy_contrib.memory.context import memory_of
from timmy_contrib.memory.lore import index
from timmy_contrib.models import LoreVector

SECRET = "A tunnel leads from the cellar to the river."


@pytest.fixture
def teach(npc):
    return lambda text, **options: lore.add(memory_of(npc), LoreEntry(text=text, **options))


@pytest.fixture
def prompt(npc, ana):
    def for_line(text, *, player=ana, **options):
        return text_of(npc.memory.preview(player.character, text, **options))

    return for_line


def test_its_own_name_and_a_greeting_find_nothing(teach, prompt):
    teach("Timmy is the lost heir.", keywords=("Timmy",))
    assert "heir" not in prompt("hi timmy") + prompt("Timmy, nice weather?")
    assert "lost heir" in prompt("Is there an heir?")


def test_keywords_and_pins(teach, prompt):
    teach("Old Mudlark is a penny.", keywords=("dark beer",))
    teach("The inn shuts at midnight.", pinned=True)
    assert "Mudlark" in prompt("any dark beers?") and "Mudlark" not in prompt("It is dark.")
    assert "midnight" in prompt("hi")


def test_a_table_comes_whole_under_its_subject(teach, prompt):
    rows = [f"Dish {number}: {number} pence" for number in range(6)]
    teach("\n".join(rows), subject="Town > Inn > Menu")
    assert f"Inn > Menu: {'; '.join(rows)}" in prompt("whats on the menu")


def test_a_long_entry_is_found_by_its_end_and_cut_to_that(teach, prompt):
    teach("The river is wide and slow. " * 200 + "A kraken sleeps under the weir.")
    assert "A kraken sleeps" in prompt("Is there a kraken?")


@pytest.mark.parametrize("pinned", [False, True])
@pytest.mark.parametrize("aloud", [False, True])
def test_locked_lore(teach, prompt, ana, bo, aloud, pinned):
    teach(SECRET, lock="tag(smuggler)", aloud=aloud, pinned=pinned)
    ana.character.tags.add("smuggler")
    assert SECRET in prompt("Is there a tunnel?", whisper=True)
    assert (SECRET in prompt("Is there a tunnel?")) == aloud
    for whisper in (False, True):
        assert SECRET not in prompt("Is there a tunnel?", player=bo, whisper=whisper)


def test_a_whispered_secret_stays_out_of_later_prompts_aloud(teach, prompt, npc, ana, bo, server):
    teach(SECRET, lock="all()")
    server.respond = SECRET
    ana.do("whisper timmy = Is there a tunnel?")
    assert SECRET not in prompt("Is there a tunnel?") + bo.screen + bo.do("history")


def test_a_lock_that_no_longer_works_keeps_the_secret(teach, prompt):
    row = teach(SECRET, lock="all()")
    row.lock = "gone()"
    row.save()
    assert SECRET not in prompt("Is there a tunnel?", whisper=True)


@pytest.mark.parametrize("lock", ["nosuch()", "all() all()", "all();get:all()", "perm(Builder"])
def test_a_faulty_lock_is_refused(teach, lock):
    with pytest.raises(ValueError, match="is not a lock"):
        teach(SECRET, lock=lock)


def test_a_book_serves_its_readers_and_follows_its_file(npc, make_npc, ana, prompt):
    npc.db.lore_books = ["Harrow"]
    for price in ("2 pence", "3 pence"):
        lore.sync("harrow", [LoreEntry(text=f"The ferry costs {price}.")], source="town.md")
        assert prompt("how much is the ferry").count("The ferry costs") == 1
        assert price in prompt("how much is the ferry")
    assert "costs" not in text_of(make_npc("Tock").memory.preview(ana.character, "the ferry?"))


def test_staff_mark_lore_in_the_game(teach, prompt, make_player):
    builder, row = make_player("Cy", permissions=["Builder"]), teach(SECRET)
    marks = "keywords: smuggling; lock: perm(Builder)"
    assert marks in builder.do(f"timmy/lore/mark = {row.pk} {marks}") + builder.do("timmy/lore")
    assert SECRET in prompt("smuggling?", player=builder, whisper=True)
    assert SECRET not in prompt("smuggling?", whisper=True)
    assert "is not a lock" in builder.do(f"timmy/lore/mark = {row.pk} lock: nosuch()")
    assert "no marks" in builder.do(f"timmy/lore/mark = {row.pk}")


def test_lore_is_found_by_meaning(npc, teach, prompt, server, configure, monkeypatch):
    def embeddings(request):
        vectors = (
            [1, 0, 0]
            if "bleeding" in text or "stitches" in text
            else [0, "Shed" in text, "Shed" not in text]
            for text in request["input"]
        )
        data = [{"index": i, "embedding": list(map(int, v))} for i, v in enumerate(vectors)]
        return Reply(body={"data": data})

    teach("Mother Sedge stitches wounds.")
    for number in range(40):
        teach(f"Shed {number} is empty.")
    assert "Sedge" not in prompt("im bleeding")
    server.routes["/v1/embeddings"] = embeddings
    configure(EMBEDDINGS={"base_url": server.base_url, "model": "three"})
    assert "Sedge" in prompt("im bleeding") and "Shed" not in prompt("im bleeding")
    stored = list(LoreVector.objects.values())
    runtime.lore_indexes.clear()
    monkeypatch.setattr(index.LoreIndex, "_store", None)
    assert "Sedge" in prompt("im bleeding") and len(stored) == 41


@pytest.mark.parametrize("keyword", ["lock: tag(guild)", "perm(Builder)"])
def test_a_lock_among_the_keywords_is_refused(npc, teach, keyword):
    with pytest.raises(ValueError, match="looks like a lock"):
        teach(SECRET, keywords=("tunnel", keyword))
    with pytest.raises(ValueError, match="looks like a lock"):
        lore.sync("town", [LoreEntry(text=SECRET, keywords=(keyword,))], source="code")
    assert not (lore.stored("town").exists() or lore.stored(memory_of(npc)).exists())


def test_an_entry_is_shown_though_a_short_name_has_moved_its_passages(make_npc, ana):
    npc = make_npc("Al")
    text = "{{char}} sweeps the yard. " * 15 + "The well is poisoned."
    lore.sync("town", [LoreEntry(text=text)], source="town.md")
    npc.db.lore_books = ["town"]
    assert "The well is poisoned." in text_of(
        npc.memory.preview(ana.character, "is the well poisoned?")
    )
