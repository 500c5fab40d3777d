"""The overview and the front page, and what holds for all pages alike."""

import re

import pytest
from django.db import connection
from django.db.models import F
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from django.utils.html import escape

from tests.admin.pages import LISTED, body, editor, every_address, panel, text, url, write
from tests.support.archives import add_lines, make_conversation, make_speaker
from tests.support.model_server import Reply
from tests.support.players import tick
from timmy_contrib.agent.lore import LoreEntry
from timmy_contrib.memory import facts, game_notes, lore, moderation, regard
from timmy_contrib.memory.context import memory_of
from timmy_contrib.models import Checkpoint, Conversation, Entry, Profile, Speaker, Usage

MARKUP = '"><script>alert(1)</script>{{ 7 }}|r$You()'
IN_TOWN = [("gossip_circles", ["town"])]


def test_the_overview_has_the_figures_of_each_npc(staff, talk, ana, server):
    server.respond = Reply(status=400)
    ana.do("talk timmy = hello")
    tick()
    page = staff.get(url("memory_changelist"))
    [row] = page.context["cl"].result_list
    spent = sum(Usage.objects.values_list("tokens", flat=True))
    assert (row.talk_count, row.compressed, row.recent_replies) == (1, 1, 1)
    assert row.recent_failures >= 1 and row.recent_tokens == spent > 0
    assert row.pressure == Conversation.objects.get().pressure > 0
    assert f"Tokens today {spent:,}" in text(page)
    Conversation.objects.update(noted_through=F("last_number") - 3)
    assert "Lines not yet read 3" in text(staff.get(url("memory_changelist")))
    assert re.search(r"Mean reply time \d+\.\d s", text(page))
    assert "scripted" in panel(page, "endpoints") and "HTTP 400" in panel(page, "endpoints")


def test_an_npcs_page_leads_to_its_own_rows(staff, talk):
    make_conversation()
    links = staff.get(url("memory_change", talk.memory)).context["tools"]
    assert all(staff.get(address).status_code == 200 for address in links.values())
    listing = staff.get(links["Conversations"])
    assert list(listing.context["cl"].result_list) == [talk] and "By memory" not in text(listing)


def test_every_column_sorts(staff, talk):
    for name in LISTED:
        address = url(f"{name}_changelist")
        for column in range(len(staff.get(address).context["cl"].list_display)):
            assert staff.get(address, {"o": column}).status_code == 200


def test_evennias_front_page_links_to_timmy(staff, make_staff):
    page = body(staff.get("/admin/"))
    assert url("memory_changelist") in page and "/admin/accounts/accountdb/" in page
    page = body(make_staff("view_speaker").get("/admin/"))
    assert url("speaker_changelist") in page and url("memory_changelist") not in page
    assert "timmy_contrib" not in body(make_staff("none of Timmy's").get("/admin/"))


def test_the_front_page_follows_a_change_of_rights_at_once(make_staff):
    client = make_staff("view_speaker")
    assert url("speaker_changelist") in body(client.get("/admin/"))
    client.account.user_permissions.clear()
    assert url("speaker_changelist") not in body(client.get("/admin/"))


@pytest.mark.parametrize("timmy", [{}, {"ENDPOINTS": "x"}, {"STRATEGY": "x"}, "x"], ids=str)
def test_faulty_settings_break_no_page(staff, talk, settings, timmy):
    settings.TIMMY = timmy
    for address in every_address():
        assert staff.get(address, follow=True).status_code == 200, address
    assert "TIMMY" in text(staff.get(url("memory_changelist")))


def test_markup_stays_text(staff, make_npc, make_player, server):
    npc, player = make_npc(f"Timmy {MARKUP}"), make_player(f"Ana {MARKUP}")
    npc.aliases.add("smith")
    Profile.objects.create(name=MARKUP, is_default=True, persona=MARKUP, extra_kinds={"a": MARKUP})
    for answer in (MARKUP, Reply(MARKUP, status=400)):
        server.respond = answer
        player.do(f"talk smith = {MARKUP}")
    talk = Conversation.objects.get()
    with moderation.editing(talk.pk) as edit:
        edit.summary(MARKUP, seen="")
        for kind in ("goal", MARKUP):
            edit.notes(kind, [MARKUP], seen=[])
    npc.memory.remember(player.character, MARKUP, key=MARKUP)
    npc.memory.adjust_regard(player.character, 5, MARKUP)
    Checkpoint.objects.update(problems=[MARKUP])
    lore.add(talk.memory, LoreEntry(text=MARKUP, subject=MARKUP, keywords=(MARKUP,)))
    lore.add("a<script>alert(1)</script>", MARKUP)
    about = {"about": Speaker.objects.get(), "kind": "user", "key": MARKUP}
    facts.add(talk.memory, by=MARKUP, text=MARKUP, **about).sources.add(*talk.lines.all())
    address = url("conversation_change", talk)
    pages = [staff.get(each) for each in every_address() if not each.endswith("/export/")]
    pages.append(staff.get(address, {"q": MARKUP}))
    pages.append(staff.get(url("memory_change", talk.memory), {"q": MARKUP}))
    asked = {"character": player.character.dbref, "text": MARKUP}
    pages.append(staff.post(url("memory_preview", talk.memory), asked))
    pages.append(staff.post(url("conversation_compress", talk), follow=True))
    for page in pages:
        assert page.status_code == 200 and "<script>alert" not in body(page), page.request
    assert panel(staff.get(address), "archive").count(f">{escape(MARKUP)}</div>") == 3


def test_no_page_shows_a_key_or_an_address(staff, npc, ana, server, configure, monkeypatch):
    key = "sk-not-a-real-key-0123456789"
    monkeypatch.setenv("WORKSHOP_KEY", key)
    configure(ENDPOINTS=[server.endpoint(api_key_env="WORKSHOP_KEY")])
    Profile.objects.create(name="Smiths")
    for answer in ("Very well.", Reply(f"Bad key {key} at {server.base_url}", status=401)):
        server.respond = answer
        ana.do("talk timmy = hello")
    assert key in server.headers[-1]["authorization"]
    assert "Bad key" in text(staff.get(url("conversation_changelist")))
    for address in every_address():
        page = body(staff.get(address))
        assert key not in page and f":{server.port}" not in page, address


def queries(staff, address):
    staff.get(address)  # fills Evennia's and Django's caches
    with CaptureQueriesContext(connection) as made:
        assert staff.get(address).status_code == 200
    return len(made)


def test_query_counts_stay_flat_as_a_circle_of_gossip_grows(staff, talk, npc, make_npc):
    npc.db.gossip_circles, address = ["town"], url("conversation_change", talk)
    make_npc("Marta", attributes=IN_TOWN)
    few = queries(staff, address)
    for number in range(5):
        make_npc(f"N{number}", attributes=IN_TOWN)
    assert queries(staff, address) == few


def test_query_counts_stay_flat_as_everything_grows(staff, talk, npc, ana, make_npc):
    npc.db.lore_books = ["harrow"]
    gossip = url("memory_change", memory_of(make_npc("Marta", attributes=IN_TOWN)))
    her = Speaker.objects.get()
    fact = facts.add(talk.memory, by="test", kind="memory", text="The mill is haunted.")
    page, own = url("conversation_change", talk), url("memory_change", talk.memory)
    addresses = [url(f"{name}_changelist") for name in LISTED]
    addresses += [page, f"{page}?q=barley", f"{page}?line=5", url("conversation_why", talk, 22)]
    addresses += [editor(fact), own, f"{own}?q=ana&all=1", url("memory_books"), url("profile_add")]
    addresses += [url("speaker_change", her), url("speaker_forget", her), gossip]

    def grow(size):
        talk.refresh_from_db()
        bo = make_speaker(talk, "Bo")
        lines = add_lines(talk, ["More barley for Ana."] * size * 50, speaker=bo)
        fact.sources.add(*lines[:size])
        for number in range(size):
            with moderation.editing(talk.pk) as edit:
                edit.summary(f"Edit {size}, {number}, on Ana.", seen="")
            write(talk, "sitting", "Ana met Bo.", talk.lines.get(number=1), lines[number])
            lore.add(talk.memory, f"Ana's tale {size}, {number}.")
            lore.add("harrow", f"Ana's tale {size}, {number}.")
            other = make_npc(f"N{size}x{number}", attributes=IN_TOWN)
            other.memory.record(ana.character, "I am a tanner.")
            memory = memory_of(other)
            there = memory.speakers.get()
            learned = facts.add(memory, by="test", kind="user", text="Ana tans.", about=there)
            learned.sources.add(there.lines.get())
            game_notes.keep(there, "Ana owes 8.", key="tab", whispered=False)
            regard.report(there, 5, "paid", whispered=False, at=timezone.now())
            make_speaker(make_conversation(), "Cy")
            memory.profile = Profile.objects.create(name=f"{size}, {number}")
            memory.save()

    grow(1)
    few = {address: queries(staff, address) for address in addresses}
    grow(40)
    assert Entry.objects.facts().count() > 40
    assert {address: queries(staff, address) for address in addresses} == few
