import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.llm.asking import ask
from tests.support.model_server import Reply
from tests.support.waiting import wait_for
from timmy_contrib.llm import Endpoint
from timmy_contrib.llm.slots import MOST_EARNED_SECONDS, PAUSE_SECONDS, Busy, Slots
from timmy_contrib.llm.state import state_of

ONE_SLOT = {"/props": {"default_generation_settings": {"n_ctx": 8192}, "total_slots": 1}}
OLLAMA = {"/api/ps": {"models": [{"name": "scripted", "context_length": 8192}]}}
SUMMARISE = [{"role": "user", "content": "Summarise."}]


def waiting(settings):
    return state_of(Endpoint.from_settings(settings)).slots.waiting


def test_replies_go_first_and_each_kind_keeps_its_order():
    slots, order = Slots(1, clock=lambda: 0.0), []

    def work(name):
        with slots.hold(background=name.startswith("summary"), seconds=60):
            order.append(name)

    with ThreadPoolExecutor(4) as pool, slots.hold(background=False, seconds=0):
        for number, name in enumerate(["summary 1", "reply 1", "summary 2", "reply 2"], 1):
            pool.submit(work, name)
            wait_for(lambda number=number: slots.waiting == number, name)
    assert order == ["reply 1", "reply 2", "summary 1", "summary 2"]


@pytest.mark.parametrize(("waited", "reads_first"), [(10, 0), (20, 3)])
def test_background_work_earns_a_turn_for_half_as_long_as_replies_kept_it_waiting(
    waited, reads_first
):
    now, order = [0.0], []
    slots = Slots(1, clock=lambda: now[0])

    def work(name, *durations):
        for seconds in durations:
            with slots.hold(background=name == "read", seconds=60):
                order.append(name)
                now[0] += seconds

    with ThreadPoolExecutor(2) as pool, slots.hold(background=False, seconds=0):
        pool.submit(work, "read", 4, 4, 4, 4)
        wait_for(lambda: slots.waiting == 1, "the reader")
        pool.submit(work, "reply", 1)
        wait_for(lambda: slots.waiting == 2, "the reply")
        now[0] += waited
    assert len(order) == 5 and order.index("reply") == reads_first


def test_reading_ahead_interrupts_background_work_but_gives_way_only_to_a_reply():
    slots, cut = Slots(1), {name: threading.Event() for name in ("notes", "first", "second")}

    def work(name):
        with slots.hold(background=name == "notes", seconds=60, interrupt=cut[name].set):
            assert cut[name].wait(60)

    with ThreadPoolExecutor(3) as pool:
        pool.submit(work, "notes")
        wait_for(lambda: slots.in_use, "the notes")
        pool.submit(work, "first")
        wait_for(lambda: slots.admitted == 2, "reading ahead")
        pool.submit(work, "second")
        wait_for(lambda: slots.waiting == 1, "more reading ahead")
        assert not cut["first"].is_set()
        with slots.hold(background=False, seconds=60):
            assert all(each.is_set() for each in cut.values())


def test_background_work_earns_no_turn_while_only_reading_ahead_goes_on():
    now, order = [0.0], []
    slots = Slots(1, clock=lambda: now[0])

    def work(name, **options):
        with slots.hold(background=name == "notes", seconds=60, **options):
            order.append(name)

    ahead = {"interrupt": lambda: None}
    with ThreadPoolExecutor(3) as pool, slots.hold(background=False, seconds=0, **ahead):
        pool.submit(work, "notes")
        pool.submit(work, "more reading ahead", **ahead)
        wait_for(lambda: slots.waiting == 2, "both")
        now[0] += 100
        pool.submit(work, "reply")
        wait_for(lambda: slots.waiting == 3, "the reply")
    assert order == ["more reading ahead", "reply", "notes"]


def test_a_reply_interrupts_background_work_once_its_turn_is_over():
    now, interrupted = [0.0], threading.Event()
    slots = Slots(1, clock=lambda: now[0])

    def read():
        with slots.hold(background=True, seconds=60, interrupt=interrupted.set):
            assert interrupted.wait(60)

    def reply():
        with slots.hold(background=False, seconds=60):
            return "Reply."

    with ThreadPoolExecutor(2) as pool:
        with slots.hold(background=False, seconds=0):
            pool.submit(read)
            wait_for(lambda: slots.waiting == 1, "the reader")
            answer = pool.submit(reply)
            wait_for(lambda: slots.waiting == 2, "the reply")
            now[0] += 3600
        wait_for(lambda: slots.waiting == 1, "the reader's turn")
        assert not interrupted.is_set()
        now[0] += MOST_EARNED_SECONDS + PAUSE_SECONDS
        assert answer.result() == "Reply."


def test_background_work_leaves_the_last_slot():
    slots = Slots(2)
    with slots.hold(background=True, seconds=0):
        with pytest.raises(Busy), slots.hold(background=True, seconds=0):
            pass
        with slots.hold(background=False, seconds=0):
            assert slots.in_use == 2
    assert (slots.in_use, slots.waiting) == (0, 0)


def test_the_limit_holds_across_clients(serve, client_of):
    finish = threading.Event()
    server = serve(lambda request: finish.wait(60) and "Done.")
    settings = server.endpoint(concurrency=2)
    with ThreadPoolExecutor(8) as pool:
        answers = [pool.submit(ask, client_of(settings)) for _ in range(8)]
        server.wait_for_requests(2)
        wait_for(lambda: waiting(settings) == 6, "six to wait")
        assert len(server.requests) == 2
        finish.set()
    assert [answer.result().text for answer in answers] == ["Done."] * 8


def test_a_reply_interrupts_background_work_but_not_for_ever(serve, client_of):
    finish = threading.Event()

    def respond(request):
        if request["messages"] == SUMMARISE:
            finish.wait(60)
            return "Summary."
        return Reply("Reply.")

    server = serve(respond, routes=OLLAMA)
    with ThreadPoolExecutor(2) as pool:
        summary = pool.submit(ask, client_of(server, background=True), SUMMARISE)
        for arrived in (1, 3):
            server.wait_for_requests(arrived)
            assert ask(client_of(server)).text == "Reply."
        server.wait_for_requests(5)
        waiting_reply = pool.submit(ask, client_of(server))
        wait_for(lambda: waiting(server.endpoint()) == 1, "the reply to wait")
        finish.set()
        assert (summary.result().text, waiting_reply.result().text) == ("Summary.", "Reply.")
    assert len(server.requests) == 6
    assert client_of(server).health()[0].failures == 0


def test_work_that_loses_nothing_by_it_is_interrupted_every_time(serve, client_of):
    finish = threading.Event()

    def respond(request):
        return "Summary." if request["messages"] == SUMMARISE and finish.wait(60) else "Reply."

    server = serve(respond, routes=ONE_SLOT)
    with ThreadPoolExecutor(1) as pool:
        summary = pool.submit(ask, client_of(server, background=True), SUMMARISE)
        for arrived in (1, 3, 5, 7):
            server.wait_for_requests(arrived)
            assert ask(client_of(server)).text == "Reply."
        finish.set()
        assert summary.result().text == "Summary."


@pytest.mark.parametrize(("routes", "caps"), [(ONE_SLOT, [1]), ({}, [])])
def test_only_a_local_server_reads_ahead_and_a_failure_costs_nothing(
    serve, client_of, routes, caps
):
    server = serve(Reply(status=500), routes=routes)
    client = client_of(server)
    assert client.window
    client.read_ahead((SUMMARISE, ()))
    assert [request["max_tokens"] for request in server.requests] == caps
    assert client.health()[0].failures == 0


def test_a_turn_stops_a_local_servers_other_work_before_its_first_request(serve, client_of):
    finish = threading.Event()
    server = serve(lambda request: finish.wait(60) and "Summary.", routes=ONE_SLOT)
    with ThreadPoolExecutor(1) as pool:
        summary = pool.submit(ask, client_of(server, background=True), SUMMARISE)
        server.wait_for_requests(1)
        with client_of(server).keeping_slot():
            wait_for(lambda: waiting(server.endpoint()) == 1, "the summary to give way")
        finish.set()
        assert summary.result().text == "Summary."
