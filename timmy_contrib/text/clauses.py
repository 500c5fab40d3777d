"""Reading a sentence as its content words, each with what the small words before it say of it."""

import re
from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from .grammar import ENGLISH, parts_of
from .references import NUMBER_WORDS
from .terms import UNSPACED, stem
from .vocabulary import PAST_FORMS, SPELLED_OUT, SYNONYMS

# The keys of pronouns. No word can have one, since they hold a space.
SPEAKER, HEARER, OTHER = "the speaker", "the hearer", "someone else"
_PRONOUNS = dict.fromkeys(("i", "me", "my", "we"), SPEAKER)
_PRONOUNS |= {"you": HEARER, "your": HEARER, "he": OTHER, "his": OTHER}

_LETTER = rf"[^\W{UNSPACED}]"
_TOKEN = re.compile(
    rf"""[{UNSPACED}]|\d+(?:[.,:]\d+)+|{_LETTER}+(?:[./\\@]{_LETTER}+)*|'s\b|[,;:(，—“"]"""
)
_SPELLED_OUT = [(re.compile(short, re.IGNORECASE), full) for short, full in SPELLED_OUT.items()]
_SAME = {stem(word): stem(base) for word, base in SYNONYMS.items()}
_PAST = re.compile(r"\w(?:[^e]ed|[éíó]|ée|ou|л[аи]?)$")
_FUTURE = re.compile(r"\w[aei]r(?:[éá]|ai|ei|ía|emos)$")


@dataclass(frozen=True)
class Word:
    key: str  # its stem, its digits, or which pronoun it is
    form: str = ""
    after: frozenset[str] = frozenset()  # the parts of the small words just before it, or "start"
    marks: frozenset[str] = frozenset()  # which of not, will, if, maybe, said and asked govern it
    past: bool = False
    owner: bool = False  # "my", "Ana's" and "Ana has"

    @property
    def is_pronoun(self) -> bool:
        return " " in self.key

    @property
    def is_verb(self) -> bool:
        """By the look of it."""
        inflected = self.past or (self.form.islower() and self.form.endswith(("s", "ing", "in")))
        helped = self.after & {"be", "have", "do", "will", "not", "to"}
        is_noun = self.is_pronoun or "the" in self.after or self.key[0].isdigit()
        return bool(inflected or helped) and not is_noun


def tokens(sentence: str) -> list[str]:
    """Words and the marks between clauses, with English contractions spelled out."""
    for short, full in _SPELLED_OUT:
        sentence = short.sub(full, sentence)
    return _TOKEN.findall(sentence)


def read(said: Sequence[str], language: str, names: Container[str]) -> list[Word]:
    """`said` is a sentence's tokens. `names` are content, even if spelled like a small word."""
    parts = [_parts(said, at, language, names) for at in range(len(said))]
    # A condition or a doubt holds for the whole sentence, wherever it stands.
    marks = frozenset().union(*parts) & {"if", "maybe"}
    words: list[Word] = []
    after, was = frozenset({"start"}), False
    for token, small, following in zip(said, parts, [*parts[1:], frozenset()], strict=False):
        # Players leave out the comma: "cant eat that im allergic".
        runs_on = bool(words) and token.lower() == "i" and not after & {"not", "that"}
        if runs_on and "start" not in after and _awaits_a_clause(words):
            marks |= {"maybe"}
        if runs_on or small & {"but", "and"}:
            after, was = frozenset({"start"}), False
            marks -= set() if "and" in small else {"not", "will"}
        if words and (token == "'s" or (words[-1].owner and small & {"name", "will"})):
            words[-1] = replace(words[-1], owner=token == "'s")  # "my name is" says who I am
        if pronoun := next((_PRONOUNS[part] for part in _PRONOUNS if part in small), None):
            is_object = "he" in small and (following or token is said[-1])
            owner = bool(small & {"my", "your", "his"}) and not is_object
            if not (words and "i" in small and not runs_on and words[-1].key == SPEAKER):
                words.append(Word(pronoun, token, after, owner=owner))
            after = frozenset({"the"} if owner else ())
        if small:
            marks |= small & {"not", "will", "said", "asked"}
            after, was = after | (small - _PRONOUNS.keys()), was or "was" in small
            continue
        form = token.lower()
        past = "the" not in after and (form in PAST_FORMS or bool(_PAST.search(form)))
        if language != ENGLISH and _FUTURE.search(form):
            marks, past = marks | {"will"}, False
        if words and "have" in after and not past and not after & {"be", "start"}:
            words[-1] = replace(words[-1], owner=True)
        if past and "be" in after:
            after, past = after | {"passive"}, False
        words.append(Word(key_of(form), token, after, marks, past or was))
        after, was = frozenset(), False
    if "not" in after and "start" not in after:  # "ich stahl ihn nicht"
        words = [replace(word, marks=word.marks | {"not"}) for word in words]
    return words


def _awaits_a_clause(words: Sequence[Word]) -> bool:
    """Whether what follows may be the very thing denied: "not true [I stole it]", "it's a lie"."""
    is_about_it = any(word.key == OTHER and "start" in word.after for word in words[-2:-1])
    return "not" in words[-1].after or (is_about_it and bool(words[-1].after & {"be", "the"}))


def in_plain_order(words: Sequence[Word], names: Container[str]) -> list[Word]:
    """Reads "Bo was hit by Al" as "Al hit Bo", "el caballo de Ana" as "Ana's horse", and "gave
    it to Bo" as "gave Bo it"."""
    starts = [at for at, word in enumerate(words) if not at or "start" in word.after]
    found: list[Word] = []
    for start, end in pairwise([*starts, len(words)]):
        clause = _active(list(words[start:end]))
        for at, word in enumerate(clause):
            if at and (word.is_pronoun or word.form.lower() in names) and not word.owner:
                thing = clause[at - 1]
                if "of" in word.after and "the" in thing.after:
                    owner = replace(word, owner=True, after=thing.after)
                    clause[at - 1 : at + 1] = owner, replace(thing, after=frozenset({"the"}))
                elif "to" in word.after and 2 < at < 6 and not clause[0].owner:
                    clause.insert(2, replace(clause.pop(at), after=frozenset()))
        found += clause
    return found


def _active(clause: list[Word]) -> list[Word]:
    at = next((n for n, word in enumerate(clause) if "passive" in word.after), 0)
    by = next((n for n, word in enumerate(clause) if "by" in word.after), 0)
    if not 0 < at < by:
        return clause
    later = range(by + 1, len(clause))
    end = next((n for n in later if clause[n].after and not clause[n - 1].owner), len(clause))
    agent = [replace(word, marks=clause[0].marks) for word in clause[by:end]]
    agent[0] = replace(agent[0], after=agent[0].after - {"by"} | {"start"})
    done_to = [replace(w, marks=clause[at].marks, after=w.after - {"start"}) for w in clause[:at]]
    verb = replace(clause[at], after=frozenset())
    return [*agent, verb, *done_to, *clause[at + 1 : by], *clause[end:]]


def _parts(said: Sequence[str], at: int, language: str, names: Container[str]) -> frozenset[str]:
    token, following = said[at], said[at + 1 : at + 3]
    if not token[0].isalnum() and token[0] != "_":
        return frozenset({"said" if token in '"“' else "the" if token == "'s" else "but"})
    parts = frozenset() if token.lower() in names else parts_of(token, language)
    if "will to" in parts and following in (["is", "to"], ["to", *following[1:]]):
        return parts | {"will"}
    if "no" in parts and following and following[0].lower() in ("i", "my", "it", "we"):
        return frozenset({"empty"})  # an answer, which denies nothing after it
    return parts - {"will to", "reported", "yes", "no"}


def key_of(form: str) -> str:
    if form in NUMBER_WORDS or not form.isalpha():
        return str(NUMBER_WORDS.get(form, form.replace(",", "")))
    key = stem(form)
    return _SAME.get(key, key)
