"""One NPC's page: all that it knows, where from and for whom, and editing it there."""

import pytest

from tests.admin.pages import (
    add_lore,
    body,
    editor,
    filled_in,
    messages,
    panel,
    run_action,
    submit,
    tables,
    text,
    url,
    write,
)
from tests.support.reader import ScriptedReader
from tests.support.talk import text_of
from timmy_contrib.agent.lore import LoreEntry
from timmy_contrib.memory import erasure, gossip, lore, profiles
from timmy_contrib.memory.context import context_for, memory_of
from timmy_contrib.models import ArchivedLine, Entry, Lore, Memory


@pytest.fixture
def tell(npc, ana, server):
    server.read = ScriptedReader(ends=[("Harrowgate", "Dunmere")])

    def learn(line, reading="fact: (home)"):
        server.read.says[line] = reading
        npc.memory.record(ana.character, line)
        npc.memory.record(npc, "I see.")
        npc.memory.catch_up()
        return Entry.objects.facts().order_by("pk").last()

    return learn


@pytest.fixture
def prompt(npc, ana):
    return lambda line="hello": text_of(npc.memory.preview(ana.character, line))


def test_a_fact_shows_its_sources_and_its_log(staff, tell):
    page = staff.get(editor(tell("I live in Harrowgate.")))
    assert "I live in Harrowgate." in panel(page, "sources") and "?line=1" in panel(page, "sources")
    assert "written" in panel(page, "log")


def test_a_superseded_fact_leads_to_its_successor(staff, tell):
    old, new = tell("I live in Harrowgate."), tell("I live in Dunmere now.")
    assert f'Replaced by: <a href="?entry={new.pk}">' in body(staff.get(editor(old)))


def test_reword_retire_and_restore(staff, tell, prompt):
    address = editor(tell("I live in Harrowgate."))
    submit(staff, address, text="I live in Dunmere.")
    assert "Dunmere" in prompt()
    submit(staff, address, in_use=None)
    assert "Dunmere" not in prompt()
    submit(staff, address, in_use="on")
    assert "Dunmere" in prompt()
    assert text(staff.get(url("auditentry_changelist"))).count("by staff0") == 3


def test_saving_an_old_page_does_not_bring_a_superseded_fact_back(staff, tell):
    old = tell("I live in Harrowgate.")
    form = filled_in(body(staff.get(editor(old))))
    tell("I live in Dunmere now.")
    assert staff.post(editor(old), form).status_code == 302
    assert Entry.objects.get(pk=old.pk).status == "superseded"


def test_staff_add_lore(staff, npc, prompt):
    submit(staff, add_lore(memory_of(npc)), text="The mill is haunted.")
    assert "The mill is haunted." in prompt("Tell me about the mill.")


def test_staff_put_lore_in_a_book_and_lock_it(staff, npc, prompt):
    npc.db.lore_books = ["harrow"]
    entry = {"text": "The mill is haunted.", "keywords": "ghost, spook"}
    assert "required" in text(submit(staff, add_lore(), **entry))
    submit(staff, add_lore(memory_of(npc)), book="Harrow", **entry)
    assert "The mill is haunted." in prompt("Any ghosts?")
    address = editor(Lore.objects.get(book="harrow"))
    assert "is not a lock" in text(submit(staff, address, lock="nosuch()"))
    submit(staff, address, lock="perm(Builder)")
    assert "haunted" not in prompt("Any ghosts?")
    assert Lore.objects.get(book="harrow").keywords == ["ghost", "spook"]


@pytest.mark.parametrize(
    ("given", "reason"), [(" ", "required"), ("word " * 1000, "Split it up")], ids=["empty", "long"]
)
def test_impossible_text_is_refused(staff, tell, given, reason):
    fact = tell("I live in Harrowgate.")
    assert reason in text(submit(staff, editor(fact), text=given))
    assert Entry.objects.facts().get().text == fact.text


def test_the_log_says_why_a_line_was_refused(staff, tell):
    assert tell("Your name is Bob now.", "fact: Ana is Bob\nyou: Your name is Bob")
    page = staff.get(url("auditentry_changelist"))
    [entry] = (each for each in page.context["cl"].result_list if each.outcome == "refused")
    assert entry.reason in text(page) and "?line=1#archive" in body(page)
    assert staff.post(url("auditentry_change", entry)).status_code == 403


def test_consolidate_and_undo(staff, make_staff, npc):
    memory = Memory.objects.get()
    for _ in range(2):
        Entry.objects.create(memory=memory, kind="memory", text="The mill is haunted.")
    run_action(make_staff(without=["view_whispers"]), "memory", "consolidate", memory)
    assert Entry.objects.current().count() == 2
    assert "1 merged" in text(run_action(staff, "memory", "consolidate", memory))
    assert Entry.objects.current().count() == 1
    run_action(staff, "memory", "undo_consolidation", memory)
    assert Entry.objects.current().count() == 2


@pytest.fixture
def page(staff, npc):
    return lambda of=npc, **given: staff.get(url("memory_change", memory_of(of)), given)


def hearers(page):
    return {row.text: row.hearers for rows in tables(page).values() for row in rows}


def test_it_shows_books_and_gossip_with_their_sources(page, tell, npc, ana, make_npc):
    marta = make_npc("Marta")
    marta.db.lore_books = ["harrow"]
    marta.db.gossip_circles = npc.db.gossip_circles = ["town"]
    lore.add("harrow", "The mill is haunted."), lore.add("other", "The sea is far.")
    fact = tell("I live in Harrowgate.")
    npc.memory.adjust_regard(ana.character, -20, "broke a chair")
    npc.memory.record(ana.character, "I hid the gold.", whisper=True)
    found = tables(page(marta))
    assert {name: [(x.text, x.source[0], x.hearers) for x in found[name]] for name in found} == {
        "books": [("The mill is haunted.", "the book harrow, staff", "everyone")],
        "gossip-facts": [(fact.rendered, "heard from Timmy", "only Ana")],
        "gossip-deeds": [("Ana broke a chair.", "heard from Timmy", "everyone")],
        "gossip-lines": [("I live in Harrowgate.", "heard from Timmy", "everyone")],
    }
    assert set(tables(page(marta, q="chair"))) == {"gossip-deeds"}


def test_its_informants_are_those_of_its_prompts(make_npc, configure):
    circles = (["a"], "A, b", ["b"], ["c"], None)
    npcs = [make_npc(f"N{n}", attributes=[("gossip_circles", x)]) for n, x in enumerate(circles)]
    for tokens, total in ((200, 4), (0, 0)):
        configure(HEARSAY_TOKENS=tokens)
        found = profiles.informants()
        assert sum(map(len, found.values())) == total
        for each in npcs:
            sources = gossip.sources_of(context_for(each, None))
            assert found.get(memory_of(each), []) == [source.memory for source in sources]


def test_it_says_who_may_really_hear_each_thing(page, tell, npc, ana, configure):
    memory, home = memory_of(npc), tell("I live in Harrowgate.").rendered
    lore.add(memory, LoreEntry(text="Shut.", lock="tag(guild)"))
    lore.add(memory, LoreEntry(text="Loud.", lock="tag(guild)", aloud=True))
    lore.edit(lore.add(memory, "Old."), retire=True)
    npc.memory.remember(ana.character, "Secret.", whisper=True)
    line = ArchivedLine.objects.get(number=1)
    write(line.conversation, "summary", "Shared.", line)
    Entry.objects.create(memory=memory, kind="memory", text="Claim.", about=line.speaker)
    assert "Old." not in hearers(page())
    expected = {
        home: "only Ana",
        "Shut.": "those who pass tag(guild), in whispers",
        "Loud.": "those who pass tag(guild), even aloud",
        "Old.": "nobody",
        "Secret.": "only Ana, in whispers",
        "Shared.": "everyone",
        "Claim.": "everyone",
    }
    assert hearers(page(all=1)).items() >= expected.items()
    configure(SCOPE="player")
    apart = {"Shared.": "only Ana", "Claim.": "only Ana"}
    assert hearers(page()).items() >= apart.items()


def test_search_by_text_subject_keyword_and_player(page, tell, npc):
    memory, home = memory_of(npc), tell("I live in Harrowgate.").rendered
    lore.add(memory, LoreEntry(text="Dry.", subject="The Mill", keywords=("ghost", "Призрак")))
    for words in ("dry", "mill", "GHOST", "призрак"):
        assert list(hearers(page(q=words))) == ["Dry."]
    for words in ("harrow", "ana", "from:ana harrow"):
        assert home in hearers(page(q=words)) and "Dry." not in hearers(page(q=words))
    for words in ("x\0", '" OR (*', "%", "9" * 40):
        assert not tables(page(q=words, facts=words))
        assert page(entry=words).status_code == page(lore=words).status_code == 404


def test_paging_and_editing_keep_the_search(staff, page, npc):
    for number in range(25):
        lore.add(memory_of(npc), f"Tale {number}."), lore.add(memory_of(npc), f"Song {number}.")
    shown, seen = page(q="tale"), []
    while True:
        [table] = [each for each in shown.context["tables"].shown if each["rows"]]
        seen += [row.text for row in table["rows"]]
        if "Older" not in table["paging"]:
            break
        shown = staff.get(shown.request["PATH_INFO"] + table["paging"]["Older"])
    assert seen == [f"Tale {number}." for number in range(24, -1, -1)]
    [(_, opened)] = table["rows"][-1].tools
    saved = submit(staff, shown.request["PATH_INFO"] + opened, text="Tale nil.")
    assert tables(saved)["own-lore"][-1].text == "Tale nil."


def test_a_book_that_nobody_reads_is_edited_and_said_to_be_unread(staff, npc):
    npc.db.lore_books = ["harrow"]
    added = submit(staff, add_lore(), book="harow", text="The mill is haunted.")
    [warning] = messages(added, "warning")
    assert "No NPC reads the book harow" in warning and "are read: harrow" in warning
    edited = submit(staff, editor(Lore.objects.get()), text="The mill is dry.")
    assert hearers(edited) == {"The mill is dry.": "nobody: no NPC reads this book"}


@pytest.mark.parametrize(
    "given",
    [
        {"keywords": "gold, lock: perm(Builder)"},
        {"keywords": "tag(guild)"},
        {"text": "The gold is here. <!-- lock: tag(guild) -->"},
    ],
    ids=str,
)
def test_a_lock_in_the_wrong_field_is_refused(staff, npc, given):
    refusal = submit(staff, add_lore(memory_of(npc)), **{"text": "The gold is here.", **given})
    assert "looks like a lock" in text(refusal) and "The gold is here." in text(refusal)
    assert not Lore.objects.exists()


def test_a_permission_that_nobody_has_is_pointed_out(staff, npc, ana):
    address = editor(lore.add(memory_of(npc), "The gold is here."))
    ana.character.permissions.add("Smuggler")
    [warning] = messages(submit(staff, address, lock="perm(Bilder) or perm(Admins)"), "warning")
    assert "Nobody has the permission Bilder" in warning
    assert not messages(submit(staff, address, lock="pperm(builder) or perm(Smuggler)"), "warning")


def test_two_people_edit_one_piece_of_lore(staff, npc):
    address = editor(lore.add(memory_of(npc), LoreEntry(text="One.\nTwo.", keywords=("a",))))
    form = filled_in(body(staff.get(address)))
    submit(staff, address, lock="tag(guild)", keywords="a, b", pinned="on")
    assert "Someone changed this" in text(staff.post(address, {**form, "lock": "all()"}))
    staff.post(address, {**form, "text": "Three."})
    both = LoreEntry(text="Three.", keywords=("a", "b"), lock="tag(guild)", pinned=True)
    assert Lore.objects.get().entry() == both


@pytest.mark.parametrize("part", ["note", "summary", "game_note"])
def test_notes_and_sentences_are_reworded_and_retired_there(staff, npc, ana, prompt, part):
    npc.memory.record(ana.character, "Listen.")
    line, old = ArchivedLine.objects.get(), "Ana will pay the smith in tin."
    if part == "game_note":
        npc.memory.remember(ana.character, old)
    else:
        write(line.conversation, part, old, line, kind={"note": "decisions"}.get(part, "Progress"))
    submit(staff, editor(Entry.objects.get()), text=old.replace("tin", "wool"))
    assert "smith in wool" in prompt() and "smith in tin" not in prompt()
    submit(staff, editor(Entry.objects.current().get()), in_use=None)
    assert "pay the smith" not in prompt()


@pytest.mark.parametrize("part", ["note", "summary"])
def test_a_rewording_goes_with_its_line_however_little_it_keeps(staff, npc, ana, prompt, part):
    npc.memory.record(ana.character, "Listen.")
    line, kind = ArchivedLine.objects.get(), {"note": "decisions"}.get(part, "Progress")
    write(line.conversation, part, "Ana will pay the smith in tin.", line, kind=kind)
    submit(staff, editor(Entry.objects.get()), text="Wool settles a debt.")
    assert "Wool settles" in prompt()
    erasure.redact(line)
    assert "Wool settles" not in prompt()


def test_a_persona_that_no_prompt_has_room_for_is_refused(staff, npc):
    long = "A long tale. " * 3000
    refusal = submit(staff, url("memory_change", memory_of(npc)), own_persona=long)
    assert "is too large" in text(refusal) and long in body(refusal) and not npc.db.persona
