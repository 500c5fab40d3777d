"""Whether some lines bear out a sentence that a model wrote about them.

The model may lie, so no model is asked. Each clause must retell a stretch of one line: the same
words in the same order, with "I" as the speaker, denied, wanted, supposed or asked alike. Endings,
voice and a few synonyms may differ, and details may be left out, but nothing may be added. In doubt
the answer is no, since a caller can always quote the speaker instead.

What the NPC said bears out only a sentence about the NPC: "Tom will mend it", "Tom said that…".
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..text.alignment import Said, retells
from ..text.asides import in_character
from ..text.clauses import HEARER, OTHER, SPEAKER, Word, in_plain_order, read, tokens
from ..text.grammar import ENGLISH, GRAMMARS, language_of, parts_of
from ..text.references import holds, references
from ..text.sentences import is_question, sentences
from .lines import Line, Role

MAX_SENTENCE_CHARS = 400
_INTRODUCTION = re.compile(r"\b(?:i'?m|i am|name is|name'?s|me llamo|soy) (\w+)", re.IGNORECASE)


def invented(sentence: str, lines: Sequence[Line]) -> set[str]:
    """The names, amounts and paths of the sentence that are nowhere in the lines."""
    said = "\n".join(f"{line.name} {line.tool} {line.arguments} {line.text}" for line in lines)
    return {each for each in references(sentence) if not holds(said, each)}


def sources(sentence: str, lines: Sequence[Line]) -> list[Line]:
    """The lines that bear the sentence out; none if any part of it is left over.

    The sentence is in the third person, or has no subject.
    """
    if len(sentence) > MAX_SENTENCE_CHARS:
        return []
    claims = [tokens(part) for part in sentences(_names_joined(sentence, {x.name for x in lines}))]
    names = {
        word.lower()
        for claim in claims
        for at, word in enumerate(claim)
        if word.istitle() and word != "I" and (at or _opens_with_a_name(claim))
    }
    heard = list(zip(lines, _read_lines(lines, names), strict=True))
    found = [_bearing(claim, heard, names) for claim in claims]
    return list(dict.fromkeys(line for each in found for line in each)) if all(found) else []


def _opens_with_a_name(claim: list[str]) -> bool:
    is_small = any(parts_of(claim[0], language) for language in GRAMMARS)
    return not is_small or ("will" in parts_of(claim[0], ENGLISH) and claim[1:2] == ["is"])


def _one_word(name: str) -> str:
    return "".join(filter(str.isalnum, name))


def _names_joined(text: str, speakers: set[str]) -> str:
    """So that "Old Tom" is one word, as "I" is."""
    for name in sorted(name for name in speakers if " " in name):
        text = text.replace(name, _one_word(name))
    return text


def _read_lines(lines: Sequence[Line], names: set[str]) -> Iterator[Said]:
    called: dict[int | None, set[str]] = {}  # the NPC is None
    speakers = {line.name for line in lines}
    taken = {name.lower() for name in speakers}
    for line in lines:
        own = called.setdefault(line.speaker if line.role is Role.PLAYER else None, set())
        own |= {_one_word(line.name).lower(), *line.name.lower().split()[-1:]}
        if line.role is Role.PLAYER:
            own |= (set(_INTRODUCTION.findall(line.text.lower())) & names) - taken
    previous: list[Word] = []
    for before, line in zip([None, *lines], lines, strict=False):
        both = [called.get(line.speaker, set()), called.get(None, set())]
        people = dict(
            zip((SPEAKER, HEARER), both[:: 1 if line.role is Role.PLAYER else -1], strict=True)
        )
        text = in_character(
            f"{line.name} used {line.tool}. {line.text}" if line.tool else line.text
        )
        language = language_of(tokens(text))
        parts: list[list[Word]] = []
        for sentence in sentences(_names_joined(text, speakers)):
            said = tokens(sentence)
            if jokes := [at for at, word in enumerate(said) if "joke" in parts_of(word, ENGLISH)]:
                del parts[-1:]  # taken back, like what stands before the "jk"
                said = said[jokes[-1] + 1 :]
            asked = {"asked"} if is_question(sentence) else set()
            parts.append([replace(w, marks=w.marks | asked) for w in read(said, language, names)])
        words = _with_subjects([word for part in parts for word in part], language)
        if before and before.role is Role.NPC:
            is_reply = before.speaker in (None, line.speaker)
            words += _settled(previous, tokens(text), language) if is_reply else []
            previous = []  # "he" must not bring in the NPC's words
        earlier, previous = previous, in_plain_order(words, names)
        yield Said(language, previous, people, earlier)


def _with_subjects(words: list[Word], language: str) -> list[Word]:
    """Puts in whoever a clause that opens with its verb is about. An order is about nobody."""
    full: list[Word] = []
    subject = SPEAKER
    for at, word in enumerate(words):
        if "start" in word.after:
            is_order = word.after & {"do", "to"} and not word.past and "will" not in word.after
            is_own = language != ENGLISH and word.form.endswith(("o", "ю", "у"))
            if (word.is_verb and not is_order) or is_own:
                is_done_to_me = any(w.form == "me" for w in words[at + 1 : at + 2])
                is_anothers = is_done_to_me or word.form.endswith("s")
                key = OTHER if is_anothers else subject
                full.append(Word(key, after=frozenset({"start"}), owner="have" in word.after))
            elif word.is_pronoun or not word.form.istitle() or "and" not in word.after:
                subject = SPEAKER if word.key == SPEAKER and word.form != "my" else OTHER
        full.append(word)
    return full


def _settled(offer: list[Word], answer: list[str], language: str) -> list[Word]:
    """What a yes or a no makes of the NPC's question, as the player's own words."""
    first, *rest = [parts_of(word, language) for word in answer or [""]]
    is_hedged = "no" not in first and any(p & {"not", "if", "maybe", "but", "joke"} for p in rest)
    marks = frozenset().union(*(word.marks for word in offer))
    if not first & {"yes", "no"} or is_hedged or "asked" not in marks or "not" in marks:
        return []
    marks = frozenset({"will"} if marks & {"will", "maybe"} else ())
    marks |= {"not"} if "no" in first else set()
    start = next(at for at, word in enumerate(offer) if "asked" in word.marks)
    swapped = {SPEAKER: HEARER, HEARER: SPEAKER}
    return [
        replace(w, key=swapped.get(w.key, w.key) if w.form != "we" else w.key, marks=marks)
        if not w.is_pronoun or w.form == "we"
        else replace(w, key=swapped.get(w.key, w.key), after=frozenset({"start"}))
        for w in offer[start:]
    ]


def _bearing(claim: list[str], heard: list[tuple[Line, Said]], names: set[str]) -> list[Line]:
    """Tries the claim as it stands, and without an opening such as "Ana said that"."""
    for language in dict.fromkeys(said.language for _, said in heard) if claim else ():
        ways = [(claim, "", "")]
        verb = parts_of(claim[1], language) if len(claim) > 2 else frozenset()
        if verb & {"said", "reported", "asked"}:
            how = "asked" if "asked" in verb else "said"
            rests = [
                claim[2:],
                [claim[0], *claim[2:]],
                *([claim[3:]] if claim[2].istitle() else []),
            ]
            ways += [(rest, claim[0].lower(), how) for rest in rests]
        for said, author, how in ways:
            clauses = _clauses(in_plain_order(read(said, language, names), names))
            alike = [(line, each) for line, each in heard if each.language == language]
            named = {author, *(word.form.lower() for words in clauses[:1] for word in words[:1])}
            found = [
                next((x for x, s in alike if _retells(words, x, s, named, author, how)), None)
                for words in clauses
            ]
            if found and all(found):
                return [line for line in found if line]
    return []


def _clauses(words: list[Word]) -> list[list[Word]]:
    """Each with the first one's subject, if it has none of its own."""
    found: list[list[Word]] = []
    for at, word in enumerate(words):
        has_verb = "and" in word.after and any(w.is_verb for w in words[at + 1 : at + 3])
        if not found or ("start" in word.after and (word.is_pronoun or has_verb)):
            found.append([])
        elif "and" in word.after and word.is_verb:
            subject = words[: next(n for n, w in enumerate(words) if w.is_verb) or 1]
            found.append([*subject[:-1], replace(subject[-1], owner="have" in word.after)])
        found[-1].append(word)
    return found


def _retells(
    words: list[Word], line: Line, said: Said, named: set[str], author: str, how: str
) -> bool:
    speaker = said.people[SPEAKER]
    if any(word.key in (SPEAKER, HEARER) for word in words) or (author and author not in speaker):
        return False
    if line.role is Role.NPC and not (author or words[0].form.lower() in speaker):
        return False
    return retells(words, said, named, how)
