"""Which words of one text came from another. No model is asked, so erasing never waits for one."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from ..text import cues
from ..text.sentences import only_asks
from ..text.terms import LIGHT_TERMS, SMALL_TALK_TERMS, terms
from .lines import Line, Role
from .names import without_links
from .questions import asks

UNPROMPTED_LINES = 20  # what a reply that had no prompt is taken to have drawn on
_EMPTY_TERMS = LIGHT_TERMS | SMALL_TALK_TERMS
_REPORTING = terms("heard said told mentioned")  # which pass nothing on


class Source(NamedTuple):
    """A line or an entry that a prompt drew on."""

    text: str
    line: int | None = None
    entry: int | None = None
    speaker: int | None = None  # whose words they are
    conversation: int | None = None
    by_npc: bool = False

    @classmethod
    def of(cls, line: Line) -> "Source":
        if line.role is Role.NPC:  # Its own words are nobody's to forget.
            return cls(line.text, line.id, by_npc=True)
        return cls(line.text, line.id, None, line.speaker, line.conversation)


class Link(NamedTuple):
    """What a reply rests on, and whom that reply was for."""

    source: Source
    listener: int | None


def content_words(text: str) -> set[str]:
    return set(terms(without_links(text))) - _EMPTY_TERMS


def lost_words(old: str, new: str = "") -> set[str]:
    """What gives `old` away, once `new` has taken its place."""
    words = content_words(old)
    return words - content_words(new) or words


def repeated(
    reply: str,
    sources: Sequence[Source],
    *,
    asked: Source | None,
    names: dict[int, str],
    background: str = "",
) -> dict[Source, set[str]]:
    """The sources whose words a reply repeats, each with those words.

    A word is put down to the first of these that has it: the line that was `asked`, its speaker's
    other words, what builders wrote (`background`), other people's words, the NPC's own replies.
    Builders' words do not cover for someone whom the exchange names.
    """
    speaker = asked and asked.speaker
    called = {pk: set(terms(name)) for pk, name in names.items()}
    words = content_words(reply)
    words = words.difference(*called.values())
    found: dict[Source, set[str]] = {}

    def take(group: Iterable[Source]) -> None:
        shared = {source: words.intersection(terms(source.text)) for source in group if words}
        found.update((source, each) for source, each in shared.items() if each)
        words.difference_update(*shared.values())

    told = [source for source in sources if not source.by_npc]
    others = [source for source in told if not speaker or source.speaker != speaker]
    take([asked] if asked else [])
    take(source for source in told if speaker and source.speaker == speaker)
    take(_of_those_named(reply, others, asked, names))
    for row in background.splitlines() if words else ():
        words.difference_update(terms(row))
    take(others)
    take(source for source in sources if source.by_npc)
    return found


def retold(
    reply: str,
    sources: Sequence[Source],
    *,
    asked: Source | None,
    names: dict[int, str],
    background: str = "",
) -> list[Source]:
    """What a reply may be retelling or confirming.

    That is what comes closest to the line that was `asked`, among the words of each other player
    whom the exchange is about. A reply with no new word needs that to share one with the exchange.
    If there is none and most of its words are new, it is the closest of all, if that comes closer
    than builders' words.
    """
    told = [source for source in sources if not source.by_npc]
    rows = [set(terms(row)) for row in background.splitlines()]
    called = set(terms(" ".join(names.values())))
    subject = content_words(asked.text if asked else "") - called
    # An answer may restate its question, wherever the rest comes from.
    words = content_words(reply) - called - (subject if asked and asks(asked.text) else set())
    unsaid = words.difference(*rows, *(terms(each.text) for each in told))
    is_mostly_new = len(unsaid) > len(words - unsaid)
    if not (asked and content_words(reply)):
        return []
    # A name alone, or the question's own words, can confirm what the question spelled out.
    more_than = -1 if is_mostly_new or unsaid.difference(_REPORTING) else 0
    others = [each for each in told if each.speaker != asked.speaker]
    named = _of_those_named(f"{reply} {_referred_to(asked, sources)}", others, asked, names)
    found = []
    for speaker in dict.fromkeys(each.speaker for each in named):
        theirs = [each for each in named if each.speaker == speaker]
        theirs = [each for each in theirs if not only_asks(each.text)] or theirs
        found += closest(subject if is_mostly_new else subject | words, theirs, more_than=more_than)
    if not is_mostly_new or any(not only_asks(each.text) for each in found):
        return found
    told = [each for each in told if each != asked and not only_asks(each.text)]
    by_builders = max((len(subject & row) for row in rows), default=0)
    return found + closest(subject, told, more_than=by_builders)


def _referred_to(asked: Source, sources: Sequence[Source]) -> str:
    """What a pronoun in the line may point back to: the latest exchange, and its speaker's own."""
    talk = {x.line: x for x in sources if x.line and x.line < (asked.line or 0)}
    found: list[str] = []
    replies: list[str] = []
    pointing = asked
    for _, each in sorted(talk.items(), reverse=True):
        if not cues.THIRD_PERSON.search(pointing.text):
            break
        if each.by_npc:
            replies.append(each.text)
        elif each.conversation == asked.conversation:
            is_own = each.speaker == asked.speaker
            found += (each.text, *replies) if is_own or not found else ()
            pointing, replies = each if is_own else pointing, []
    return " ".join(found)


def closest(words: set[str], sources: Sequence[Source], *, more_than: int = 0) -> list[Source]:
    """Those that hold the most of the words."""
    held = {source: len(words.intersection(terms(source.text))) for source in sources}
    most = max(held.values(), default=0)
    return [source for source in held if held[source] == most > more_than]


def _of_those_named(
    reply: str, sources: Sequence[Source], asked: Source | None, names: dict[int, str]
) -> list[Source]:
    mentioned = content_words(reply) | content_words(asked.text if asked else "")
    named = {pk for pk, name in names.items() if mentioned.intersection(terms(name))}
    return [source for source in sources if source.speaker in named]


def in_transcript(lines: Sequence[Line]) -> Iterator[tuple[Line, Source]]:
    """Each reply with what it repeats, for a conversation whose prompts are not known."""
    links: dict[int | None, list[Link]] = {}
    for at, line in enumerate(lines):
        if line.role is Role.NPC:
            before = lines[max(0, at - UNPROMPTED_LINES) : at]
            drawn_on = unprompted(before, line.speaker)
            found = repeated(line.text, **drawn_on)
            earlier = {source: links.get(source.line, []) for source in found}
            rests_on = {
                *found,
                *passed_on(line.text, found, earlier),
                *retold(line.text, **drawn_on),
            }
            links[line.id] = [Link(source, line.speaker) for source in rests_on]
            yield from ((line, source) for source in rests_on)


def from_afar(lines: Iterable[Line], public: Collection[int]) -> Iterator[tuple[Line, Source]]:
    """Each reply with the older lines that recall or gossip must have put in its unknown prompt.

    A word gives a line away if a player was the first to use it, and no other player ever has.
    `public` has the ids of the conversations that a reply in any other could draw on.
    """
    said = [(line, content_words(line.text)) for line in sorted(lines, key=lambda x: (x.at, x.id))]
    tellers: dict[str, set[str | None]] = defaultdict(set)  # by name, which NPCs have in common
    for line, words in said:
        for word in words:
            if line.role is Role.PLAYER or word not in tellers:
                tellers[word].add(line.name if line.role is Role.PLAYER else None)
    latest: dict[tuple[str, int | None], Line] = {}
    for line, words in said:
        rare = [word for word in words if len(tellers[word]) == 1]
        if line.role is Role.PLAYER:
            place = None if line.conversation in public else line.conversation
            latest.update(((word, place), line) for word in rare)
        elif line.role is Role.NPC:
            found = {latest.get((word, at)) for word in rare for at in (None, line.conversation)}
            yield from ((line, Source.of(each)) for each in found if each)


def unprompted(before: Sequence[Line], speaker: int | None) -> dict:
    """The arguments of `repeated` and `retold` for a reply that follows these lines."""
    own = [line for line in before if line.role is not Role.NPC and line.speaker == speaker]
    return {
        "sources": list(map(Source.of, before)),
        "asked": Source.of(own[-1]) if own else None,
        "names": {line.speaker: line.name for line in before if line.role is Role.PLAYER},
    }


def passed_on(
    reply: str, found: Mapping[Source, set[str]], earlier: Mapping[Source, Sequence[Link]]
) -> list[Source]:
    """Of what the NPC's `earlier` replies rest on, that which this reply has through them.

    That is what it shares a word with. It is also what they told others of a player, if most of
    this reply's words come from such replies alone.
    """
    tellers: dict[str, set[int]] = {}
    for source, words in found.items():
        if source.by_npc:
            told_of = {x.speaker for x, to in earlier[source] if x.speaker and x.speaker != to}
            tellers |= {word: tellers.get(word, told_of) & told_of for word in words}
    counts = Counter(speaker for each in tellers.values() for speaker in each)
    half = len(content_words(reply)) / 2
    return [
        each
        for links in earlier.values()
        for each, listener in links
        if (not each.by_npc and tellers.keys() & content_words(each.text))
        or (each.speaker != listener and counts[each.speaker or 0] > half)
    ]
