"""Withdrawing an entry, together with whatever says the same from the same lines.

Nothing is deleted, so each of these can be taken back. They write only Timmy's tables, and return
the ids of the conversations that changed, for `attributes.show_changes`.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from ..agent.echoes import content_words, lost_words
from ..agent.facts import Outcome
from ..agent.lines import Line, Role
from ..models import ArchivedLine, Conversation, Echo, Entry, Memory, Part, Status
from . import audit

REPLY_WITHIN_LINES = 200
_RETELLINGS = (Part.SUMMARY, Part.SITTING)
_ENDED = (Status.SUPERSEDED, Status.MERGED)  # by what was learned, and not by staff


def end(entry: Entry, *, by: Line, successor: Entry | None) -> set[int]:
    """A later line has ended it. The model judges notes and facts; their retellings follow."""
    words = lost_words(entry.text, successor.text if successor else "")
    lines = entry.sources.exclude(pk=by.id).values_list("pk", flat=True)
    ended = [entry, *_retellings(list(lines), words)]
    return _mark(ended, status=Status.SUPERSEDED, replaced_by=successor, ended_by=by.id)


def outdate(conversation: Conversation, numbers: Collection[int], *, by: Line) -> set[int]:
    """Nothing that these lines said holds any longer, nor do the replies that repeat it."""
    changed = set[int]()
    for line in conversation.lines.filter(number__in=numbers).plain() if numbers else ():
        words = lost_words(line.text, by.text)
        made = list(_resting_on([line.id]).values_list("pk", flat=True))
        lines = {line.id, *_echoes([line.id], made, words)}
        changed |= _mark(_retellings(lines, words), status=Status.SUPERSEDED, ended_by=by.id)
        unmarked = conversation.lines.filter(pk__in=lines, outdated_by=None)
        unmarked.update(outdated_by=by.number)
    return changed


def catch_up(retellings: Sequence[Entry]) -> None:
    """New sentences and sittings may retell what was withdrawn before they were written."""
    for entry in retellings:
        words = _words_of(entry)
        lines = list(entry.sources.plain())
        withdrawn = _resting_on([line.id for line in lines]).filter(consolidation=None)
        withdrawn = withdrawn.filter(status__in=(Status.SUPERSEDED, Status.RETIRED))
        for old in withdrawn.exclude(part=Part.SITTING).select_related("replaced_by"):
            is_original = old.part != Part.SUMMARY or not (old.replaced_by or old.ended_by_id)
            new = old.replaced_by.text if old.replaced_by else ""
            if is_original and words & lost_words(old.text, new):
                cause = old.replaced_by if old.status == Status.SUPERSEDED else old
                _mark([entry], status=old.status, replaced_by=cause, ended_by=old.ended_by_id)
                break
        else:
            for line in (line for line in lines if line.outdated_by):
                by = entry.conversation.lines.filter(number=line.outdated_by).first()
                if by and words & lost_words(line.text, by.text):
                    _mark([entry], status=Status.SUPERSEDED, ended_by=by.pk)


def remove(entry: Entry) -> set[int]:
    """Staff have taken it out of working memory or the summary. Its lines are no less true."""
    lines = entry.sources.values_list("pk", flat=True) if entry.part == Part.NOTE else ()
    retellings = _retellings(
        list(lines), content_words(entry.text), among=(Status.CURRENT, *_ENDED)
    )
    changed = _mark(retellings, status=Status.RETIRED, replaced_by=entry)
    return changed | _mark([entry], status=Status.RETIRED, replaced_by=None)


def correct(entry: Entry, *, new_text: str = "", sparing: Collection[int] = ()) -> set[int]:
    """Staff say that it is wrong, or that `new_text` is right. The caller changes the entry itself.

    The lines that said it, and the replies and entries that repeat it, are no longer shown.
    """
    words = lost_words(entry.text, new_text)
    twins = [entry.pk, *entry.replaces.filter(status=Status.MERGED).values_list("pk", flat=True)]
    sources = list(ArchivedLine.objects.filter(entries__in=twins).plain())
    sources = [line for line in sources if words & content_words(line.text)] or sources
    lines = new_lines = {line.id for line in sources} | _answers_to(sources)
    gone: dict[int, Entry] = {}
    new_entries = twins
    while new_lines or new_entries:
        others = _resting_on(new_lines).exclude(pk__in=[entry.pk, *sparing, *gone])
        repeats = {each.pk: each for each in others if _repeats(each, words)}
        # One that is withdrawn already may have been repeated before that.
        new_lines = _echoes(new_lines, [*new_entries, *repeats], words) - lines
        found = {pk: x for pk, x in repeats.items() if x.status in (Status.CURRENT, *_ENDED)}
        lines, gone, new_entries = lines | new_lines, gone | found, []
    for fact in (each for each in gone.values() if each.part == Part.FACT):
        audit.log_fact(fact, Outcome.RETIRED, "it repeats what staff corrected")
    rows = ArchivedLine.with_hidden.filter(pk__in=lines)
    rows.update(corrected=True)
    # A reply that is under way may repeat it, and is made again.
    memories = {entry.memory_id, *rows.values_list("conversation__memory", flat=True)}
    Memory.objects.filter(pk__in=memories).update(erasures=F("erasures") + 1)
    changed = _mark(gone.values(), status=Status.RETIRED, replaced_by=entry)
    return changed | {line.conversation for line in sources}


def reinstate(entry: Entry) -> set[int]:
    """Take back `remove` or `correct`, as far as no other correction holds."""
    repeats = list(entry.replaces.filter(status=Status.RETIRED))
    changed = _mark([entry, *(x for x in repeats if not x.ended_by_id)], status=Status.CURRENT)
    changed |= _mark((x for x in repeats if x.ended_by_id), status=Status.SUPERSEDED)

    retired = Q(part=Part.FACT, status=Status.RETIRED, consolidation=None, replaced_by=None)
    corrections = retired | Q(part=Part.FACT, staff_edited=True) | Q(status=Status.REWORDED)
    still = Entry.objects.filter(corrections, sources=OuterRef("pk"))
    sources = list(entry.sources.filter(~Exists(still)).plain())
    lines = {line.id for line in sources}
    ArchivedLine.with_hidden.filter(pk__in=lines).update(corrected=False)
    # A retelling of several lines may also repeat what another correction has withdrawn.
    for retelling in (x for x in repeats if x.part in _RETELLINGS):
        wrong_lines = retelling.sources.filter(corrected=True)
        if other := Entry.objects.filter(corrections, sources__in=wrong_lines).first():
            _mark([retelling], status=Status.RETIRED, replaced_by=other)
    echoes = Echo.objects.filter(Q(line__in=lines) | Q(entry__in=[entry, *repeats]))
    replies = _answers_to(sources) | set(echoes.values_list("reply", flat=True))
    wrong = Q(line__corrected=True, conversation__isnull=False)
    wrong |= Q(entry__status__in=(Status.RETIRED, Status.REWORDED))
    others = Echo.objects.filter(wrong, reply=OuterRef("pk"))
    ArchivedLine.with_hidden.filter(~Exists(others), pk__in=replies).update(corrected=False)
    return changed


def revive(lines: Collection[int], entries: Collection[int]) -> set[int]:
    """Before these are deleted: what they had ended holds again, unless more has ended it since."""
    standing = ("status", "replaced_by", "ended_by", "consolidation")
    rows = Entry.with_hidden.filter(pk__in=entries).values("pk", *standing)
    doomed = {row.pop("pk"): row for row in rows}
    ended = Q(replaced_by__in=entries) | Q(ended_by__in=lines)
    current = {**dict.fromkeys(standing), "status": Status.CURRENT}
    changed = set[int]()
    for entry in Entry.with_hidden.filter(ended, status__in=_ENDED).exclude(pk__in=entries):
        if not _has_no_cause(entry.replaced_by_id, entries, entry.ended_by_id, lines):
            continue
        last = _last_in_chain(entry.replaced_by_id, doomed)
        is_over = last and not _has_no_cause(last["replaced_by"], entries, last["ended_by"], lines)
        if last and (entry.status == Status.MERGED or (is_over and last["status"] in _ENDED)):
            changed |= _mark([entry], **last)
        else:
            changed |= _mark([entry], **current)
    return changed


def _has_no_cause(
    successor: int | None, entries: Collection[int], line: int | None, lines: Collection[int]
) -> bool:
    """Whether nothing is left of what ended an entry."""
    return (successor is None or successor in entries) and (line is None or line in lines)


def _last_in_chain(pk: int | None, doomed: Mapping[int, dict[str, Any]]) -> dict[str, Any] | None:
    last = None
    for _ in doomed:  # an imported chain could be a circle
        if pk is None or pk not in doomed:
            break
        last = doomed[pk]
        pk = last["replaced_by"]
    return last


def _repeats(entry: Entry, words: set[str]) -> bool:
    """One line can give several facts, so a fact has to say the same, not just touch on it."""
    own = _words_of(entry)
    return bool(own & words) and (entry.part != Part.FACT or own >= words or own <= words)


def _words_of(entry: Entry) -> set[str]:
    return content_words(" ".join([entry.text, *entry.details.get("tags", ())]))


def _retellings(
    lines: Collection[int], words: set[str], among: Sequence[str] = (Status.CURRENT,)
) -> list[Entry]:
    rows = _resting_on(lines).filter(part__in=_RETELLINGS, status__in=among, staff_edited=False)
    return [entry for entry in rows if _repeats(entry, words)] if lines else []


def _resting_on(lines: Collection[int]) -> QuerySet:
    links = Entry.sources.through.objects.filter(archivedline__in=lines)
    return Entry.objects.filter(pk__in=links.values("entry"))


def _echoes(lines: Collection[int], entries: Collection[int], words: set[str]) -> set[int]:
    """The replies that took any of these words from there."""
    echoes = Echo.objects.filter(Q(line__in=lines) | Q(entry__in=entries))
    replies = echoes.values_list("reply", "reply__text")
    return {pk for pk, text in replies if words & content_words(text)}


def _answers_to(lines: Iterable[Line]) -> set[int]:
    found = set[int]()
    for line in lines:
        near = ArchivedLine.objects.filter(
            conversation=line.conversation,
            number__range=(line.number, line.number + REPLY_WITHIN_LINES),
        )
        # A reply that game code recorded does not say which line it answers.
        recorded = Q(number=line.number + 1, role=Role.NPC, speaker=line.speaker, answers=None)
        found.update(near.filter(Q(answers=line.number) | recorded).values_list("pk", flat=True))
    return found


def _mark(entries: Iterable[Entry], **standing: Any) -> set[int]:
    if entries := list(entries):
        Entry.with_hidden.filter(pk__in=[entry.pk for entry in entries]).update(**standing)
    return {entry.conversation_id for entry in entries} - {None}
