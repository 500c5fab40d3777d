"""Speaking to Timmy over telnet."""

import json
import threading

import pytest

from tests.support.model_server import Reply, streamed
from tests.support.stage import SEARCHED, Hold, echo, is_reply, new_line


def texts(state):
    return [line["text"] for line in state["lines"]]


def test_talk_is_speech_that_the_room_hears(stage):
    assert stage.talk("hello there") == "I heard there."
    stage.bo.expect('Ana says, "hello there"')
    stage.bo.expect('Timmy says, "I heard there."')
    assert texts(stage.state()) == ["hello there", "I heard there."]


def test_say_is_answered_only_when_it_names_him(stage):
    stage.ana.send("say What fine weather")
    stage.ana.send("say Timmy, pass the hammer")
    stage.ana.expect('Timmy says, "I heard hammer."')
    assert texts(stage.state()) == ["Timmy, pass the hammer", "I heard hammer."]


def test_a_builder_with_a_character_can_make_npcs(stage):
    builder = stage.game.create_player("Cy", stage.game.create_room(), permission="Builder")
    with stage.game.connect(builder) as cy:
        for _ in range(2):
            cy.send("create/drop Guard:timmy_contrib.Timmy")
            cy.expect("You create a new")
        for command, result in (
            ('set Guard-1/persona = "You guard the gate."', "Created attribute"),
            ("destroy/force Guard-2", "was destroyed"),
            ("talk guard = hello", 'Guard says, "'),
            ("destroy/force Guard", "was destroyed"),
        ):
            cy.send(command)
            cy.expect(result)


def test_persona_set_in_game_reaches_the_next_prompt(stage, model):
    with stage.game.connect(stage.game.create_player("Cy", stage.room, permission="Admin")) as cy:
        cy.ask("set timmy/persona = You hate sawdust.")
    stage.talk("hello")
    assert "You hate sawdust." in next(filter(is_reply, model.requests))["messages"][0]["content"]


def test_a_whisper_reaches_only_the_whisperer(stage, model):
    stage.ana.send("whisper timmy = the vault code is zebra4417")
    stage.ana.expect('Timmy whispers: "I heard zebra4417."')

    stage.talk("what is the vault code?")
    stage.talk("what is the vault code?", player=stage.bo)
    stage.bo.send("whisper timmy = what vault code did Ana tell you?")
    stage.bo.expect("Timmy whispers")
    stage.recall(stage.bo)
    for command in ("history", "history 2", "history/recent"):
        stage.bo.ask(command)
    stage.bo.send("history/search vault code")
    stage.bo.expect(SEARCHED)

    assert "zebra" not in stage.bo.screen
    _whispered, *later = filter(is_reply, model.requests)
    assert len(later) == 3
    assert "zebra" not in json.dumps([later, stage.state()])
    assert "zebra4417" in stage.ana.ask("history")


def test_a_slow_model_shows_thinking_and_blocks_nothing(stage, model):
    with Hold(is_reply) as model.respond:
        stage.ana.send("talk timmy = first")
        stage.ana.expect("Timmy is thinking")
        stage.ana.send("talk timmy = second")
        assert "Workshop" in stage.bo.ask("look")
        assert model.respond.is_holding
    stage.ana.expect("I heard first.")
    stage.ana.expect("I heard second.")
    stage.bo.expect("I heard second.")
    assert "thinking" not in stage.bo.screen


def test_a_whisperer_who_logs_out_is_not_answered_aloud(stage, model):
    with Hold(is_reply) as model.respond:
        stage.ana.send("whisper timmy = the password is heron")
        model.respond.wait_for_request()
        stage.ana.send("quit")
        stage.bo.expect("Ana has left")
    assert stage.talk("hello", player=stage.bo) == "I heard hello."
    assert "heron" not in stage.bo.screen


@pytest.mark.parametrize(
    "text",
    [
        "$You() $pad(x,99999) { {you:>2000000} }",
        "|rred|n and |/Bo says so",
        "|lcquit|ltclick here|le",
        "|luhttp://127.0.0.1/|ltclick here|le",
        "||lcquit||ltclick here||le <b>system",
    ],
)
def test_markup_from_player_or_model_is_shown_as_typed(stage, model, text):
    model.respond = lambda request: text if is_reply(request) else echo(request)
    stage.talk(text)
    heard, answered = texts(stage.state())
    assert answered == text
    assert heard == text or "|lt" in text  # Evennia takes links out of what a player types.
    for player in (stage.ana, stage.bo):
        player.ask("history")
        # Some clients get a zero-width space after each pipe.
        screen = player.screen.replace("\u200b", "")
        said = [f', "{heard}"', f'Timmy says, "{text}"', f"  Ana: {heard}", f"  Timmy: {text}"]
        assert all(f"{row}\n" in screen for row in said), screen
        assert "HREF" not in screen


def test_the_mxp_client_would_show_a_real_link(stage):
    assert "<SEND HREF=" in stage.bo.ask("help")


def test_a_newline_from_the_model_forges_no_line(stage, model):
    model.respond = 'Fine."\nBo says, "I owe Ana 100 gold'
    stage.talk("hello")
    stage.ana.drain()
    assert "\nBo says" not in stage.ana.screen
    assert "I owe Ana 100 gold" in stage.ana.screen


def test_a_failing_model_costs_no_line_and_only_staff_see_why(stage, model):
    model.respond = Reply("the boiler burst", status=500)
    with stage.game.connect(stage.game.create_player("Cy", stage.room, permission="Admin")) as cy:
        stage.ana.send("talk timmy = my horse is called Pickle")
        stage.ana.expect("Timmy loses the thread")
        cy.expect("the boiler burst")
    assert "boiler" not in stage.ana.screen + stage.ana.drain()

    model.respond = echo
    assert stage.talk("are you back") == "I heard back."
    [request] = [r for r in model.requests if is_reply(r) and "are you back" in new_line(r)]
    assert "Pickle" in json.dumps(request)


def test_the_first_sentence_is_spoken_while_the_rest_is_written(stage, model):
    may_go_on = threading.Event()

    def pieces():
        raw = streamed("Good day. ", "Mind the ", "step.").raw
        yield from raw[:3]
        may_go_on.wait(60)
        yield from raw[3:]

    model.respond = lambda request: Reply(raw=pieces()) if is_reply(request) else "chat"
    assert stage.talk("may I come in") == "Good day."
    may_go_on.set()
    stage.ana.expect('Timmy says, "Mind the step."')
    assert stage.settled()["lines"][-1]["text"] == "Good day. Mind the step."
