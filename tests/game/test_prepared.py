"""A prepared query gives what the ORM would, whatever its arguments."""

from datetime import UTC, datetime, timedelta, timezone

import pytest

from timmy_contrib.models import ArchivedLine, Conversation, IndexedLine, Memory, prepared
from timmy_contrib.models.lookups import change, find, increase

AT = datetime(2026, 5, 1, 12, 30, 15, 250, tzinfo=timezone(timedelta(hours=9)))


@pytest.fixture
def conversation(npc, ana):
    for number in range(9):
        npc.memory.record(ana.character, f"Line {number}", at=AT + timedelta(days=number))
    return Conversation.objects.get()


def lines(numbers, since, *, most):
    rows = ArchivedLine.objects.filter(number__in=numbers, at__gte=since).order_by("-number")
    return rows.values_list("number", "at", "redacted", "conversation__notes")[:most]


def test_selects_match_the_orm_and_are_built_once_for_each_shape(conversation):
    built = []

    @prepared.select
    def counted(*arguments, **options):
        built.append(options)
        return lines(*arguments, **options)

    for numbers in ([1], [9], [2, 3, 4], [1, 5, 7, 8], list(range(1, 10))):
        for since in (AT, AT.astimezone(UTC) + timedelta(days=3)):
            assert counted(numbers, since, most=3) == list(lines(numbers, since, most=3))
    assert len(built) == 3


def test_a_found_row_is_whole_and_can_be_saved(conversation):
    found = find(Conversation, memory_id=conversation.memory_id, speaker_id=None)
    for field in Conversation._meta.concrete_fields:
        assert getattr(found, field.attname) == getattr(conversation, field.attname)
    found.save()
    assert Conversation.objects.count() == 1


@pytest.mark.parametrize("text", ["%s", "'; DROP TABLE x; --", "100%", "好🐎"])
def test_text_stays_text(conversation, text):
    assert change(Memory, {"pk": conversation.memory_id}, key=text) == 1
    assert find(Memory, key=text).key == text
    assert find(Memory, key=f"{text} ") is None


def test_changes_touch_only_what_matches(conversation):
    assert change(ArchivedLine, {"at": AT, "answers": None}, answers=3, redacted=True) == 1
    assert change(ArchivedLine, {"number": 1, "redacted": False}, text="") == 0
    assert increase(ArchivedLine, {"number": 1}, answers=4) == 1
    assert list(ArchivedLine.objects.filter(redacted=True).values_list("number", "answers")) == [
        (1, 7)
    ]


def test_an_inserted_row_gets_its_id_and_a_repeat_can_be_ignored(conversation):
    row = prepared.insert(ArchivedLine(conversation=conversation, number=50, role="npc", at=AT))
    assert ArchivedLine.objects.get(number=50, at=AT) == row
    for tokens in ("first", "second"):
        entry = IndexedLine(line=row, conversation=conversation.pk, number=50, tokens=tokens)
        prepared.insert(entry, unless_there=True)
    assert IndexedLine.objects.get(line=row).tokens == "first"
