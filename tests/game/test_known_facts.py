"""The facts that a new line is read against."""

import pytest
from django.db import connection

from tests.support.archives import add_lines, make_conversation, make_speaker
from timmy_contrib.memory import learning
from timmy_contrib.models import Conversation, Entry

pytestmark = pytest.mark.django_db


@pytest.fixture
def talk():
    return make_conversation()


@pytest.fixture
def ana(talk):
    return make_speaker(talk, "Ana")


def learn(conversation, speaker, text):
    fact = Entry.objects.create(memory=conversation.memory, about=speaker, kind="user", text=text)
    fact.sources.add(*add_lines(conversation, [text], speaker=speaker))


def known(conversation):
    return learning.peers(conversation, next(iter(conversation.lines.plain())))


def test_a_source_in_another_conversation_is_line_zero(talk, ana):
    whispers = Conversation.objects.create(memory=talk.memory, kind="whisper", speaker=ana)
    learn(talk, ana, "I hate eels")
    learn(whispers, ana, "I owe Bo")
    numbers = {note.text: note.lines for note in known(talk).values()}
    assert numbers == {"I hate eels": (1,), "I owe Bo": (0,)}


def test_a_longer_conversation_takes_the_database_no_more_steps(talk, ana):
    if connection.vendor != "sqlite":
        pytest.skip("only SQLite counts its steps")
    for number in range(50):
        learn(talk, ana, f"My goat is number {number}")
    line = next(iter(talk.lines.plain()))

    def steps():
        taken = []
        connection.connection.set_progress_handler(lambda: taken.append(1), 100)
        learning.peers(talk, line)
        connection.connection.set_progress_handler(None, 0)
        return len(taken)

    few_lines = steps()
    add_lines(talk, ["hm"] * 1000, speaker=ana)
    assert steps() < 2 * few_lines
