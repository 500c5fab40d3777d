"""Working out what an edited file changes in the lore that was read from it before."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, fields, replace

from ...agent.edits import alike
from ...agent.lore import LoreEntry
from ...text.terms import terms

# The share of their terms that two entries have in common, if one is the other reworded. Stop words
# do not count, as they do in a sentence, since any two paragraphs have those in common.
REWORDED_SHARE = 0.4
MOST_COMPARISONS = 250_000


@dataclass(frozen=True)
class StoredEntry:
    id: int
    entry: LoreEntry
    own: bool  # it came from this file
    current: bool = True
    as_read: LoreEntry | None = None  # what this file said the last time
    retired_by_staff: bool = False  # and not because the file had dropped it

    @property
    def original(self) -> LoreEntry:
        """Without a record, its options count as staff's, so that no file removes a lock."""
        return self.as_read or LoreEntry(text=self.entry.text, subject=self.entry.subject)

    def after(self, read: LoreEntry) -> LoreEntry:
        """What the file has changed is taken from it. The rest stays as staff left it."""
        changed = {
            field.name: value
            for field in fields(LoreEntry)
            if (value := getattr(read, field.name)) != getattr(self.original, field.name)
        }
        return replace(self.entry, **changed)


def pair_up(read: Sequence[LoreEntry], held: Sequence[StoredEntry]) -> dict[int, StoredEntry]:
    """For each position in `read`, the stored entry that it is a version of, if any."""
    pairs: dict[int, StoredEntry] = {}
    own = [each for each in held if each.own]
    others = [each for each in held if not each.own and each.current]

    def pair_by(key: Callable[[LoreEntry], Hashable], candidates: Sequence[StoredEntry]) -> None:
        waiting = defaultdict(list)
        for each in sorted(_unpaired(candidates, pairs), key=lambda it: (it.current, -it.id)):
            waiting[key(each.original)].append(each)
        for position, entry in enumerate(read):
            if position not in pairs and (same := waiting.get(key(entry))):
                pairs[position] = same.pop()

    pair_by(lambda entry: (entry.subject, entry.text), own)
    in_file = [each for each in own if each.current or each.retired_by_staff]
    pair_by(lambda entry: entry.text, in_file)
    # Typed in, or read under another file name.
    pair_by(lambda entry: (entry.subject, entry.text), others)
    left = {each.id: each for each in _unpaired(in_file, pairs)}
    unpaired = {position: entry for position, entry in enumerate(read) if position not in pairs}
    for position, pk in _rewordings(unpaired, {pk: each.original for pk, each in left.items()}):
        if position not in pairs and pk in left:
            pairs[position] = left.pop(pk)
    return pairs


def _unpaired(held: Sequence[StoredEntry], pairs: dict[int, StoredEntry]) -> list[StoredEntry]:
    taken = {each.id for each in pairs.values()}
    return [each for each in held if each.id not in taken]


def _rewordings(new: dict[int, LoreEntry], old: dict[int, LoreEntry]) -> Iterator[tuple[int, int]]:
    """The keys of entries that have one subject and read alike."""
    before, allowed = _terms_by_subject(old), MOST_COMPARISONS
    related = {key: entry for key, entry in new.items() if entry.subject in before}
    for subject, now in _terms_by_subject(related).items():
        if (comparisons := len(now) * len(before[subject])) <= allowed:
            allowed -= comparisons
            yield from alike(now, before[subject], at_least=REWORDED_SHARE)


def _terms_by_subject(entries: dict[int, LoreEntry]) -> dict[str, dict[int, set[str]]]:
    found: dict[str, dict[int, set[str]]] = defaultdict(dict)
    for key, entry in entries.items():
        found[entry.subject][key] = set(terms(entry.text))
    return found
