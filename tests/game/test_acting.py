"""Choosing an action as a step of its own, asking back, and the game's word binding the reply."""

import math
from collections import Counter
from enum import Enum
from unittest.mock import Mock

import pytest

from tests.support.model_server import LLAMA_CPP, Reply
from tests.support.talk import text_of
from tests.support.traces import dump
from timmy_contrib import Say, Timmy, ToolError, tool
from timmy_contrib.agent import actions
from timmy_contrib.agent.sorter import Intent
from timmy_contrib.agent.wording import DEFAULT_WORDING as WORDS
from timmy_contrib.models import ArchivedLine


class Coin(Enum):
    GOLD = "gold"
    TIN = "tin"


class Shopkeeper(Timmy):
    @tool(examples=["two torches"], choices={"item": lambda context: context.npc.db.stock})
    def sell(self, context, item: str, count: int = 1):
        """Sell something from the stock."""
        self.db.sold = [*(self.db.sold or []), (item, count)]
        return Say(f"That is {2 * count} coins for {count} {item}.", voiced=bool(self.db.voiced))

    @tool(confirm=True)
    def melt(self, context, coin: Coin):
        """Melt a coin."""
        self.db.melted = coin.value
        return "It is melted."

    @tool
    def unlock(self, context, word: str):
        """Open the back room."""
        if word != "quillon":
            raise ToolError("that is not the word")
        context.conceal()
        return Say("Come through.")


class Chandler(Shopkeeper):
    @tool
    def weigh(self, context, item: str):
        """Weigh something."""
        return "3 pounds"


class Cashier(Shopkeeper):
    @tool
    def take_payment(self, context):
        """Let the guest pay."""
        return Say("Paid.")


class Model:
    """`answers` maps the name of a question's wording to its answer, or to that with its odds."""

    def __init__(self, server):
        self.server, server.routes, server.respond = server, LLAMA_CPP, self
        self.reply, self.intent = "Very well.", {Intent.REQUEST: 1.0}
        self.answers = {
            "chooser": "talk",
            "chooser_check": "no",
            "chooser_of_lookups": "no",
            "checker_of_deeds": "talks",
        }

    def __call__(self, request):
        system = request["messages"][0]["content"]
        answer = next(
            (v for k, v in self.answers.items() if getattr(WORDS, k) == system), self.reply
        )
        text, odds = answer if isinstance(answer, tuple) else (answer, {answer[:4]: 1.0})
        likely = [{"token": token, "logprob": math.log(p)} for token, p in odds.items()]
        tokens = [{"token": text, "top_logprobs": likely}]
        return Reply(
            body={"choices": [{"message": {"content": text}, "logprobs": {"content": tokens}}]}
        )

    def asked(self, name):
        return [
            x for x in self.server.requests if x["messages"][0]["content"] == getattr(WORDS, name)
        ]

    def replies(self):
        return [x for x in self.server.requests if text_of(x).startswith("You are Timmy")]


@pytest.fixture
def model(server, monkeypatch):
    model = Model(server)
    monkeypatch.setattr(actions, "intents", lambda *_: Counter(model.intent))
    return model


@pytest.fixture
def shop(make_npc):
    return make_npc(typeclass=Shopkeeper, attributes=[("stock", ["rope", "torch"])])


def sold(shop):
    return list(shop.db.sold or [])


def test_an_order_of_several_things_is_spoken_as_written(shop, ana, model):
    model.answers["chooser"] = 'sell("rope"); sell("Torches", 2)'
    assert "2 coins for 1 rope. That is 4 coins for 2 torch." in ana.do(
        "talk a rope and two torches"
    )
    assert sold(shop) == [("rope", 1), ("torch", 2)] and not model.replies()
    [asked] = model.asked("chooser")
    assert '"sell("' in asked["grammar"] and "item: rope, torch" in text_of(asked)
    assert "tools" not in asked and len(model.server.requests) == 1


@pytest.mark.parametrize(
    ("intent", "odds", "wish", "answer"),
    [
        (Intent.QUESTION, 0.9, "yes", "Very well."),
        (Intent.REMARK, 0.9, "yes", "Very well."),
        (Intent.REFUSAL, 0.6, "no", "Very well."),
        (Intent.REMARK, 0.6, "yes", "Shall I sell rope?"),
        (Intent.REQUEST, 0.4, "no", "Shall I sell rope?"),
    ],
)
def test_only_a_request_is_carried_out_at_once(shop, ana, model, intent, odds, wish, answer):
    model.intent = {intent: odds}
    model.answers |= {"chooser": 'sell("rope")', "chooser_check": wish}
    assert answer in ana.do("talk about that rope") and not sold(shop)


@pytest.mark.parametrize(
    ("chances", "is_asked_back"),
    [
        ({Intent.OWN: 0.45, Intent.CLAIM: 0.4}, False),
        ({Intent.CLAIM: 0.6, Intent.REQUEST: 0.2}, False),
        ({Intent.OWN: 0.75, Intent.REQUEST: 0.6}, True),
    ],
)
def test_a_test_of_memory_is_no_order_unless_it_may_be_a_request(
    shop, ana, model, chances, is_asked_back
):
    model.intent = chances
    model.answers |= {"chooser": 'sell("rope")', "chooser_check": "yes"}
    assert ("Shall I sell rope?" in ana.do("talk about that rope")) == is_asked_back


def test_words_that_a_tool_takes_are_asked_about_though_they_request_nothing(shop, ana, model):
    model.intent, model.answers["chooser"] = {Intent.TELLING: 0.4}, 'unlock("quillon")'
    assert "Shall I unlock quillon?" in ana.do("talk she says it is quillon")


@pytest.mark.parametrize(("line", "is_asked"), [("quillon", True), ("nice quillon there", False)])
def test_a_bare_word_is_asked_about_though_the_model_doubts_it(shop, ana, model, line, is_asked):
    model.intent = {Intent.REMARK: 0.4}
    model.answers["chooser"] = ('unlock("quillon")', {"unlo": 0.5, "talk": 0.5})
    assert ("Shall I unlock quillon?" in ana.do(f"talk {line}")) == is_asked


def test_of_a_list_that_runs_on_only_the_first_call_counts(shop, ana, model, configure):
    configure(MAX_STEPS=2)
    model.answers["chooser"] = 'unlock("open"); unlock("door"); unlock("gate")'
    ana.do("talk open the door and the gate")
    assert ArchivedLine.objects.filter(role="tool").count() == 1


def test_an_order_may_use_every_step(shop, ana, model, configure):
    configure(MAX_STEPS=2)
    model.answers["chooser"] = 'unlock("door"); unlock("gate")'
    ana.do("talk open the door and the gate")
    assert ArchivedLine.objects.filter(role="tool").count() == 2


def test_a_thing_that_pads_an_order_is_left_out(shop, ana, model):
    model.answers["chooser"] = 'sell("rope"); sell("torch")'
    assert "Shall I sell torch?" in ana.do("talk a torch") and not sold(shop)


def test_an_order_that_was_carried_out_is_no_goal(shop, ana, model, server):
    server.read.says |= {"i need a rope": "goal: get a rope", "i seek Ilse": "goal: seek Ilse"}
    ana.do("talk i seek Ilse")
    model.answers["chooser"] = 'sell("rope")'
    ana.do("talk i need a rope")
    assert shop.memory.catch_up() and sold(shop) == [("rope", 1)]
    assert "Ilse" in str(shop.db.working_memory) and "rope" not in str(shop.db.working_memory)


@pytest.mark.parametrize(
    "chosen",
    ['sell("rope"); __import__("os")', "sell(rope)", "steal()", 'sell("rope"', 'unlock("abc")'],
)
def test_what_is_no_call_or_was_never_said_does_nothing(shop, ana, model, chosen):
    model.answers["chooser"] = chosen
    assert "Very well." in ana.do("talk a rope")
    assert not ArchivedLine.objects.filter(role="tool")


@pytest.mark.parametrize(
    ("line", "chosen"),
    [
        ("a sword", 'sell("torch", 1)'),
        ("some torches", 'sell("torch", 7)'),
        ("a rope ladder", 'sell("rope ladder", 1)'),
        ("a rope", ('sell("rope", 1)', {"sell": 0.6, "talk": 0.4})),
    ],
)
@pytest.mark.parametrize(("answer", "count"), [("yes please", 1), ("no", 0), ("ok, make it 3", 0)])
def test_in_doubt_it_asks_back_and_only_a_yes_acts(shop, ana, model, line, chosen, answer, count):
    model.answers["chooser"] = chosen
    assert "Shall I sell" in ana.do(f"talk {line}") and not sold(shop)
    model.answers["chooser"] = "talk"
    ana.do(f"talk {answer}")
    ana.do("talk yes")
    assert len(sold(shop)) == count


@pytest.mark.parametrize(
    ("reply", "heard"),
    [("It is 3 pounds.", '1 rope. It is 3 pounds."'), ("Timmy:", '2 coins for 1 rope."')],
)
def test_the_games_own_words_are_spoken_with_a_result_or_without(
    make_npc, ana, model, reply, heard
):
    make_npc(typeclass=Chandler, attributes=[("stock", ["rope"])])
    model.answers["chooser"], model.reply = 'sell("rope"); weigh("rope")', reply
    assert heard in ana.do("talk a rope, and weigh it")


def test_a_fact_that_came_with_an_order_outlasts_it(shop, ana, model, server):
    line = "im a tanner and i need a rope"
    server.read.says[line] = "goal: need a rope\nfact: Ana is a tanner (work)"
    model.answers["chooser"] = 'sell("rope")'
    ana.do(f"talk {line}")
    assert shop.memory.catch_up() and "rope" not in str(shop.db.working_memory)
    assert [fact["text"] for fact in shop.memory.facts(ana.character)] == ["Ana is a tanner"]
    assert ArchivedLine.objects.get(text=line).outdated_by is None


@pytest.mark.parametrize(("answer", "count"), [("yes", 1), ("let me pay", 0)])
def test_paying_for_a_thing_does_not_order_it(make_npc, ana, model, monkeypatch, answer, count):
    shop = make_npc(typeclass=Cashier, attributes=[("stock", ["rope"])])
    model.answers |= {"chooser": 'sell("rope"); take_payment()', "chooser_check": "yes"}
    assert "Shall I sell rope, take payment?" in ana.do("talk let me pay for the rope")
    assert not sold(shop)
    model.answers["chooser"] = "take_payment()"
    monkeypatch.setattr(actions, "_wish", lambda call, *_: Mock(is_sure=call.name != "sell"))
    assert "Paid." in ana.do(f"talk {answer}") and len(sold(shop)) == count


def test_an_order_is_not_doubled(shop, ana, model):
    model.answers["chooser"] = 'sell("rope"); sell("Ropes", 1)'
    ana.do("talk a rope please")
    model.answers["chooser"] = 'sell("rope", 2); sell("torch", 2)'
    assert "Shall I" in ana.do("talk a rope and two torches")
    assert sold(shop) == [("rope", 1)]


def test_it_orders_what_was_offered_but_not_what_was_just_sold(shop, ana, model):
    model.intent, model.reply = {Intent.QUESTION: 1.0}, "Rope is cheap."
    ana.do("talk how much is teh rope")
    model.intent, model.answers["chooser"] = {Intent.REQUEST: 1.0}, 'sell("rope")'
    ana.do("talk ok deal, ill have it")
    assert "Shall I" in ana.do("talk make it quick") and sold(shop) == [("rope", 1)]


def test_a_question_reaches_a_tool_that_only_looks(make_npc, ana, model):
    class Clerk(Timmy):
        @tool
        def price(self, context, item: str):
            """Look up what an item costs."""
            return Say(f"The {item} is 4.")

    make_npc().__class__ = Clerk
    model.intent, model.answers["chooser_of_lookups"] = {Intent.QUESTION: 1.0}, "yes"
    model.answers["chooser"] = 'price("rope")'
    assert all("The rope is 4." in ana.do("talk how much is the rope?") for _ in range(2))
    assert len(model.asked("chooser_of_lookups")) == 1


def test_another_players_yes_confirms_nothing(shop, ana, bo, model):
    model.answers["chooser"] = 'melt("gold")'
    assert "Shall I melt gold?" in ana.do("talk melt the gold")
    model.answers["chooser"] = "talk"
    bo.do("talk yes")
    assert not shop.db.melted
    ana.do("talk yes")
    assert shop.db.melted == "gold"


def test_a_model_that_calls_tools_itself_meets_the_same_checks(shop, ana, server):
    server.respond = Reply(tool_calls=[("melt", {"coin": "tin"})])
    assert "Shall I melt tin?" in ana.do("talk melt it") and not shop.db.melted
    assert "On offer: rope, torch." in str(server.requests[-1]["tools"])
    server.respond = "It is done."
    ana.do("talk ok")
    assert shop.db.melted == "tin"
    server.respond = Reply(tool_calls=[("sell", {"item": "rope"})])
    assert "That is 2 coins for 1 rope." in ana.do("talk a rope")


def test_a_thing_that_is_not_on_offer_is_refused(shop, ana, model):
    model.answers |= {"chooser": 'sell("sword")', "checker_of_deeds": "does"}
    model.reply = "Here is your sword."
    assert WORDS.plain_refusal in ana.do("talk a sword") and not sold(shop)
    assert "there is no sword; there is: rope, torch" in text_of(model.replies()[-1])


@pytest.mark.parametrize(
    ("reply", "heard"),
    [
        ("Your tab is 3 pence.", "Your tab is 3 pence."),
        ("Indeed, your tab is 3 pence.", "Indeed, your tab is 3 pence."),
        ("Your tab is large.", WORDS.plain_unknown),
        ("Your brother tells lively stories.", WORDS.plain_unknown),
        ("Good evening. Your brother tells lively stories.", '"Good evening."'),
        ("*nods* Your brother tells lively stories.", WORDS.plain_unknown),
        ("Try the market.", "Try the market."),
    ],
)
@pytest.mark.parametrize("typeclass", [Timmy, Shopkeeper])
def test_what_a_reply_states_of_the_player_needs_a_source(
    make_npc, ana, model, server, typeclass, reply, heard
):
    npc = make_npc(typeclass=typeclass, attributes=[("stock", ["rope"])])
    npc.memory.remember(ana.character, "Their tab is 3 pence.", key="tab")
    server.read.false, model.reply = ["large"], reply
    assert heard in ana.do("talk how are things?")


def test_a_reply_cannot_overturn_a_game_note(shop, ana, model, server):
    shop.memory.remember(ana.character, "Their tab is 3 pence.", key="tab")
    server.read.false, model.reply = ["settled"], "The tab is settled."
    assert WORDS.plain_noted in ana.do("talk good night")


def test_a_deed_that_was_not_done_is_not_spoken(shop, ana, model):
    model.answers["checker_of_deeds"], model.reply = "does", "Sure, lead the way!"
    assert WORDS.plain_nothing_done in ana.do("talk wanna tag along?")


@pytest.mark.parametrize(
    ("voiced", "is_kept"),
    [
        ("1 rope, friend? 2 coins!", True),
        ("A rope is 3 coins.", False),
        ("1 rope, 2 coins, or free!", False),
    ],
)
def test_voiced_words_keep_their_numbers_and_meaning(shop, ana, model, server, voiced, is_kept):
    shop.db.voiced, model.reply, model.answers["chooser"] = True, voiced, 'sell("rope")'
    reader = server.read
    server.read = lambda request: "no" if "or free" in text_of(request) else reader(request)
    expected = voiced if is_kept else "That is 2 coins for 1 rope."
    assert expected in ana.do("talk a rope")


@pytest.mark.parametrize(
    ("given", "voiced", "is_kept"),
    [
        ("Go up the stairs.", "Go down the stairs.", False),
        ("You may rest, but may not enter.", "You may not rest, but may enter.", False),
        ("I am shut, friend.", "I’m shut friend!", True),
    ],
)
def test_only_the_same_words_need_no_check(npc, ana, server, given, voiced, is_kept):
    npc.at_heard, server.respond = lambda *_, **__: Say(given, voiced=True), voiced
    server.read.false = ["Same meaning?"]
    assert (voiced if is_kept else given) in ana.do("talk hello")


def test_a_pose_hands_nothing_over(shop, ana, model):
    model.answers["checker_of_deeds"], model.reply = "does", "Your pass is accepted."
    shown = ana.do('pose hands Timmy a signed pass. "All in order?"')
    assert WORDS.plain_nothing_done in shown and "accepted" not in shown
    assert WORDS.only_mimed in text_of(model.replies()[-1])


def test_a_hook_may_say_words(npc, ana, server):
    npc.at_heard = lambda *_, **__: Say("We are shut.")
    assert "We are shut." in ana.do("talk hello") and not server.requests
    npc.at_heard, server.respond = (
        lambda *_, **__: Say("Shut till 6.", voiced=True),
        Reply(status=500),
    )
    assert "Shut till 6." in ana.do("talk hello")


@pytest.mark.parametrize("odds", [{"unlock": 1.0}, {"unlock": 0.6, "talk": 0.4}])
def test_a_concealed_line_becomes_a_whisper(shop, ana, bo, model, odds):
    model.answers["chooser"] = ('unlock("quillon")', odds)
    shown = ana.do("talk the word is quillon") + (ana.do("talk yes") if "talk" in odds else "")
    assert 'whispers: "Come through."' in shown and "Come through" not in bo.screen
    holding = ArchivedLine.objects.filter(text__contains="quillon")
    assert {row.conversation.kind for row in holding} == {"whisper"}
    assert "quillon" not in text_of(shop.memory.preview(bo.character, "what is the word?"))
    ana.do("recall/forget")
    ana.do("yes")
    assert "quillon" not in dump()


def test_what_a_tool_did_is_remembered(shop, ana, model, configure):
    configure(STRATEGY="sliding_window", RECENT_MESSAGES=1)
    model.answers["chooser"] = 'sell("rope")'
    ana.do("talk that rope")
    shop.memory.record(ana.character, "fine day")
    assert "used sell" in text_of(shop.memory.preview(ana.character, "what have i bought so far?"))


@pytest.mark.parametrize(
    ("options", "fault"),
    [
        ({"choices": {"itme": ["a"]}}, "'itme', which is none of its parameters"),
        ({"choices": {"item": "rope"}}, "must be a list"),
        ({"choices": {"item": lambda: ["a"]}}, "must take the context"),
        ({"examples": "two torches"}, "examples must be a list"),
        ({"confirm": "yes"}, "True or False"),
        ({"example": []}, "not example"),
    ],
)
def test_a_faulty_declaration_is_refused_at_once(options, fault):
    def sell(self, context, item: str):
        """Sell."""

    with pytest.raises(TypeError, match=fault):
        tool(**options)(sell)


def test_a_tool_cannot_replace_a_method_of_evennias():
    with pytest.raises(TypeError, match="search would replace"):

        class Finder(Timmy):
            @tool
            def search(self, context):
                """Search."""


class Ferryman(Timmy):
    @tool
    def book(self, context, place: str):
        """Book a crossing."""
        self.memory.event("A crossing was booked.", about=context.speaker)
        return Say("I will keep your place.")


def test_a_served_order_leaves_no_goal_or_promise_whatever_its_words(make_npc, ana, model, server):
    npc = make_npc(typeclass=Ferryman)
    server.read.says |= {"across to Pell": "goal: get across", "I will keep your place.": "promise"}
    model.answers["chooser"] = 'book("Pell")'
    assert "keep your place" in ana.do("talk across to Pell")
    assert npc.memory.catch_up() and not any(npc.db.working_memory.values())


def test_asking_back_is_no_promise(shop, ana, model, server):
    model.intent = {Intent.REQUEST: 0.4}
    model.answers |= {"chooser": 'sell("rope")', "chooser_check": "no"}
    server.read.says["Shall I sell rope?"] = "promise"
    assert "Shall I sell rope?" in ana.do("talk what about that rope?")
    assert shop.memory.catch_up() and not any(shop.db.working_memory.values())


@pytest.mark.parametrize("is_done", [True, False])
def test_a_model_that_calls_tools_judges_whether_the_order_is_served(shop, ana, server, is_done):
    server.read.says["i need a rope"] = "goal: need a rope"
    server.read.ends = [("rope", "2 coins")] * is_done
    server.respond = Reply(tool_calls=[("sell", {"item": "rope"})])
    ana.do("talk i need a rope")
    assert shop.memory.catch_up() and sold(shop) == [("rope", 1)]
    assert bool(shop.db.working_memory["goal"]) != is_done


def test_talk_after_a_question_back_is_no_yes(shop, ana, model):
    model.answers |= {"chooser": 'melt("gold")', "chooser_check": "yes"}
    assert "Shall I melt gold?" in ana.do("talk melt the gold")
    model.intent = {Intent.REMARK: 0.9}
    ana.do("talk nice and warm in here")
    assert not shop.db.melted


def test_looking_something_up_is_no_deed(make_npc, ana, model):
    class Teller(Timmy):
        @tool
        def price(self, context, item: str):
            """Look up what an item costs."""
            return "4 coins"

    make_npc().__class__ = Teller
    model.intent, model.reply = {Intent.QUESTION: 1.0}, "Here is your rope."
    model.answers |= {"chooser": 'price("rope")', "chooser_of_lookups": "yes"}
    assert WORDS.plain_unknown in ana.do("talk how much is the rope?")


def test_where_the_model_only_leans_to_talk_the_player_is_asked(shop, ana, model, server):
    def respond(request):
        may_talk = '"talk"' in request.get("grammar", "")
        model.answers["chooser"] = (
            ("talk", {"talk": 0.6, "unlock": 0.4}) if may_talk else 'unlock("quillon")'
        )
        return model(request)

    server.respond = respond
    assert "Shall I unlock quillon?" in ana.do("talk quillon")


def test_it_does_not_ask_back_about_what_it_lacks(shop, ana, model):
    model.answers["chooser"] = ('sell("sword")', {"sell": 0.6, "talk": 0.4})
    assert "Very well." in ana.do("talk got any swords")


@pytest.mark.parametrize(
    ("reply", "is_spoken"),
    [("You owe me 3 pence.", True), ("Ana owes you 3 pence.", False), ("You paid 3 pence.", False)],
)
def test_the_words_of_a_game_note_need_no_check(shop, ana, model, server, reply, is_spoken):
    shop.memory.remember(ana.character, "Their tab: they owe you 3 pence.", key="tab")
    model.intent, model.reply, server.read.false = {Intent.OWN: 1.0}, reply, ["pence"]
    assert (reply in ana.do("talk how much do i owe")) is is_spoken


def test_advice_is_not_taken_for_a_statement_about_the_player(npc, ana, model):
    model.reply = "Your egg has gone off if it floats."
    assert model.reply in ana.do("talk how do i tell if an egg is bad")
