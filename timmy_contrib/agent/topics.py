"""What a line has to do with the NPC's memory of a player."""

from collections.abc import Mapping

from ..text import cues
from ..text.asides import in_character
from ..text.grammar import may_be_english
from ..text.sentences import is_question, sentences
from ..text.terms import words
from . import examples, questions
from .asking import Asker, Question
from .chat import SmallModels
from .lines import Line, Role, in_quotes
from .recall.query import without_address
from .snapshot import Snapshot, Topic
from .sorter import LIKELY, POSSIBLE, SURE, Intent, intents, is_claim, may_ask_of_own
from .wording import Wording

_PAST = '"{}"\nDo they say that you had a part in something past?'


def topic_of(snapshot: Snapshot, small: SmallModels | None, asker: Asker | None) -> Topic:
    """Denying what was never asked is a fault too. So where the sorter is not sure, the line's
    words or the chat model have to agree with it."""
    line = snapshot.line
    if line is None or line.role is not Role.PLAYER:
        return Topic.OTHER
    text = _as_sorted(line, snapshot.npc_name)
    odds = intents(text, small)
    claim, own = odds[Intent.CLAIM], odds[Intent.OWN]
    is_asked = questions.asks(text) and odds[Intent.TELLING] < LIKELY
    is_open = max(own, odds[Intent.QUESTION]) >= LIKELY
    is_recalled = is_asked and questions.asks_to_recall(text) and not is_open
    if is_recalled or (claim > own and claim + own >= SURE):
        return Topic.CLAIM
    is_possible = claim >= max(POSSIBLE, own, odds[Intent.TELLING])
    if is_possible and asker and asker.model.keeps_several_prompts:
        [past] = asker.choose(about_past(snapshot.config.words), [_PAST.format(in_quotes(text))])
        if past.is_sure:
            return Topic.CLAIM
    if own >= LIKELY > odds[Intent.ADVICE] and next(iter(odds)) is Intent.OWN:
        return Topic.PLAYER
    if is_about_the_npc(text):
        rest = (each for each in sentences(text) if not is_question(each))
        return Topic.NEWS if any(map(cues.POSSESSED.search, rest)) else Topic.OTHER
    if claim + own >= (POSSIBLE if _asks_of_own(text) else SURE):
        return Topic.PLAYER
    is_own = claim + own >= LIKELY
    may_be_own = is_asked and odds[Intent.ADVICE] < LIKELY
    if may_be_own and (is_own or names_a_player(snapshot) or _follows_own(snapshot, odds, small)):
        return Topic.PLAYER
    if small and may_be_english(text) and is_claim(text, small):
        return Topic.UNSURE_CLAIM
    # Taken as news, a story is not denied, and a false claim is not gone along with.
    is_told = max(claim, odds[Intent.TELLING]) >= LIKELY
    is_told = is_told or bool(cues.POSSESSED.search(text) and not is_asked)
    return Topic.NEWS if is_told else Topic.OTHER


def may_test_memory(line: Line, npc_name: str, small: SmallModels | None) -> bool:
    """Such a line gets a full search, since the reply will deny what that does not find."""
    if line.role is not Role.PLAYER:
        return False
    odds = intents(text := _as_sorted(line, npc_name), small)
    is_likely = odds[Intent.CLAIM] + odds[Intent.OWN] >= LIKELY
    return is_likely or may_ask_of_own(text, small) or is_claim(text, small)


def _as_sorted(line: Line, npc_name: str) -> str:
    return without_address(in_character(line.text), npc_name)


def about_past(words: Wording) -> Question:
    shown = tuple((_PAST.format(line), answer) for line, answer in examples.PASTS)
    return Question(words.finder_of_claims, shown, ("yes",), ("no",))


def names_a_player(snapshot: Snapshot) -> bool:
    assert snapshot.line is not None
    known = (snapshot.line, *snapshot.turns, *(each.line for each in snapshot.found))
    players = {*snapshot.names.values(), *(x.name for x in known if x.role is Role.PLAYER)}
    return questions.asks_about(snapshot.line.text, players)


def is_about_the_npc(text: str) -> bool:
    """What the NPC has said or done, thinks or is like, is not for a player to have told."""
    asked = " ".join(filter(is_question, sentences(text)))
    return bool((cues.YOU.search(asked) and not is_personal(asked)) or cues.OPINION.search(text))


def is_personal(text: str) -> bool:
    return bool(cues.FIRST_PERSON.search(text) or cues.ME.search(text))


def _asks_of_own(text: str) -> bool:
    """ "Where do I find a bed?" does not."""
    is_own = cues.OWN.search(text) or cues.REMEMBERING.search(text) or "i" not in words(text)
    return bool(is_own) and questions.tests_memory(text)


def _follows_own(
    snapshot: Snapshot, odds: Mapping[Intent, float], small: SmallModels | None
) -> bool:
    """As "how old is he?" does after "my son is coming"."""
    assert snapshot.line is not None
    text = snapshot.line.text
    # The "it" of "is it raining?" points to nothing.
    may_follow = cues.THIRD_PERSON.search(text) or odds[Intent.OWN] >= POSSIBLE
    if not may_follow or odds[Intent.QUESTION] >= SURE or cues.YOU.search(text):
        return False
    own = [
        x.text for x in snapshot.turns if x.role is Role.PLAYER and x.speaker == snapshot.speaker
    ]
    subject = next(filter(questions.stands_alone, (text, *reversed(own))), text)
    return subject is not text and bool(
        cues.POSSESSED.search(subject) or intents(subject, small)[Intent.OWN] >= LIKELY
    )
