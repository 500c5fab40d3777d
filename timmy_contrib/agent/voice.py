"""Whether the game's words mean the same once a model has put them in an NPC's voice."""

from ..text.grammar import tokens
from ..text.references import holds, references
from . import examples
from .asking import Asker, Question
from .lines import in_quotes
from .snapshot import Snapshot

_PAIR = 'A: "{}"\nB: "{}"\nSame meaning?'


def keeps_the_meaning(text: str, given: str, snapshot: Snapshot, asker: Asker) -> bool:
    assert snapshot.line is not None
    if _spelled_out(text) == _spelled_out(given):
        return True
    allowed = f"{given} {snapshot.line.name} {snapshot.npc_name}"
    if not all(holds(text, each) for each in references(given)):
        return False
    if not all(holds(allowed, each) for each in references(text)):
        return False
    shown = tuple((_PAIR.format(a, b), answer) for a, b, answer in examples.VOICES)
    question = Question(snapshot.config.words.checker_of_voice, shown, ("yes",), ("no",))
    case = _PAIR.format(in_quotes(given), in_quotes(text))
    return asker.fits_whole(case) and asker.choose(question, [case])[0].is_sure


def _spelled_out(text: str) -> list[str]:
    """Every word in order: "up" and "down" are both stop words, and a "not" can move."""
    return [x.casefold() for x in tokens(text.replace("’", "'")) if any(map(str.isalnum, x))]
