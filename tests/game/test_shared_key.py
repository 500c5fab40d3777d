"""Two NPCs with one `memory_key`."""

import pytest

from timmy_contrib.engine.runtime import runtime
from timmy_contrib.game import queue
from timmy_contrib.models import ArchivedLine


@pytest.fixture
def guards(make_npc):
    return [make_npc(name, attributes=[("memory_key", "gate")]) for name in ("Hob", "Nob")]


@pytest.fixture
def unanswered(monkeypatch):
    monkeypatch.setattr(queue, "start_job", lambda *job: None)


def archived():
    return list(ArchivedLine.objects.order_by("pk").values_list("name", flat=True))


def test_one_say_that_names_both_is_archived_and_answered_once(guards, ana):
    for _ in range(2):
        assert ana.do("say Hob and Nob, hello").count("Very well.") == 1
    assert archived() == ["Ana", "Hob"] * 2


def test_one_whisper_to_both_is_archived_once(guards, ana, unanswered):
    ana.do("whisper Hob, Nob = hello")
    assert archived() == ["Ana"]


@pytest.mark.parametrize("command", ["talk", "whisper"])
def test_the_same_words_to_each_in_turn_are_two_lines(guards, ana, command):
    ana.do(f"{command} Hob = hello")
    ana.do(f"{command} Nob = hello")
    assert archived() == ["Ana", "Hob", "Ana", "Nob"]


@pytest.mark.parametrize("asked", [0, 1])
def test_after_a_reload_the_one_that_heard_a_line_answers_it(guards, ana, bo, monkeypatch, asked):
    with monkeypatch.context() as before_the_reload:
        before_the_reload.setattr(queue, "start_job", lambda *job: None)
        ana.do(f"talk {guards[asked]} = hello")
        bo.do(f"talk {guards[1 - asked]} = good day")
    runtime.queues.clear()
    queue.resume()
    replies = ArchivedLine.objects.filter(role="npc").order_by("answers")
    assert [reply.name for reply in replies] == [guards[asked].key, guards[1 - asked].key]


def test_nobody_answers_for_one_that_is_gone(guards, ana, unanswered):
    ana.do("talk Hob = hello")
    runtime.queues.clear()
    guards[0].delete()
    guards[1].memory.record(ana.character, "Anyone there?")
    queue.resume()
    assert not queue.busy_npcs() and not ArchivedLine.objects.filter(awaiting_reply=True)
