import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from timmy_contrib.text.sentences import is_question, passages
from timmy_contrib.text.terms import is_small_talk, terms


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Horses", "the horse"),
        ("bought", "buying"),
        ("Greta's", "greta"),
        ("CAFÉ", "cafe"),
        ("cafe\u0301", "café"),
        ("Straße", "strasse"),
        ("Łódź", "lodz"),
        ("лошадью", "Лошади"),
        ("ёлка", "елки"),
        ("ｆｕｌｌ", "full"),
        ("src\\app.py", "src/app.py"),
    ],
)
def test_two_spellings_meet(one, other):
    assert terms(one) == terms(other) != []


@pytest.mark.parametrize(
    ("text", "part"),
    [
        ("src/auth/session_store.py:88", "src/auth/session_store.py"),
        ("src/auth/session_store.py", "session_store.py"),
        ("src/auth/session_store.py", "auth"),
        ("parseHTTPConfig", "config"),
        ("parseHTTPConfig", "parsehttpconfig"),
        ("我的马叫闪电", "马"),
        ("我的马叫闪电", "闪电"),
        ("把config.yaml删了", "config.yaml"),
        ("パスワードは桜です", "パスワード"),
        ("मेरा घोड़ा तूफ़ान है", "घोड़ा"),
    ],
)
def test_a_part_is_found_in_the_whole(text, part):
    assert set() < set(terms(part)) <= set(terms(text))


def test_stop_words_are_left_out():
    assert terms("What's it that you won't do? Что это? 你是谁的") == []


@pytest.mark.parametrize(
    "text",
    [
        "hi!",
        "how are you?",
        "ok thanks",
        "",
        "привет",
        "谢谢你",
        "ping",
        "HEARTBEAT_OK",
        "Good evening!",
        "oh well, see you tomorrow",
        "nice to meet you",
        "are you still there?",
        "I will.",
    ],
)
def test_small_talk(text):
    assert is_small_talk(text)


@pytest.mark.parametrize(
    "text",
    [
        "hi, my horse is lame",
        "4471",
        "где ключ?",
        "你好，我的马呢",
        "Meet me at the well tomorrow evening",
        "where is the well",
        "tomorrow night",
        "Who is Will?",
    ],
)
def test_talk_with_a_subject(text):
    assert not is_small_talk(text)


@pytest.mark.parametrize("text", ["Who is Will?", "will is my nephew", "Will left", "i met Will"])
def test_an_auxiliary_where_only_a_noun_can_stand_is_a_term(text):
    assert "will" in terms(text)


@pytest.mark.parametrize("text", ["Will you come?", "the ferry will leave", "Can I? Can't."])
def test_an_auxiliary_is_no_term(text):
    assert {"will", "can"}.isdisjoint(terms(text))


def test_a_question_needs_no_mark():
    asking = ["whats my tab", "will you help", "como me llamo", "wo ist der hafen", "你是谁"]
    telling = ["What a day.", "Will is my nephew", "tengo dos hijas", "", "I know where it is"]
    assert list(filter(is_question, asking + telling)) == asking


def test_a_passage_is_never_parted_from_its_retraction():
    text = "I am Wren. I work for the guild. jk lol, im a baker"
    assert passages(text, 60) == [text]
    assert passages(text, 25) == ["I am Wren.", "jk lol, im a baker"]


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.text())
def test_no_term_can_pass_for_a_tag(text):
    assert all(term and " " not in term for term in terms(text))
