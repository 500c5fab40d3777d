"""Finding lines: by parts of words, by speaker and across conversations, counted and paged."""

import re
from html import unescape

import pytest

from tests.admin.pages import body, submit, text, url
from tests.support.players import chatter
from timmy_contrib.models import Conversation, Speaker


@pytest.fixture
def said(npc, make_npc, ana, bo):
    npc.memory.record(ana.character, "You SCUMBAG, 100% rotten")
    npc.memory.record(bo.character, "Ana is a Мошенница")
    npc.memory.record(bo.character, "whispered scum", whisper=True)
    make_npc("Marta").memory.record(bo.character, "pond scum")


def found(client, **parameters):
    page = client.get(url("archivedline_changelist"), parameters)
    return [line.text.split()[0] for line in page.context["cl"].result_list]


def test_across_conversations(staff, make_staff, said):
    assert found(staff, q="scum") == ["pond", "whispered", "You"]
    assert found(staff, q="scum from:ana") == found(staff, q="%") == ["You"]
    assert found(staff, q="ana") == ["Ana", "You"]
    assert found(staff, q="мошен") == found(staff, q='"is a"') == ["Ana"]
    assert found(staff, speaker__id__exact=Speaker.objects.get(name="Ana").pk) == ["You"]
    assert found(make_staff("view_conversation"), q="scum") == ["pond", "You"]
    assert make_staff("view_fact").get(url("archivedline_changelist")).status_code == 403


def test_within_a_conversation_matches_are_counted_and_paged(staff, npc, ana):
    chatter(npc, ana.character, 35)
    address = url("conversation_change", Conversation.objects.get())
    pages = [staff.get(address, {"q": "barl", "page": number}) for number in (1, 2)]
    assert "35 matches; 1 to 30 are shown" in text(pages[0]) and "Older matches" in text(pages[0])
    assert [line.number for page in pages for line in page.context["lines"]] == [*range(69, 0, -2)]


@pytest.mark.parametrize("action", ["Redact…", "Mute…"])
@pytest.mark.parametrize("everywhere", [False, True])
def test_redacting_or_muting_returns_to_the_search(staff, said, action, everywhere):
    talk = Conversation.objects.get(kind="shared", memory__name="Timmy")
    search = url("archivedline_changelist") if everywhere else url("conversation_change", talk)
    search += "?q=rotten+scum"
    address = unescape(re.search(f'href="([^"]*)"[^>]*>{action}', body(staff.get(search)))[1])
    [(after, _)] = submit(staff, address).redirect_chain
    assert after.removesuffix("#archive") == search
    assert talk.lines.filter(redacted=True).exists() != Speaker.objects.get(name="Ana").muted


@pytest.mark.parametrize("back", ["https://example.com/", "//example.com/", "javascript:1", "x"])
def test_an_action_never_leads_out_of_the_site(staff, said, back):
    speaker = Speaker.objects.get(name="Ana")
    done = staff.post(f"{url('speaker_mute', speaker)}?back={back}", {"muted": "on"})
    assert done["Location"] == url("speaker_change", speaker)


def test_a_players_search_is_counted_and_paged(npc, ana, bo):
    chatter(npc, bo.character, 3)
    chatter(npc, ana.character, 25)
    first, second = ana.do("history/search barl"), ana.do("history/search timmy 2 = barl")
    assert ": 25, 1 to 20 from the newest" in first and "history/search 2 = barl" in first
    assert re.findall(r"Ana: Wagon (\d+)", second + first) == [str(n) for n in range(25)]
    assert "Bo:" not in first + second and "For older" not in second
    assert "The nearest" in ana.do("history/search where did the barley go")
