"""Whether a clause retells a stretch of one line, by matching their words in order.

A clause is tried once from each word of the line, and looks only a few words ahead or back, so the
time grows with the line's length and no faster.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from .clauses import HEARER, OTHER, SPEAKER, Word, key_of
from .grammar import ENGLISH

MAX_GAP = 4  # words left out in one place
LOOK_BACK = 8  # words, for what "he" means and for a verb that governs the stretch

# Unless it has been done, "take the ferry" says no more than "the ferry".
_LIGHT_VERBS = frozenset(map(key_of, ("take", "get", "go", "use", "choose", "come", "join")))
_ROLES = frozenset({"from", "by", "for", "than", "before", "after", "passive"})


@dataclass(frozen=True)
class Said:
    language: str
    words: list[Word]
    people: dict[str, set[str]]  # SPEAKER and HEARER: what they may be called, in lower case
    earlier: list[Word]  # of the line before


def retells(words: list[Word], said: Said, named: set[str], how: str) -> bool:
    """`named` are whom the clause's "she" may mean. `how` is "said", "asked" or empty."""
    return any(
        _aligns(way, said, start, named, how)
        for way in _either_way(words)
        for start in range(len(said.words))
    )


def _either_way(words: list[Word]) -> Iterator[list[Word]]:
    """The clause, and "Mira's brother is Oswin" for "Oswin is Mira's brother"."""
    yield words
    at = next((n for n, word in enumerate(words) if "be" in word.after), 0)
    if at and not any(word.after & _ROLES or word.form.endswith("ing") for word in words):
        front = [replace(word, marks=words[at].marks) for word in words[:at]]
        yield [*(replace(word, marks=frozenset()) for word in words[at:]), *front]


def _aligns(words: list[Word], said: Said, start: int, named: set[str], how: str) -> bool:
    heard, first = said.words, words[0]
    # A goal is written without a subject or a "will": "find the ring".
    is_subject = first.owner or first.is_pronoun or first.after & {"the", "do"} == {"the"}
    is_goal = not (first.past or is_subject) and (
        first.form.islower() or first.key in _LIGHT_VERBS or "will" in heard[start].after
    )
    counted = any(word.key[0].isdigit() for word in words)
    at, matched = start, 0
    for word in words:
        ahead = range(at, min(len(heard), at + 1 + (MAX_GAP if at > start else 0)))
        place = next((n for n in ahead if _is_same(word, heard[n], said, named)), None)
        pointing = [n for n in (at - 1, at) if start <= n < len(heard) and heard[n].key == OTHER]
        if place is None and pointing and _may_be(word, said, pointing[-1]):
            at = pointing[-1] + 1
        elif place is None:
            if not (_is_light(word) or (word.key == OTHER and word.owner)):
                return False
        elif _can_go(heard, at, place, counted) and _agrees(
            word, _in_context(word, heard, start, at, place), how, is_goal
        ):
            at, matched = place + 1, matched + (not heard[place].is_pronoun)
        else:
            return False
    if not matched:
        return False
    if how == "asked":
        is_order = "start" in heard[start].after and not heard[start].is_pronoun
        return "asked" in heard[at - 1].marks or (is_order and "to" in first.after)
    # "the dragon [rider]"
    cuts = at < len(heard) and not (heard[at].after or heard[at].is_pronoun or is_goal)
    is_thing = "the" in heard[at - 1].after and not words[-1].form.istitle()
    if cuts and is_thing and heard[at].form.islower() and said.language == ENGLISH:
        return False
    return _is_ungoverned(heard, start, is_goal)


def _in_context(word: Word, heard: list[Word], start: int, at: int, place: int) -> Word:
    """The word at `place`, as it counts once the words from `at` are left out."""
    found = heard[place]
    # "for [the whole] valley"
    after = next((each.after for each in reversed(heard[at : place + 1]) if each.after), None)
    # That there is "my brother Oswin" holds, whatever is wanted of him.
    is_mine = (
        heard[start].key == SPEAKER and heard[start].owner and "start" not in heard[start].after
    )
    is_named = place == start + 1 or (place == start + 2 and word.form.istitle())
    is_given = is_mine and is_named and found.after <= {"the"} and not word.marks
    marks = found.marks - {"will"} if is_given else found.marks
    return replace(found, after=after or found.after, marks=marks)


def _is_ungoverned(heard: list[Word], start: int, is_goal: bool) -> bool:
    """False for "[I forgot to] lock it" or "[it is a lie that] I burned it"."""
    earliest = max(0, start - LOOK_BACK)
    openings = [n for n in range(earliest, start + 1) if "start" in heard[n].after]
    before = heard[max(openings, default=earliest) : start]
    if heard[start].owner and heard[start].key == SPEAKER and "that" not in heard[start].after:
        return True
    if is_goal:
        return not any(word.past or word.key == HEARER for word in before[-1:])
    return not any(word.is_verb or (word.is_pronoun and not word.owner) for word in before)


def _is_light(word: Word) -> bool:
    return word.key in _LIGHT_VERBS and not word.past


def _is_same(word: Word, heard: Word, said: Said, named: set[str]) -> bool:
    if heard.key == OTHER:
        return word.key == OTHER and word.form.lower() == heard.form.lower()
    if heard.is_pronoun:
        called = named if word.key == OTHER else {word.form.lower()}
        return word.owner == heard.owner and not called.isdisjoint(said.people[heard.key])
    if word.key == heard.key or not word.key.isalpha() or word.form.istitle():
        return word.key == heard.key
    if said.language == ENGLISH:
        return heard.form.endswith("in") and key_of(f"{heard.form.lower()}g") == word.key  # "makin"
    # The same but for an ending, in a language that is not stemmed.
    root = max(3, len(word.form) - 2, len(heard.form) - 3)
    return len(word.form) >= root and word.form[:root] == heard.form.lower()[:root]


def _may_be(word: Word, said: Said, at: int) -> bool:
    """Whether the "he" or "it" at this place can mean the word. Nobody calls themselves so."""
    reach = LOOK_BACK if said.words[at].form else MAX_GAP  # an unspoken subject is a recent one
    earlier = [*said.earlier[-reach:], *said.words[max(0, at - reach) : at]][-reach:]
    if word.form.lower() in said.people[SPEAKER]:
        return word.owner and any(w.key == SPEAKER and w.owner for w in earlier)
    return not word.is_verb and any(w.key == word.key for w in earlier)


def _agrees(word: Word, heard: Word, how: str, is_goal: bool) -> bool:
    """Whether the two have the same role, tense and marks."""
    if word.owner != heard.owner or word.after & _ROLES != heard.after & _ROLES:
        return how == "asked" and "for" in word.after
    if word.is_pronoun or heard.is_pronoun:
        return True
    differing = word.marks ^ heard.marks
    if how == "asked":
        return "not" not in differing
    # "Ana said that she was ill" and "Ana admitted stealing it" do not set the time themselves.
    is_shifted = how and ("was" in word.after or word.form.endswith("ing"))
    if word.past != heard.past and not is_shifted:
        return False
    return not differing or (differing == {"will"} and "will" in heard.marks and is_goal)


def _can_go(heard: list[Word], at: int, place: int, counted: bool) -> bool:
    """Whether the words from `at` are only detail, unlike "I [failed to] pay" or "[7] goats"."""
    gap = [word for word in heard[at:place] if word.form and not _is_light(word)]
    if not gap:
        return True
    subject, following = heard[at - 1], heard[place]
    if "start" in following.after:  # only "I have [a dog] and a cat", where nothing follows the cat
        is_last = all("start" in word.after for word in heard[place + 1 : place + 2])
        is_listed = following.after >= {"and", "the"} and bool(gap[0].after & {"the", "have"})
        return is_last and is_listed and not any(w.past or "start" in w.after for w in gap)
    may_govern = "the" not in gap[0].after and not all(word.key.isdigit() for word in gap)
    if following.is_verb and not following.form.endswith("s") and may_govern:
        return False
    if subject.is_pronoun and not subject.owner and "start" in subject.after:
        return "the" in gap[0].after and not following.after and not gap[-1].owner
    return not any(
        word.past
        or "start" in word.after
        or (counted and word.key[0].isdigit())
        or (word.owner and word.key != SPEAKER)
        or (word.is_verb and len(gap) == 1)
        for word in gap
    )
