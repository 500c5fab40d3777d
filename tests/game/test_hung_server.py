from tests.support.model_server import Reply
from timmy_contrib.game import queue
from timmy_contrib.models import ArchivedLine, Conversation


def test_twenty_waiting_lines_share_one_timeout(npc, make_player, server, configure, monkeypatch):
    configure(ENDPOINTS=[server.endpoint(timeout=1)])
    server.respond, jobs = Reply("Too late.", delay=600), []
    monkeypatch.setattr(queue, "start_job", lambda *job: jobs.append(job))
    for number in range(10):
        player = make_player(f"Guest{number}")
        player.do("talk Is anyone there?")
        player.do("talk Anyone at all?")
    assert ArchivedLine.objects.filter(awaiting_reply=True).count() == 20
    for job, *arguments in jobs:
        job(*arguments)
    assert len(server.requests) <= 1 and Conversation.objects.get().failed_replies == 20
    assert not ArchivedLine.objects.filter(awaiting_reply=True).exists()
