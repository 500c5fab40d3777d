"""What the NPC has denied does not come back as the past."""

from tests.support.talk import text_of
from timmy_contrib.agent.summary.transcript import transcript
from timmy_contrib.models import ArchivedLine

CLAIM, DENIAL = "you gave my marrow first prize at the fair", "I don't recall any prize."


def deny(ana, server):
    server.respond = DENIAL
    assert DENIAL in ana.do(f"talk {CLAIM}")
    server.respond = "Very well."


def test_a_denied_claim_stands_in_the_prompt_for_one_more_line(npc, ana, server):
    ana.do("talk the road was muddy")
    deny(ana, server)
    ana.do("talk oh come on")
    assert CLAIM in text_of(server.requests[-1]) and DENIAL in text_of(server.requests[-1])
    ana.do("talk fine weather")
    assert "prize" not in text_of(server.requests[-1])
    assert "muddy" in text_of(server.requests[-1]) and "oh come on" in text_of(server.requests[-1])


def test_a_large_model_sees_all_of_the_talk(npc, ana, server, configure):
    configure(ENDPOINTS=[server.endpoint(hints=False)])
    deny(ana, server)
    for text in ("oh come on", "fine weather"):
        ana.do(f"talk {text}")
    assert CLAIM in text_of(server.requests[-1])


def test_a_denied_claim_is_archived_but_not_summarised(npc, ana, server):
    deny(ana, server)
    ana.do("talk I keep nine geese")
    lines = list(ArchivedLine.objects.order_by("number").plain())
    assert lines[0].text == CLAIM
    assert [row.line.text for row in transcript(lines)] == ["I keep nine geese"]
