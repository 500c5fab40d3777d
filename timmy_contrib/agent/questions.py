"""Whether a line asks the NPC to remember something, as against advice, lore or chat.

This only chooses a hint for a small model, which otherwise invents what it was never told. The
model still decides what the answer is, and in doubt it is left alone.
"""

from collections.abc import Iterable, Iterator

from ..text import cues
from ..text.grammar import language_of, parts_of, tokens
from ..text.sentences import is_question, sentences
from ..text.terms import words

_ADVICE = cues.cue("should shall can could may best suggest recommend how~(?:do|to)")
_FIRST_PERSON = {"i", "my", "we"}


def wants_a_fact(text: str) -> bool:
    """Whether it asks what, who, where, when or how, and not for advice."""
    return any(_questions_of_fact(text))


def tests_memory(text: str, *, players: Iterable[str] = (), npc_name: str = "") -> bool:
    """Whether it asks for a fact about a player, or about what the NPC has said or done."""
    names = {word for name in players for word in words(name)[:1]}
    for question in _questions_of_fact(text):
        said = [word.casefold() for word in tokens(question)]
        language = language_of(said)
        parts = frozenset().union(*(parts_of(word, language) for word in said))
        # At either end, the NPC's name only calls it.
        is_about_npc = "you" in parts or not set(words(npc_name)).isdisjoint(said[1:-1])
        # Other languages say "I" with the verb's ending, as in "cómo me llamo".
        is_own = parts & _FIRST_PERSON or parts >= {"me", "name"}
        is_past = cues.REMEMBERING.search(question) or (is_about_npc and "was" in parts)
        if is_own or is_past or names.intersection(said):
            return True
    return False


def _questions_of_fact(text: str) -> Iterator[str]:
    for question in filter(is_question, sentences(text)):
        said = tokens(question)
        language = language_of(said)
        is_open = any("what" in parts_of(word, language) for word in said)
        asks = is_open or cues.ASKING_WHEN.search(question)
        if cues.REMEMBERING.search(question) or (asks and not _ADVICE.search(question)):
            yield question
