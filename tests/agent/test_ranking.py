"""Recall as players type, among chatter that resembles the facts."""

import random
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.listed_index import ListedIndex
from timmy_contrib.agent.lines import Line, Role
from timmy_contrib.agent.recall.nicknames import with_known_names
from timmy_contrib.agent.recall.query import Query
from timmy_contrib.agent.recall.ranking import lines_matching, rank
from timmy_contrib.text.dates import period_named

CUTOFF = 0.03  # the short prompts that a CPU needs
ANA, BO = 1, 2
NAMES = {ANA: "Ana", BO: "Bo"}
THINGS = ["horse", "key", "door", "vault", "baker", "cart", "anvil", "file", "roof", "rope", "mill"]
CHATTER = [
    "I saw a {} near the {} today.",
    "The {} by the {} looks worn out.",
    "Have you seen the new {}?",
    "Someone was talking about a {} and a {} at the inn.",
    "ok thanks",
]


class Talk:
    def __init__(self):
        self.index, self.lines = ListedIndex(), []
        self.now = datetime(2024, 3, 1, 12, tzinfo=UTC)
        self.random = random.Random(0)
        self.chatter()

    def add(self, text, speaker=ANA, role=Role.PLAYER):
        number, name = len(self.lines) + 1, "Timmy" if role is Role.NPC else NAMES[speaker]
        self.lines.append(Line(number, role, name, text, self.now, speaker, 1, number))
        self.index.add(self.lines[-1])
        return self

    def say(self, text, speaker=ANA, reply="I see."):
        return self.add(text, speaker).add(reply, speaker, Role.NPC)

    def correct(self, old, new):
        """Say `new`, which the reader has found to end `old`."""
        place = next(place for place, line in self.index.lines.items() if line.text == old)
        self.index.lines[place] = replace(self.index.lines[place], outdated_by=len(self.lines) + 1)
        return self.say(new)

    def chatter(self, turns=20):
        for _ in range(turns):
            text = self.random.choice(CHATTER).format(*self.random.sample(THINGS, 2))
            self.say(text, self.random.choice([ANA, BO]))
        return self

    def found(self, text, speaker=ANA, *, shown=(), **options):
        query = Query(text, speaker, self.lines[-4:], NAMES, "Timmy", self.now, shown)
        return rank(query, self.index, max_tokens=1000, **{"cutoff": CUTOFF, **options})

    def ask(self, text, speaker=ANA, **options):
        return [item.line.text for item in self.found(text, speaker, **options)]


@pytest.fixture
def talk():
    return Talk()


@pytest.mark.parametrize(
    ("fact", "question"),
    [
        ("I hid the spare key under the flowerpot.", "where did i hide the key"),
        ("The vault password is marigold.", "Timmy, what was the vault password again?"),
        ("The vault password is marigold.", "vault password"),
        ("The vault password is marigold.", "The guard is glaring at my boots. Which password?"),
        ("I sold the sapphire for 90 gold.", "remind me what I got for the sapphire"),
        ("I fight with a boar spear.", "what weapon do I have?"),
        ("Call me Wren.", "what's my name?"),
        ("Call me Wren.", "who am I?"),
        ("The crash is in src/auth/session_store.py:88", "what about src/auth/session_store.py?"),
        ("The crash is in src/auth/session_store.py:88", "what's wrong with session_store.py?"),
        ("The crash is in src/auth/session_store.py:88", "which auth module was it?"),
        ("loadUserProfile returns None", "what did the profile loader return?"),
        ("Zoë runs the café.", "who runs the cafe?"),
        ("Zoe runs the cafe.", "what does Zoë do?"),
        ("Мою лошадь зовут Звёздочка.", "как зовут мою лошадь"),
        ("Я спрятал ключи под мостом.", "Где ключ?"),
        ("我的马叫闪电。", "我的马叫什么名字？"),
        ("仓库的密码是七三九。", "密码是多少"),
        ("合言葉は桜です。", "合言葉は何ですか"),
        ("The vault password is marigold.", 'password" OR NOT(a b) AND -x* col:^y & !z | \\?'),
    ],
)
def test_the_fact_comes_first_and_with_little_else(talk, fact, question):
    found = talk.say(fact).chatter().ask(question)
    assert found[0] == fact
    assert len(found) <= 8


@pytest.mark.parametrize(
    ("hers", "his", "question"),
    [
        ("My horse is called Thunder.", "My horse is called Pudding.", "what's my horse called?"),
        ("I owe the baker 14 silver.", "I owe the baker 3 gold.", "how much do I owe the baker?"),
        ("Мою лошадь зовут Гроза.", "Мою лошадь зовут Пышка.", "Как зовут мою лошадь?"),
        ("我的马叫闪电", "我的马叫布丁", "我的马叫什么？"),
    ],
)
def test_my_means_the_speaker(talk, hers, his, question):
    talk.say(hers, ANA).say(his, BO, reply=f"So: {his}").chatter()
    for speaker, own, other in (ANA, hers, his), (BO, his, hers):
        found = talk.ask(question, speaker)
        assert found[0] == own
        assert not any(other in text for text in found)


def test_another_players_cat_is_no_answer(talk):
    assert talk.say("My cat is called Soot.", BO).chatter().ask("what's my cat called?") == []


def test_another_player_can_be_asked_about(talk):
    talk.say("My horse is called Pudding.", BO).chatter().say("My horse is called Thunder.")
    assert talk.ask("what is Bo's horse called?")[0] == "My horse is called Pudding."


def test_what_others_said_of_the_speaker_counts(talk):
    talk.say("I borrowed Ana's lantern.", BO).chatter()
    assert talk.ask("who has my lantern?")[0] == "I borrowed Ana's lantern."


def test_an_old_line_survives_a_crowd_with_the_same_words(talk):
    talk.say("My horse is called Thunder.")
    for number in range(150):
        talk.say(f"My horse is called Number{number}.", BO)
        talk.say("what's my horse called?", reply="Let me think.")
    assert talk.ask("what's my horse called?")[0] == "My horse is called Thunder."


def test_an_answer_is_found_by_its_question(talk):
    talk.say("hello", reply="What is your falcon called?").say("Pip").chatter()
    assert "Pip" in talk.ask("what's my falcon called?")


def test_what_the_npc_said_is_found(talk):
    talk.say("any work?", reply="Bring me six wolf pelts.").chatter()
    assert talk.ask("how many pelts did you want?")[0] == "Bring me six wolf pelts."


@pytest.mark.parametrize("follow_up", ["and where does she live?", "where?", "what town?"])
def test_a_follow_up_leans_on_the_speakers_line_before(talk, follow_up):
    talk.say("My uncle lives in Dunmere.").chatter().say("My sister Ilse lives in Varn.").chatter()
    talk.say("what's my sister called?", reply="Ilse.").say("My uncle is ill.", BO)
    assert talk.ask(follow_up)[0] == "My sister Ilse lives in Varn."


def test_a_new_subject_does_not_lean(talk):
    talk.say("The password is marigold.").chatter().say("My sister lives in Varn.").chatter()
    talk.say("where does my sister live?")
    assert "My sister lives in Varn." not in talk.ask("what is the password?")


def test_a_correction_leads_and_brings_what_it_corrected(talk):
    old = "My horse is called Thunder."
    talk.say(old).chatter(30).correct(old, "sorry, Storm").chatter()
    best = talk.found("what's my horse called?")[0]
    assert (best.line.text, best.corrects.text) == ("sorry, Storm", old)


def test_what_was_done_to_another_player_is_not_the_speakers(talk):
    talk.say("I lent the cooper 3 gold.").say("The cooper lent me 8 gold.", BO).chatter()
    assert "The cooper lent me 8 gold." not in talk.ask("what did I lend the cooper?")


def test_the_last_of_several_corrections_leads(talk):
    talk.say("The vault code is 1111.").correct("The vault code is 1111.", "Sorry, 2222.")
    talk.correct("Sorry, 2222.", "No wait, 3333.").chatter()
    assert talk.ask("what's the vault code?")[0] == "No wait, 3333."


def test_no_wording_marks_a_line_that_the_reader_has_not(talk):
    talk.say("The vault code is 4471.").say("Sorry, Timmy, I sneezed.").chatter()
    assert not any(item.corrects for item in talk.found("what's the vault code?"))


def test_a_fact_that_changed_without_notice_gives_the_newer_first(talk):
    talk.say("My locker is number 12.").chatter().say("My locker is number 40.").chatter()
    assert talk.ask("which locker is mine?")[:2] == [
        "My locker is number 40.",
        "My locker is number 12.",
    ]


@pytest.mark.parametrize(
    "when", ["on 3 March", "on March 3rd, 2024", "on 2024-03-03", "on 03.03.2024", "on 3/3/2024"]
)
def test_a_date_chooses_between_lines(talk, when):
    for fish in "perch", "eel", "pike", "carp":
        talk.say(f"I caught a {fish}.").chatter(3).now += timedelta(days=1)
    assert talk.ask(f"what did I catch {when}?")[0] == "I caught a pike."
    assert talk.ask("what did I catch yesterday?")[0] == "I caught a carp."


@pytest.mark.parametrize("text", ["may I come in?", "on 31 February", "we march at dawn"])
def test_no_date(text):
    assert period_named(text, today=date(2024, 3, 1)) is None


@pytest.mark.parametrize(
    "text",
    [
        *("hi", "hello Timmy!", "how are you?", "what's up Timmy", "ok thanks", "привет", "你好"),
        *("lovely weather for a walk", "???", "what's the capital of Zembla?"),
    ],
)
def test_small_talk_and_unknown_subjects_recall_nothing(talk, text):
    assert talk.say("hello Timmy, how are you?").chatter().ask(text) == []


def test_a_remark_recalls_only_a_rare_match(talk):
    talk.say("My mare Thunder bites strangers.").chatter()
    assert talk.ask("I'm lending Thunder out.") == ["My mare Thunder bites strangers."]
    assert talk.ask("I walked past a cart full of turnips.") == []


def test_a_remark_is_looked_up_by_its_subject_and_not_by_its_manners(talk):
    talk.say("Wow, thanks, that is amazing work, I love the saddle!").chatter()
    assert talk.ask("Wow, thanks, that is amazing work, I love the stew!") == []
    assert talk.ask("Wow, thanks, the saddle fits!") != []


def test_what_the_prompt_shows_is_recalled_only_for_a_question(talk):
    old, new = "My mare Thunder bites strangers.", "Thunder lost a shoe at the ford."
    shown = talk.say(old).chatter().say(new).chatter(3).lines[-10:]
    assert talk.ask("I'm lending Thunder out.", shown=shown) == [old]
    assert new in talk.ask("Where did Thunder lose a shoe?", shown=shown)


def test_meaning_finds_a_line_without_a_shared_word(talk):
    talk.say("Spiders give me the shivers.")
    similar = {talk.lines[-2].id: 0.5, 3: 0.1}
    talk.chatter()
    assert talk.ask("what frightens me?") == []
    assert talk.ask("what frightens me?", similar=similar)[0] == "Spiders give me the shivers."


def test_a_line_comes_with_its_reply_which_says_to_whom(talk):
    talk.say("put the stew on my tab", reply="That makes eight silver.")
    talk.say("put the pie on my tab", BO, reply="That makes twenty silver.").chatter()
    line, reply, *rest = talk.found("whats my tab")
    assert (line.line.text, line.said_to) == ("put the stew on my tab", "")
    assert (reply.line.text, reply.said_to) == ("That makes eight silver.", "Ana")
    assert not any("twenty" in item.line.text for item in rest)


def test_the_reply_is_found_past_other_players_lines(talk):
    talk.add("put the stew on my tab").say("nice hat", BO, reply="It was my father's.")
    talk.add("That makes eight silver.", role=Role.NPC).chatter()
    assert talk.ask("whats my tab")[:2] == ["put the stew on my tab", "That makes eight silver."]


def test_a_reply_of_small_talk_stays_out(talk):
    assert talk.say("My tab is paid.").chatter().ask("whats my tab") == ["My tab is paid."]


BURST = ["guess what", "got a falcon", "from the fair", "named her Pip"]


def test_a_burst_of_short_messages_is_recalled_whole(talk):
    for text in BURST:
        talk.add(text)
    talk.add("Well well.", role=Role.NPC).chatter()
    assert talk.ask("what's my falcon called?")[:4] == BURST


def test_a_pause_ends_a_burst(talk):
    talk.add("got a falcon").now += timedelta(hours=1)
    talk.add("the soup is cold").chatter()
    assert talk.ask("what's my falcon called?") == ["got a falcon"]


def test_a_higher_cutoff_keeps_fewer_lines_and_always_the_best(talk):
    talk.say("I hid the spare key under the flowerpot.").chatter()
    everything, some, one = (talk.ask("where is the key?", cutoff=c) for c in (0, CUTOFF, 1))
    assert len(everything) > len(some) > len(one) >= 1
    assert everything[:1] == some[:1] == one[:1]


def test_a_sociable_question_recalls_little(talk):
    assert talk.chatter(100).ask("Do you like the mill?") == []


def test_a_nickname_stands_for_the_player_who_answers_to_it(talk):
    for greeting in "Hey Bobbin!", "Thanks, Bobbin.", "Wow, Varn!", "Oh, Varn.":
        talk.add(greeting).add("I grew up in Varn.", BO).chatter(2)

    def read(text):
        return with_known_names(Query(text, ANA, names=NAMES), talk.index).text

    assert read("Where is Bobbin's home?") == "Where is Bo's home?"
    assert read("Who is from Varn?") == "Who is from Varn?"


def test_plain_search_gives_matching_lines_only(talk):
    talk.say("a red kite").say("a kite").say("a red hat").say("a blue hat")
    found = [line.text for line in lines_matching("red kites", talk.index, limit=9)]
    assert found == ["a red kite", "a red hat", "a kite"]


SHARED = Talk().say("Actually the code is 12, not 13.")


@settings(derandomize=True, deadline=None, max_examples=100)
@given(
    st.lists(st.text(max_size=8) | st.sampled_from([*THINGS, "my", "Bo", "in May", "code", "?"]))
)
def test_any_text_gives_each_line_once_and_best_first(words):
    found = SHARED.found(" ".join(words))
    assert len({item.line.id for item in found}) == len(found)
    assert [item.score for item in found] == sorted((item.score for item in found), reverse=True)
