"""A reload or a crash at a chosen moment. test_crashes.py has the random ones."""

from tests.support.stage import Hold, is_reply, is_summary


def fill_until_a_compression_is_due(stage):
    stage.tune(summary_threshold=10, recent_messages=2)
    for turn in range(6):
        stage.talk(f"I oiled the hinge in world/door{turn}.py today")


def test_everything_is_there_after_a_reload(stage):
    fill_until_a_compression_is_due(stage)
    state = stage.settled()
    screens = stage.recall(), stage.ana.ask("history")
    assert state["db.summary"]
    assert "world/door5.py" in screens[0]

    stage.game.reload()
    assert stage.state() == state
    assert (stage.recall(), stage.ana.ask("history")) == screens

    for turn in range(5):
        stage.talk(f"I sold the miller {turn} nails")
    assert len(stage.settled()["checkpoints"]) == 2


def test_reload_does_not_wait_for_the_model_and_the_line_is_answered_once(stage, model):
    with Hold(is_reply) as model.respond:
        stage.ana.send("talk timmy = take your time")
        model.respond.wait_for_request()
        stage.game.reload()
        stage.ana.expect('Timmy says, "I heard time."')
        assert model.respond.is_holding

    stage.talk("thank you")
    assert stage.ana.screen.count("I heard time.") == 1
    assert [line["answers"] for line in stage.state()["lines"]] == [None, 1, None, 3]


def test_a_compression_cut_off_by_a_crash_resumes_by_itself(stage, model):
    with Hold(is_summary) as model.respond:
        fill_until_a_compression_is_due(stage)
        model.respond.wait_for_request()
        stage.game.kill()
    stage.game.start()

    state = stage.settled()
    assert [checkpoint["covered_through"] for checkpoint in state["checkpoints"]] == [10]
    assert len(state["lines"]) == 12
