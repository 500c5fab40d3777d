"""What staff correct holds: against compression, erasure, other staff and what was learned."""

import pytest

from tests.admin.pages import (
    SUMMARY,
    body,
    editor,
    filled_in,
    panel,
    run_action,
    submit,
    text,
    url,
    write,
)
from tests.support.players import chatter, is_summary_request, tick
from tests.support.talk import text_of
from tests.support.traces import dump
from timmy_contrib.game import queue
from timmy_contrib.memory import entries, erasure, facts
from timmy_contrib.models import ArchivedLine, Conversation, Entry, Speaker

WRITTEN = "The Duke has banned Quillon from the forge."


@pytest.fixture
def address(talk):
    return url("conversation_change", talk)


@pytest.fixture
def prompt(npc):
    return lambda player, line="hello": text_of(npc.memory.preview(player.character, line))


@pytest.fixture
def states(npc):
    """A player says a line, and it is noted."""

    def state(player, noted, kind="goal"):
        npc.memory.record(player.character, "Listen.")
        line = ArchivedLine.objects.latest("pk")
        if kind == "goal":
            Entry.objects.filter(kind=kind, about=line.speaker).update(status="superseded")
        write(line.conversation, "note", noted, line, kind=kind)
        return f"notes{line.speaker_id}-{kind}"

    return state


def test_recall_shows_the_readers_goal_first_and_names_the_others(
    npc, ana, bo, make_player, states
):
    states(ana, "find Oswin"), states(bo, "buy ale"), states(bo, "call me Red", "instructions")
    states(bo, "a free ale", "promises")
    npc.db.working_memory["decisions"].append("Use oak")
    assert [row.strip() for row in ana.do("recall").splitlines()[1:9]] == [
        *("Yours", "Goal: find Oswin", "Everyone's", "Decisions: Use oak"),
        *("Bo's", "Goal: buy ale", "Requests: call me Red", "Was promised: a free ale"),
    ]
    shown = make_player("Ada", permissions=["Builder"]).do("timmy Timmy/Ana")
    assert "Ana's\n    Goal: find Oswin" in shown and shown.index("Oswin") < shown.index("buy ale")


def test_editing_one_players_goal_leaves_anothers(staff, address, ana, bo, states, prompt):
    field = states(ana, "find Oswin")
    form = filled_in(panel(staff.get(address), "memory"))
    states(bo, "buy ale")
    assert "Saved" in text(staff.post(address, {**form, field: "find Mira"}, follow=True))
    assert "find Mira" in prompt(ana) and "Oswin" not in prompt(ana)
    assert "buy ale" in prompt(bo) and "Mira" not in prompt(bo)


def test_a_goal_that_changed_meanwhile_is_shown_before_it_is_replaced(
    staff, address, ana, states, prompt
):
    field = states(ana, "find Oswin")
    form = filled_in(panel(staff.get(address), "memory"))
    states(ana, "sail home")
    refusal = staff.post(address, {**form, field: "find Mira"})
    assert "changed to “sail home”" in text(refusal) and "sail home" in prompt(ana)
    staff.post(address, filled_in(panel(refusal, "memory")))
    assert "find Mira" in prompt(ana) and "sail home" not in prompt(ana)


def test_a_goal_from_staff_goes_only_when_its_own_player_forgets(
    staff, address, ana, bo, states, prompt
):
    states(bo, "buy ale")
    submit(staff, address, **{states(ana, "find Oswin"): "find Mira"})
    erasure.forget(Speaker.objects.get(name="Bo"))
    assert "find Mira" in prompt(ana)
    erasure.forget(Speaker.objects.get(name="Ana"))
    assert "Mira" not in prompt(ana) and "mira" not in dump()


def test_an_edit_of_the_attribute_spares_a_goal_that_it_did_not_show(npc, ana, bo, states, prompt):
    states(ana, "find Oswin")
    npc.memory.record(bo.character, "Listen.")
    line = ArchivedLine.objects.latest("pk")
    assert npc.db.working_memory["goal"] == "find Oswin"
    entries.add(
        [entries.draft(line.conversation, "note", [line.plain()], kind="goal", text="buy ale")]
    )
    npc.db.working_memory["goal"] = "guard the gate"
    ana.do("recall")
    assert "buy ale" in ana.do("recall") and "Oswin" not in prompt(ana)


@pytest.mark.parametrize("by_attribute", [False, True])
def test_a_sentence_added_to_a_full_summary_holds(
    staff, talk, address, npc, ana, server, prompt, by_attribute
):
    for number in range(200):
        cart = f"Cart {number} went to town."
        write(talk, "summary", cart, talk.lines.get(number=1), kind="Progress", position=number)
    full = npc.db.summary
    ana.do("recall")
    if by_attribute:
        npc.db.summary += f" {WRITTEN}"
    else:
        submit(staff, address, summary=f"{full} {WRITTEN}")
    assert prompt(ana).index(WRITTEN) < prompt(ana).index("Cart")
    for covered in (10, 30):
        chatter(npc, ana.character, 10)
        tick()
        assert Conversation.objects.get().covered_through > covered
        assert npc.db.summary.count(WRITTEN) == prompt(ana).count(WRITTEN) == 1
    assert not any(
        "Quillon" in text_of(each) for each in filter(is_summary_request, server.requests)
    )


def test_tokens_are_counted_as_staff_type_and_too_many_are_refused(staff, talk, address, npc):
    form = filled_in(panel(staff.get(address), "memory"))
    count = url("conversation_size", talk)
    size = staff.post(count, {**form, "summary": f"{npc.db.summary}\n{WRITTEN}"}).context["size"]
    assert 0 < size["staff"] < min(size["all"], size["most"])
    long = {**form, "summary": " ".join(f"Rule {number} holds." for number in range(400))}
    assert "too long for a prompt" in text(staff.post(count, long))
    assert "a prompt has room for" in text(staff.post(address, long))
    assert SUMMARY in npc.db.summary


def test_a_compression_during_an_edit_is_kept_with_it(staff, talk, address, npc, ana):
    form = filled_in(panel(staff.get(address), "memory"))
    Entry.objects.filter(part="summary").update(shelved=True)
    write(talk, "summary", "The mill burned.", talk.lines.get(number=3), kind="Progress")
    staff.post(address, {**form, "summary": f"{form['summary'][0]} {WRITTEN}"})
    assert WRITTEN in npc.db.summary and "mill burned" in npc.db.summary
    assert SUMMARY not in npc.db.summary


@pytest.mark.parametrize("erase", ["redact", "forget Bo", "forget Ana"])
def test_an_edit_outlasts_an_erasure(staff, talk, address, npc, ana, bo, prompt, erase):
    bo.do("talk timmy = hello")
    submit(staff, address, summary=f"{npc.db.summary} {WRITTEN}")
    if erase == "redact":
        staff.post(url("conversation_redact", talk, 1))
    else:
        staff.post(url("speaker_forget", Speaker.objects.get(name=erase.split()[1])))
    assert WRITTEN in prompt(bo) and (SUMMARY in prompt(bo)) == (erase == "forget Bo")
    tick()
    assert WRITTEN in npc.db.summary
    assert WRITTEN in text(staff.get(address)).partition("Staff's sentences, which")[2]


def test_what_staff_took_out_is_not_restored_by_a_later_erasure(staff, address, npc, bo):
    bo.do("talk timmy = hello")
    submit(staff, address, summary="")
    erasure.forget(Speaker.objects.get(name="Bo"))
    assert npc.db.summary == ""


def test_a_reset_takes_staffs_sentences_too(staff, talk, address, ana, prompt):
    submit(staff, address, summary=WRITTEN)
    staff.post(url("conversation_reset", talk))
    assert "Quillon" not in prompt(ana)


@pytest.fixture
def fact(npc, ana):
    npc.memory.record(ana.character, "My horse is called Biscuit.")
    npc.memory.record(npc, "Biscuit is a fine name for a horse.")
    line = ArchivedLine.objects.get(number=1)
    details = {"kind": "user", "text": "Ana's horse is Biscuit.", "about": line.speaker}
    learned = Entry.objects.create(memory=line.conversation.memory, **details)
    learned.sources.add(line)
    return learned


@pytest.mark.parametrize("change", [{"in_use": None}, {"text": "Ana's horse is Crumpet."}], ids=str)
def test_a_corrected_facts_source_is_left_out(staff, fact, npc, ana, prompt, configure, change):
    page = submit(staff, editor(fact), **change)
    assert "no longer recalled" in text(page)
    assert "Biscuit" not in prompt(ana)
    configure(SUMMARY_THRESHOLD=10)
    chatter(npc, ana.character, 12)
    tick()
    assert Conversation.objects.get().covered_through > 2
    assert "Biscuit" not in prompt(ana, "What is my horse called?")
    assert Entry.objects.facts().get().staff_edited == ("text" in change)


@pytest.mark.parametrize(
    "repeat", ['Ana said: "My horse is called Biscuit."', "Ana's horse is called Biscuit."]
)
def test_a_retired_fact_leaves_a_summary_that_repeats_it(fact, npc, ana, bo, prompt, repeat):
    npc.memory.record(bo.character, "My horse is called Biscuit.")
    talk, others = Conversation.objects.get(), 'Bo said: "My horse is called Biscuit."'
    for number, sentence in ((1, repeat), (3, others), (3, "The mill is dry.")):
        write(talk, "summary", sentence, talk.lines.get(number=number), kind="Progress")
    Conversation.objects.update(covered_through=3)
    facts.edit(fact, retire=True)
    assert [each.text for each in talk.state().sentences] == [others, "The mill is dry."]
    assert repeat not in prompt(ana, "What is my horse called?")


def test_bringing_a_fact_back_brings_its_source_back(fact):
    facts.edit(fact, retire=True)
    assert ArchivedLine.objects.filter(corrected=True).count() == 2
    facts.edit(fact, retire=False)
    assert not ArchivedLine.objects.filter(corrected=True).exists()


def test_a_fact_that_was_open_during_another_change(staff, fact):
    address = editor(fact)
    form = filled_in(body(staff.get(address)))
    submit(staff, address, text="Ana's horse is Crumpet.")
    refusal = staff.post(address, {**form, "text": "Ana has no horse."})
    assert "Someone changed this to “Ana's horse is Crumpet.”" in text(refusal)
    del form["in_use"]
    staff.post(address, form)
    assert [(x.rendered, x.status) for x in Entry.objects.facts()] == [
        ("Ana's horse is Crumpet.", "retired")
    ]
    staff.post(address, filled_in(body(refusal)))
    assert [(x.rendered, x.status) for x in Entry.objects.facts()] == [
        ("Ana has no horse.", "retired")
    ]


@pytest.mark.parametrize("way", ["action", "page", "command"])
def test_muting_drops_the_lines_that_wait(
    staff, npc, ana, bo, make_player, server, monkeypatch, way
):
    jobs = []
    monkeypatch.setattr(queue, "start_job", lambda *job: jobs.append(job))
    bo.do("talk timmy = hello"), ana.do("talk timmy = spam one"), ana.do("talk timmy = spam two")
    speaker = Speaker.objects.get(name="Ana")
    if way == "action":
        run_action(staff, "speaker", "mute", speaker)
    elif way == "page":
        submit(staff, url("speaker_mute", speaker))
    else:
        make_player("Ada", permissions=["Builder"]).do("timmy/mute Timmy/Ana")
    [(answer_all, *arguments)] = jobs
    answer_all(*arguments)
    assert list(ArchivedLine.objects.filter(role="npc").values_list("speaker__name")) == [("Bo",)]
    assert len(server.requests) == 1
