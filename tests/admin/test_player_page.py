"""One player's page, across all NPCs: what is held, its export and its erasure."""

import json
from datetime import timedelta

import pytest
from django.utils import timezone

from tests.admin.pages import (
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
from tests.support.talk import text_of
from tests.support.traces import dump
from timmy_contrib.memory import facts, lore, players, regard
from timmy_contrib.models import ArchivedLine, Deed, Entry, Speaker

SENTENCE = "Ana keeps her boat Petrel at the quay."


@pytest.fixture
def speaker(npc, ana):
    npc.memory.record(ana.character, "Hello.")
    npc.memory.adjust_regard(ana.character, -20, "broke a <b>chair</b>")
    npc.memory.adjust_regard(ana.character, -40, "offered a bribe", whisper=True)
    npc.memory.remember(ana.character, "Owes <b>8</b>.", key="tab")
    npc.memory.remember(ana.character, "Knows the heron.", key="secret", whisper=True)
    return Speaker.objects.get()


def test_the_page_shows_regard_and_notes_and_whispers_need_their_right(speaker, staff, make_staff):
    page = staff.get(url("speaker_change", speaker))
    assert "cold (-20)" in panel(page, "known") and "bribe (-40)" in panel(page, "deeds")
    assert "in whispers: hostile (-60)" in panel(page, "known") and "heron" in body(page)
    assert "Owes <b>8</b>." in text(page) and "<b>chair" not in body(page)

    junior = make_staff(without=["view_whispers"])
    page = body(junior.get(url("speaker_change", speaker)))
    assert "chair" in page and "bribe" not in page and "heron" not in page and "hostile" not in page
    secret = Entry.objects.get(key="secret")
    assert junior.post(url("speaker_note", speaker, secret)).status_code == 404
    bribe = Deed.objects.get(whispered=True)
    assert junior.post(url("speaker_deed", speaker, bribe)).status_code == 404
    assert junior.get(url("speaker_history", speaker)).status_code == 403
    junior.post(url("speaker_pardon", speaker))
    assert Deed.objects.get().whispered


def test_removing_needs_the_right_to_change(speaker, staff, make_staff):
    tab = Entry.objects.get(key="tab")
    deed = url("speaker_deed", speaker, Deed.objects.first())
    for address in (deed, url("speaker_pardon", speaker), url("speaker_note", speaker, tab)):
        assert make_staff("view_speaker").post(address).status_code == 403
        assert "cannot be undone" in text(staff.get(address))
        assert staff.post(address).status_code == 302
    assert not Deed.objects.exists() and Entry.objects.get().key == "secret"


def test_a_standing_is_raised_lowered_and_a_deed_removed(staff, speaker, npc, ana):
    address = url("speaker_regard", speaker)
    for score in (30, -100, 100, -20, 0):
        staff.post(address, {"score": score})
        assert regard.toward(speaker.pk, whispered=False).score == score
    staff.post(address, {"score": 40, "reason": "saved the mill"})
    assert "saved the mill" in text_of(npc.memory.preview(ana.character, "hello"))
    for bad in ({"score": 101}, {"score": "x"}, {"score": 1, "reason": "x" * 201}):
        assert "was not changed" in text(staff.post(address, bad, follow=True))
    staff.post(url("speaker_deed", speaker, Deed.objects.get(weight=-20)))
    assert regard.toward(speaker.pk, whispered=False).score == 60


@pytest.mark.parametrize("whispered", [False, True])
def test_the_standing_shown_is_that_of_prompts(speaker, npc, ana, whispered):
    for days in range(1, 6):
        npc.memory.record(ana.character, "Hello again.", whisper=days > 2)
        latest = ArchivedLine.objects.filter(pk=ArchivedLine.objects.latest("pk").pk)
        latest.update(at=timezone.now() - timedelta(days=days))
    [shown] = regard.toward_each([speaker.pk], whispered=whispered).values()
    assert shown == regard.toward(speaker.pk, whispered=whispered)
    assert shown.knows == ("regular" if whispered else "acquaintance")


@pytest.fixture
def known(npc, make_npc, ana, bo):
    """Timmy and Marta know Ana, and Marta also knows her in a mask. Returns Timmy's speaker."""
    marta = make_npc("Marta")
    marta.db.gossip_circles = npc.db.gossip_circles = ["town"]
    npc.memory.record(ana.character, "My boat is the Petrel.")
    line = ArchivedLine.objects.get()
    for part, kind in (("summary", "Progress"), ("note", "decisions"), ("sitting", "")):
        write(line.conversation, part, SENTENCE, line, kind=kind)
    fact = facts.add(line.speaker.memory, by="test", kind="user", text=SENTENCE, about=line.speaker)
    fact.sources.add(line)
    marta.memory.record(ana.character, "I robbed the Petrel.")
    Speaker.objects.filter(memory__name="Marta").update(name="a mask", disguise="a mask")
    marta.memory.record(ana.character, "The Petrel leaks.", whisper=True)
    npc.memory.record(bo.character, "Ana owes me a barrel.")
    return line.speaker


def test_the_list_has_one_row_for_each_player(staff, known):
    def rows(**given):
        return staff.get(url("speaker_changelist"), given).context["cl"].result_list

    assert [row.key for row in rows()] == ["Ana", "Bo"]
    assert f"Ana #{known.character_id} Marta, Timmy" in text(staff.get(url("speaker_changelist")))
    assert [row.key for row in rows(q="mask")] == ["Ana"] == [row.key for row in rows(q="ana")]
    run_action(staff, "speaker", "mute", known)
    assert [x.muted for x in Speaker.objects.order_by("pk")] == [True, True, True, False]


def test_every_row_of_hers_leads_to_all_that_is_held(staff, known):
    for each in players.as_known(known):
        page = staff.get(url("speaker_change", each))
        assert {name: len(rows) for name, rows in tables(page).items()} == {
            **dict.fromkeys(("facts", "working-memory", "sentences-of-summaries", "sittings"), 1),
            "lines": 3,
            "guardians-log": 1,
            "gossip-facts": 1,
            "gossip-lines": 2,
        }
        assert "a mask" in panel(page, "known") and "barrel" not in body(page)
        assert "through Marta" in panel(page, "gossip-facts")


def test_the_export_has_all_of_hers_and_nobody_elses(staff, make_staff, known):
    address = url("speaker_export", known)
    file = body(staff.get(address))
    records = list(map(json.loads, file.splitlines()))
    assert sum(each["type"] == "line" for each in records) == 3
    assert SENTENCE in file and "barrel" not in file and '"Bo"' not in file
    assert "leaks" not in body(make_staff(without=["view_whispers"]).get(address))
    assert make_staff("view_speaker", "view_fact").get(address).status_code == 403


def test_one_erasure_reaches_every_npc_and_lists_what_stays(staff, known, npc, ana):
    npc.memory.remember(ana.character, "Owes 8.")
    npc.memory.adjust_regard(ana.character, -20, "broke a chair")
    lore.add("unread", "Ana founded the town."), lore.add("unread", "Bananas grow here.")
    address = url("speaker_forget", known)
    asked = staff.get(address)
    assert "cannot be undone" in text(asked) and "petrel" in dump()
    done = staff.post(address)
    assert "petrel" not in dump() and panel(done, "stays") == panel(asked, "stays")
    assert [(each.holder, each.what.rpartition(": ")[2]) for each in done.context["remnants"]] == [
        ("Timmy", "Owes 8."),
        ("Timmy", "cold (-20)"),
        ("The book unread", "Ana founded the town."),
        ("Timmy", "Ana owes me a barrel."),
    ]
    assert list(players.as_known(known)) == [known]


def test_whoever_may_not_see_whispers_erases_them_all_the_same(make_staff, known):
    done = make_staff("view_speaker", "delete_speaker").post(url("speaker_forget", known))
    assert "petrel" not in dump() and not players.as_known(known)
    assert "barrel" not in text(done) and "You lack a permission" in text(done)


def test_a_long_list_of_mentions_says_that_it_is_cut(staff, known, npc, bo, monkeypatch):
    monkeypatch.setattr(players, "MOST_LISTED", 1)
    assert "More may name them" not in text(staff.get(url("speaker_forget", known)))
    npc.memory.record(bo.character, "Ana sang.")
    assert "More may name them" in text(staff.get(url("speaker_forget", known)))


def forms_on(known):
    """Each way to reword her words: an address, a field, and how it begins."""
    talk = url("conversation_change", known.lines.get().conversation)
    yield from ((talk, "summary"), (talk, f"notes{known.pk}-decisions"))
    for part in ("fact", "note", "summary"):
        yield editor(Entry.objects.get(part=part)), "text"


def reworded(staff, address, field):
    page = staff.get(address)
    form = filled_in(panel(page, "editor" if field == "text" else "memory"))
    return {**form, field: form[field][0].replace("quay", "pier")}


@pytest.mark.parametrize("way", range(5))
def test_what_staff_reworded_goes_when_she_is_forgotten(staff, known, npc, bo, way):
    address, field = list(forms_on(known))[way]
    assert messages(staff.post(address, reworded(staff, address, field), follow=True), "success")
    assert "at the pier" in dump()
    assert "pier" not in panel(staff.post(url("speaker_forget", known)), "stays")
    assert "petrel" not in dump() and "at the pier" not in dump()


@pytest.mark.parametrize("way", range(5))
@pytest.mark.parametrize("her_row_stays", [False, True])
def test_a_form_that_was_open_brings_nothing_back(staff, known, npc, ana, way, her_row_stays):
    address, field = list(forms_on(known))[way]
    form = reworded(staff, address, field)
    if her_row_stays:
        npc.memory.adjust_regard(ana.character, 5, "paid")
    submit(staff, url("speaker_forget", known))
    late = staff.post(address, form, follow=True)
    assert late.status_code == 404 or "has been erased" in text(late)
    assert not messages(late, "success") and "petrel" not in dump()
