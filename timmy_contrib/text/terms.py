"""Turning what someone typed into terms that can be compared."""

import re
import threading
import unicodedata
from collections.abc import Iterator

import Stemmer

from .caching import cached_if_short, text_cache
from .vocabulary import (
    BASE_FORMS,
    LIGHT_WORDS,
    MODALS,
    QUESTION_FRAME,
    SET_PHRASES,
    SMALL_TALK,
    SMALL_TALK_UNSPACED,
    STOP_CHARACTERS,
    STOP_WORDS,
)

MAX_TERM_CHARS = 120

_HAN = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0002ffff"
# Scripts whose words are not set apart by spaces, or (Korean) carry their particles with them.
UNSPACED = f"{_HAN}\u3041-\u30fa\u30fc\u0e00-\u0eff\uac00-\ud7a3"
# Python's \w leaves out the vowel signs of Indic scripts.
_WORD = rf"(?:[^\W_{UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])+"
_PIECE = re.compile(rf"([{UNSPACED}]+)|({_WORD}(?:(?:[-_./\\:@]{{1,3}}|['’]){_WORD})*)")
_WORDS = re.compile(_WORD)
_HUMPS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
_IS_HAN = re.compile(f"[{_HAN}]").match
_IS_CYRILLIC = re.compile("[\u0430-\u044f\u0451]").match
_ACCENTS = re.compile("[\u0300-\u036f]")
_CONTRACTION = re.compile(r"^\w+n['’]t$|['’](?:s|d|m|ll|re|ve)$", re.IGNORECASE)
_LINE_NUMBER = re.compile(r"(?<=[a-z])(?::\d+)+$")
_STROKED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "\u0131": "i", "æ": "ae", "œ": "oe"})
_PLEASANTRIES = re.compile(
    rf"\b(?:{'|'.join(SET_PHRASES)})\b|{'|'.join(sorted(SMALL_TALK_UNSPACED, reverse=True))}", re.I
)
_NOUN = re.compile(r"\b(?:the|an?) (\w+)", re.IGNORECASE)
# Where no auxiliary can stand: "who is will", "will is my nephew", "Will left", "I met Will".
_MODAL_AS_NOUN = re.compile(
    rf"\b(?:is|was|who'?s|the|my|to|with|about|named|called) ({MODALS})\b(?!['’]t)"
    rf"|\b({MODALS})(?=['’]s| (?:is|was|has)\b)"
    rf"|\b((?-i:{MODALS.title()}))\b(?!['’]t| (?:i|you|u|we|he|she|it|they|the|an?|my|there"
    r"|this|that|not|do|be|your|anyone|someone)\b)",
    re.IGNORECASE,
)

# A stemmer keeps state between calls, so threads take turns.
_stemming = threading.Lock()
_ENGLISH, _RUSSIAN = Stemmer.Stemmer("english"), Stemmer.Stemmer("russian")


def terms(text: str) -> list[str]:
    """Content words in order, folded and stemmed. Paths and identifiers come whole and in parts."""
    return list(_terms(text))


@cached_if_short
def _terms(text: str) -> tuple[str, ...]:
    found: list[str] = []
    for unspaced, spaced in _PIECE.findall(unicodedata.normalize("NFKC", text)):
        found += _characters_and_pairs(unspaced) if unspaced else _spaced_terms(spaced)
    return (*found, *("".join(noun).lower() for noun in _MODAL_AS_NOUN.findall(text)))


def words(text: str) -> list[str]:
    """Every word in lower case, stop words too."""
    return _WORDS.findall(unicodedata.normalize("NFKC", text).casefold())


def fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold()))
    return unicodedata.normalize("NFC", bare).translate(_STROKED)


def is_small_talk(text: str) -> bool:
    """Whether it is filler: a greeting, thanks, "ok", a heartbeat, or nothing but stop words."""
    rest = _PLEASANTRIES.sub(" ", text)
    return SMALL_TALK_TERMS.issuperset(terms(rest)) and not terms(" ".join(_NOUN.findall(rest)))


def _characters_and_pairs(run: str) -> Iterator[str]:
    for position, character in enumerate(run):
        if character in STOP_CHARACTERS:
            continue
        if _IS_HAN(character) or len(run) == 1:
            yield character
        following = run[position + 1 : position + 2]
        if following and following not in STOP_CHARACTERS:
            yield character + following


def _spaced_terms(piece: str) -> list[str]:
    if piece.isalnum():
        return list(_word_terms(piece[:MAX_TERM_CHARS]))
    piece = _CONTRACTION.sub("", piece)
    parts = _WORDS.findall(piece)
    found = []
    if len(parts) > 1 and max(map(len, parts)) > 1:
        whole = _LINE_NUMBER.sub("", fold(piece)).replace("\\", "/").replace("’", "'")
        file_name = whole.rpartition("/")[2]
        found.append(whole[-MAX_TERM_CHARS:])
        if file_name != whole and not file_name.isalnum():
            found.append(file_name[-MAX_TERM_CHARS:])
    for part in parts:
        found += _word_terms(part[:MAX_TERM_CHARS])
    return found


@text_cache(maxsize=8192)
def _word_terms(word: str) -> tuple[str, ...]:
    humps = _HUMPS.findall(word) if word.isascii() else []
    parts = [word, *(hump for hump in humps if len(hump) > 1)] if len(humps) > 1 else [word]
    lowered = (part.casefold() for part in parts)
    return tuple(stem(part) for part in lowered if part not in STOP_WORDS)


def stem(word: str) -> str:
    """`word` is in lower case. One in Cyrillic is taken for Russian."""
    with _stemming:
        if _IS_CYRILLIC(word):  # its endings need their breves, so folding comes second
            return fold(_RUSSIAN.stemWord(word.replace("ё", "\u0435")))
        word = fold(word)
        return str(_ENGLISH.stemWord(BASE_FORMS.get(word, word)))


SMALL_TALK_TERMS = frozenset(terms(" ".join(SMALL_TALK)))
LIGHT_TERMS = frozenset(terms(LIGHT_WORDS))
FRAME_TERMS = frozenset(terms(QUESTION_FRAME))
NO_SUBJECT = FRAME_TERMS | LIGHT_TERMS | SMALL_TALK_TERMS
