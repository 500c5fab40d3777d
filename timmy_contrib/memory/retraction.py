"""Taking lines back: the one way from a line to all that rests on it."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cache

from django.db.models import Q

from ..agent.echoes import Source, content_words
from ..agent.lines import Role
from ..models import ArchivedLine, AuditEntry, Echo, Entry
from . import corrections


def retract(
    lines: Collection[int], entries: Collection[int] = (), *, with_own_words: bool = False
) -> tuple[set[int], set[int]]:
    """Delete these entries and those made from the lines, and bring back what they had ended.

    Call it inside a transaction, and then delete or redact the lines that it returns: those given,
    and the replies that repeat them. It also returns the conversations that changed.

    Args:
        with_own_words: Follow the NPC's own lines too, to replies that only say the same again.
    """
    all_lines, all_entries = set[int](), set[int]()
    while lines or entries:
        all_lines.update(lines)
        made, replies, relinked = resting_on(lines, entries, with_own_words=with_own_words)
        Echo.objects.bulk_create(relinked)
        all_entries |= made
        lines, entries, with_own_words = replies - all_lines, (), False
    doomed = Entry.with_hidden.filter(pk__in=all_entries)
    changed = corrections.revive(all_lines, all_entries)
    changed |= set(doomed.values_list("conversation", flat=True)) - {None}
    _restore_outdated(all_lines)
    AuditEntry.with_hidden.filter(line__in=all_lines).delete()
    doomed.delete()
    return all_lines, changed


def resting_on(
    lines: Collection[int], entries: Collection[int], *, with_own_words: bool = False
) -> tuple[set[int], set[int], list[Echo]]:
    """These entries with those made from the lines, and the replies that repeat any of it.

    An entry goes with any one of its lines. A reply that took from it only what its other lines
    say stays, and needs the new echoes that are returned last.
    """
    links = Entry.sources.through.objects.filter(archivedline__in=lines)
    made = {*entries, *links.values_list("entry", flat=True)}
    said = Q(line__in=lines) & (Q() if with_own_words else Q(conversation__isnull=False))
    replies = set(Echo.objects.filter(said | Q(entry__in=entries)).values_list("reply", flat=True))
    echoes = Echo.objects.filter(entry__in=made.difference(entries))
    others = cache(lambda entry: list(_other_sources(entry, lines)))
    relinked: list[Echo] = []
    for reply, words, entry, text in echoes.values_list(
        "reply", "reply__text", "entry", "entry__text"
    ):
        taken = content_words(words) & content_words(text)
        left = {each: content_words(each.text) & taken for each in others(entry)}
        if taken and taken == set().union(*left.values()):
            relinked += (Echo.of(reply, source) for source, shared in left.items() if shared)
        else:
            replies.add(reply)
    return made, replies, relinked


def _other_sources(entry_id: int, lines: Collection[int]) -> Iterator[Source]:
    rows = ArchivedLine.objects.filter(entries=entry_id, redacted=False).exclude(pk__in=lines)
    return map(Source.of, rows.filter(role=Role.PLAYER).plain())


def _restore_outdated(lines: Collection[int]) -> None:
    """A line that these had outdated is true again, or outdated by whatever outdated them."""
    successors: dict[int, dict[int, int | None]] = defaultdict(dict)
    rows = ArchivedLine.with_hidden.filter(pk__in=lines)
    for conversation, number, outdated_by in rows.values_list(
        "conversation", "number", "outdated_by"
    ):
        successors[conversation][number] = outdated_by
    for conversation, after in successors.items():
        outdated = ArchivedLine.with_hidden.filter(conversation=conversation, outdated_by__in=after)
        for number in set(outdated.values_list("outdated_by", flat=True)):
            latest: int | None = number
            for _ in after:  # an imported chain could be a circle
                latest = after.get(latest or 0, latest)
            outdated.filter(outdated_by=number).update(outdated_by=latest)
