"""Indexed conversations, without an NPC."""

from timmy_contrib import search
from timmy_contrib.models import ArchivedLine, Conversation, Entry, Memory, Part, Speaker


def make_conversation(**fields):
    memory = Memory.objects.create(name="Timmy")
    return Conversation.objects.create(memory=memory, kind="shared", **fields)


def make_speaker(conversation, name):
    return Speaker.objects.create(memory=conversation.memory, name=name)


def sitting_rows():
    return Entry.objects.current().filter(part=Part.SITTING)


def add_lines(conversation, texts, *, speaker=None):
    rows = ArchivedLine.objects.bulk_create(
        ArchivedLine(
            conversation=conversation,
            number=number,
            role="player",
            speaker=speaker,
            name=speaker.name if speaker else "Ana",
            text=text,
        )
        for number, text in enumerate(texts, conversation.last_number + 1)
    )
    conversation.last_number += len(rows)
    conversation.save()
    search.index_many(rows)
    return rows
