import pytest
from django.db.models import F
from evennia.objects.objects import DefaultCharacter, DefaultRoom
from evennia.utils import create

from tests.support.model_server import Reply
from tests.support.talk import text_of
from timmy_contrib import TimmyMixin
from timmy_contrib.engine import staff
from timmy_contrib.engine.runtime import runtime
from timmy_contrib.game import hearing, queue
from timmy_contrib.models import ArchivedLine, Conversation


class Gagged(DefaultCharacter):
    def at_pre_say(self, message, **kwargs):
        self.msg("Mmph.")


class Mumbler(DefaultCharacter):
    def at_pre_say(self, message, **kwargs):
        return message.replace("s", "th")


class Smith(TimmyMixin, DefaultCharacter):
    def at_pre_reply(self, text, speaker, *, whisper, **kwargs):
        return None if "secret" in text else f"{text} Aye, {speaker.key}."

    def get_game_state(self, speaker, *, whisper, **kwargs):
        return "Swords cost 12 gold."


def archived():
    return list(ArchivedLine.objects.order_by("pk").values_list("name", "text"))


@pytest.fixture
def held(monkeypatch):
    """Replies wait until the test calls this."""
    jobs = []
    monkeypatch.setattr(queue, "start_job", lambda *job: jobs.append(job))

    def release():
        while jobs:
            job, *arguments = jobs.pop(0)
            job(*arguments)

    return release


@pytest.mark.parametrize("command", ["talk timmy = hello", "talk hello", "say hello"])
def test_speech_is_answered_only_when_it_is_for_the_npc(npc, ana, bo, command):
    ana.do(command)
    assert 'Ana says, "hello"' in bo.screen
    assert ('Timmy says, "Very well."' in bo.screen) == command.startswith("talk")


@pytest.mark.parametrize(
    ("line", "answered"),
    [
        ("Morning, TIMMY!", True),
        ("Timmy's late", True),
        ("你好Timmy好吗", True),
        ("Timmyson", False),
    ],
)
def test_a_say_must_name_it(npc, ana, line, answered):
    assert ("Very well." in ana.do(f"say {line}")) == answered


def test_an_npc_hidden_from_searches_cannot_be_named(npc, ana):
    npc.locks.add("search:false()")
    assert "nobody called timmy" in ana.do("talk timmy = hello")


def test_a_speaker_named_like_the_npc_does_not_name_it(npc, make_player):
    assert "Very well." not in make_player("Timmy Fan").do("say hello")


def test_a_whisper_is_answered_by_whisper(npc, ana, bo):
    assert 'Timmy whispers: "Very well."' in ana.do('whisper timmy = say "psst" to me')
    assert bo.screen == ""
    assert archived() == [("Ana", 'say "psst" to me'), ("Timmy", "Very well.")]


def test_only_the_addressed_npc_answers_and_npcs_ignore_each_other(npc, make_npc, ana, server):
    make_npc("Old Tom")
    server.respond = "Ask Timmy or Old Tom."
    assert 'Old Tom says, "Ask' in ana.do("talk old tom = is Timmy in?")
    assert len(server.requests) == 1
    assert "Timmy, Old Tom" in ana.do("talk hello")


def test_scripted_characters_cannot_keep_it_talking(npc, bo, server):
    for _ in range(30):
        bo.do("say And you, Timmy?")
    assert 0 < len(server.requests) < 10


def test_talk_passes_the_games_say_hooks(npc, make_player):
    assert make_player("Gil", Gagged).do("talk hello") == "Mmph."
    make_player("Mo", Mumbler).do("talk six swords")
    assert archived()[0] == ("Mo", "thix thwordth")


@pytest.mark.parametrize(
    ("rendered", "words"),
    [
        ('Ana "Red" Lee says, "a "b" c"', 'a "b" c'),
        ('Ana "Red" Lee dit : «salut»', "salut"),
        ('|bAna|n whispers: "|npsst|n" (in Elvish)', "psst"),
        ('Ana "Red" Lee says: no quotes', "no quotes"),
    ],
)
def test_other_renderings_of_speech(rendered, words):
    assert hearing.spoken_words(rendered, 'Ana "Red" Lee') == words


def test_hooks_rewrite_veto_and_add_state(make_npc, ana, server):
    make_npc("Smith", Smith)
    assert "Very well. Aye, Ana." in ana.do("talk hello")
    assert "Swords cost 12 gold." in server.requests[0]["messages"][-1]["content"]
    server.respond = "The secret is out."
    assert "secret" not in ana.do("talk and?")
    assert archived()[-1] == ("Ana", "and?")


def test_a_model_that_is_down_loses_nothing(npc, ana, server, monkeypatch):
    reports = []
    monkeypatch.setattr(staff.logger, "log_warn", reports.append)
    server.respond = Reply("disk on fire", status=500)
    shown = ana.do("talk my horse is called Biscuit")
    assert "loses the thread" in shown and "fire" not in shown
    assert "disk on fire" in reports[-1] and "disk on fire" in Conversation.objects.get().last_error
    server.respond = "Biscuit."
    assert "Biscuit." in ana.do("talk what is it called?")
    assert "my horse is called Biscuit" in text_of(server.requests[-1])


def test_a_smaller_window_is_learned_and_the_player_answered(npc, ana, server, monkeypatch):
    reports = []
    monkeypatch.setattr(staff.logger, "log_warn", reports.append)
    for number in range(200):
        npc.memory.record(ana.character, f"Line {number} of a long and rambling tale of old roads.")
    server.window = 1024
    assert "Very well." in ana.do("talk go on")
    assert len(server.overflows) == 1
    assert any("1024" in report for report in reports)


def test_waiting_lines_are_answered_in_order_wherever_the_player_goes(npc, ana, bo, server, held):
    server.respond = lambda request: "Re " + request["messages"][-1]["content"].split()[-1]
    ana.do("talk one")
    bo.do("talk two")
    ana.do("whisper timmy = three")
    ana.character.move_to(create.create_object(DefaultRoom, key="Yard", nohome=True))
    held()
    assert [text for name, text in archived() if name == "Timmy"] == [
        "Re one",
        "Re two",
        "Re three",
    ]
    assert "Bo: two" not in text_of(server.requests[0])
    assert "Re two" in bo.screen and "three" not in bo.screen
    assert "Re three" in ana.screen and "Re one" not in ana.screen


def test_a_line_that_waits_while_the_tokens_run_out_is_refused(
    npc, ana, bo, server, configure, held
):
    configure(DAILY_TOKENS=10)
    ana.do("talk one")
    bo.do("talk two")
    held()
    assert len(server.requests) == 1 and "enough for today" in bo.screen
    assert not ArchivedLine.objects.filter(awaiting_reply=True)


def test_the_speaker_is_told_of_a_line_that_is_too_old_to_answer(npc, ana, server, held):
    ana.do("talk hello")
    runtime.queues.clear()
    ArchivedLine.objects.update(at=F("at") - queue.RESUME_WITHIN)
    queue.resume()
    queue._answer_all(npc.pk, *runtime.queues[npc.pk])
    assert "Try again" in ana.screen and not server.requests
    assert not ArchivedLine.objects.filter(awaiting_reply=True)


@pytest.mark.parametrize("who", ["npc", "player"])
def test_deletion_while_a_whisper_waits(npc, ana, bo, held, who):
    ana.do("whisper timmy = the code is 4471")
    (npc if who == "npc" else ana.character).delete()
    held()
    assert archived() == [] and not queue.busy_npcs()
    assert "Very well" not in bo.screen


def test_a_restart_answers_a_recent_line_once(npc, ana, held):
    ana.do("talk hello")
    runtime.queues.clear()
    queue.resume()
    queue.resume()
    (turn,) = runtime.queues[npc.pk]
    queue._answer_all(npc.pk, turn)
    queue.resume()
    assert archived() == [("Ana", "hello"), ("Timmy", "Very well.")]


@pytest.mark.parametrize(
    ("keys", "refusal"),
    [
        ({"MAX_LINE_CHARS": 5}, "5 characters at most"),
        ({"LINES_PER_MINUTE": 1}, "Slow down"),
        ({"DAILY_TOKENS": 10}, "enough for today"),
    ],
)
@pytest.mark.parametrize("command", ["talk", "whisper timmy =", "say Timmy,"])
def test_limits_refuse_without_calling_the_model(
    npc, ana, server, configure, keys, refusal, command
):
    configure(**keys)
    ana.do("talk hi")
    assert refusal in ana.do(f"{command} a second line")
    assert len(server.requests) == 1 and len(archived()) == 2


def test_one_player_cannot_fill_the_queue(npc, ana, bo, configure, held):
    configure(MAX_WAITING_LINES=4)
    shown = [ana.do(f"talk line {number}") for number in range(3)]
    assert ["too many lines" in each for each in shown] == [False, False, True]
    assert "too many lines" not in bo.do("talk my turn")


def test_a_lock_can_close_its_ears(npc, ana, server):
    npc.locks.add("timmy_talk:false()")
    assert "not listening" in ana.do("talk hello")
    assert not server.requests


def test_a_carried_npc_hears_whispers_and_talk_says_so(npc, ana):
    npc.location = ana.character
    assert "only a whisper" in ana.do("talk timmy = hello")
    assert "Very well." in ana.do("whisper timmy = hello")


def test_a_reply_clears_the_last_failure(npc, ana, server):
    server.respond = Reply("no such model", status=404)
    ana.do("talk hello")
    assert "no such model" in Conversation.objects.get().last_error
    server.respond = "Very well."
    ana.do("talk hello")
    assert Conversation.objects.get().last_error == ""
