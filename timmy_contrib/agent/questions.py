"""Whether a line asks the NPC to remember something, as against advice, lore or chat.

This only chooses a hint for a small model, which otherwise invents what it was never told. The
model still decides what the answer is, and in doubt it is left alone.
"""

from collections.abc import Iterable, Iterator

from ..language import cues
from ..language.clauses import tokens
from ..language.grammar import parts_in
from ..language.sentences import is_question, only_asks, sentences
from ..language.terms import terms, words

_ADVICE = cues.cue("should shall can could may best suggest recommend how~(?:do|to)")
_FIRST_PERSON = {"i", "my", "we"}


def wants_a_fact(text: str) -> bool:
    """Whether it asks what, who, where, when or how, and not for advice."""
    return any(_questions_of_fact(text))


def tests_memory(text: str, *, players: Iterable[str] = (), npc_name: str = "") -> bool:
    """Whether it asks for a fact about a player, or about what the NPC has said or done."""
    names = {word for name in players for word in words(name)[:1]}
    for question in _questions_of_fact(text):
        said, parts = [word.casefold() for word in tokens(question)], parts_in(tokens(question))
        # At either end, the NPC's name only calls it.
        is_about_npc = "you" in parts or not set(words(npc_name)).isdisjoint(said[1:-1])
        # Other languages say "I" with the verb's ending, as in "cómo me llamo".
        is_own = parts & _FIRST_PERSON or parts >= {"me", "name"}
        is_past = cues.REMEMBERING.search(question) or (is_about_npc and "was" in parts)
        if is_own or is_past or names.intersection(said):
            return True
    return False


def may_test_memory(text: str, *, said: Iterable[str]) -> bool:
    """Whether it asks about the speaker, or about something that players have `said`.

    This takes in advice and common knowledge too, so the model has to tell them apart.
    """
    told = {term for each in said if not only_asks(each) for term in terms(each)}
    return any(
        (parts := parts_in(tokens(question))).isdisjoint({"you", "your"})
        and (parts & _FIRST_PERSON or told.intersection(terms(question)))
        for question in filter(is_question, sentences(text))
        if _is_open(question)
    )


def _questions_of_fact(text: str) -> Iterator[str]:
    for question in filter(is_question, sentences(text)):
        if cues.REMEMBERING.search(question) or (
            _is_open(question) and not _ADVICE.search(question)
        ):
            yield question


def _is_open(question: str) -> bool:
    return "what" in parts_in(tokens(question)) or bool(cues.ASKING_WHEN.search(question))
