"""The turns of phrase by which players state a goal, a decision or a standing instruction.

`classify` knows only those that seldom mean anything else. `HINT` is looser, and picks the
sentences worth showing to a model.
"""

import re

from .notes import DECISIONS, GOAL, INSTRUCTIONS
from .sentences import is_question
from .words import is_small_talk


def _cue(*choices: str) -> re.Pattern[str]:
    return re.compile("|".join(choices), re.IGNORECASE)


_OPENER = (
    r"(?:(?:ok(?:ay)?|so|well|right|alright|now|actually|also|and|but|oh|hmm+|then|first|next|yes"
    r"|no(?=,)|fine|anyway|today|please|hey|look(?=,)|listen(?=,)),? ){0,3}"
)
_CLAUSE = rf"(?:^|(?<=[,;:] )|(?<= - )|(?<= and )|(?<= so )|(?<= but )){_OPENER}"
_WE_ARE = r"(?:I'?m|I am|we're|we are)"
_WE_WILL = r"(?:I'll|I will|we'll|we will|we shall)"
# "I want to say..." and "I need to go" are manners, not errands.
_ERRAND = (
    r"(?!(?:say|ask|know|admit|thank|tell you|think|be|hear|apologi[sz]e|mention|confess|talk"
    r"|chat|sleep|rest|eat|sit|understand|believe|wish|agree|log (?:off|out))\b"
    r"|(?:go|leave|run|dash|head (?:off|out))(?! (?:to|and|find|get|for|the|a)\b))"
)

# The goal is what follows the cue.
_GOAL = _cue(
    r"(?:\b(?:my|our|the|today's|your|new|next|current) |^)(?:(?:new|next|main|current|real|first"
    r"|only) )?(?:goal|task|quest|mission|objective|aim|job(?! is)|plan(?= is to))"
    r"(?: (?:for|of) [\w ]{1,25}?| now| today| here)?(?: is(?: now)?(?: to |: | (?=\w+ing\b))|: )",
    rf"{_CLAUSE}(?:I|we)(?: really| still| just| now)?(?: need to| want to| have to| must"
    rf"|(?:'ve| have) got to|'d like to| would like to| intend to) {_ERRAND}",
    rf"{_CLAUSE}{_WE_ARE} (?:(?:trying|here|aiming|on a quest) to {_ERRAND}"
    r"|(?=(?:working on|looking for|searching for) ))",
    rf"{_CLAUSE}(?:(?:can|could|will|would) you (?:please )?help (?:me|us)|help (?:me|us)"
    r"|I need (?:your |some )?help) (?:to |with )?(?!out\b)",
    r"(?:我们?的)?(?:目标|任务)是|(?:моя|наша) (?:цель|задача)\W+",
)
_DECISION = _cue(
    r"\b(?:I|we)(?:'ve| have)? (?:decided|chose|chosen|settled on|opted|agreed (?:to|on|that)"
    r"|made up (?:my|our) minds?)\b",
    rf"{_CLAUSE}(?:(?:final )?decision|decided):",
    rf"{_CLAUSE}(?:I|we) (?:choose|pick)\b(?! up)",
    rf"{_CLAUSE}(?:{_WE_ARE} )?(?:going|sticking) with\b",
    rf"{_CLAUSE}{_WE_ARE} (?:switching to|going to use)\b",
    rf"{_CLAUSE}{_WE_WILL} (?:go with|use|stick (?:with|to)|switch to|take the)\b",
    rf"{_CLAUSE}(?:let'?s|let us|we'll) (?!(?:see|hope|say|be|get|talk|chat|think|try|find out|face"
    r"|not|just|have|look|check|catch|miss|need|never|always|all|do (?:it|this|that)|keep (?:it"
    r"|up|in touch|going|\w+ing)|make (?:it|this|sure))\b)\w+ \w",
    r"\b(?:that's|it's|that is) (?:settled|decided|final)\b|\w it is[.!]?$(?<!\bhow it is.)",
    rf"{_CLAUSE}make (?:that|it) .{{1,60}}\b(?:not|instead)\b",
    r"我们?决定|(?:я|мы) решил",
)
_INSTRUCTION = _cue(
    r"\b(?:from now on|from here on|going forward|in future|henceforth|at all times)\b"
    r"(?!,? (?:I|we|my)\b)",
    rf"{_CLAUSE}(?:you (?:must|should) )?(?:always|never(?: ever)?|don'?t ever) (?!(?:mind|been"
    r"|had|heard|seen|knew|thought|got|did|was|a|an|the|so|too|good|great|nice|here|there|happy"
    r"|glad|again|ever|in|on|up|fun|give up|stop)\b|\w+(?:(?<!e)ed|\w\wing|[^s]s)\b)\w+",
    rf"^{_OPENER}(?:don'?t|do not) (?!(?:worry|know|mind|think|be|forget|get|care|have|want|like"
    r"|see|feel|hesitate|give up|quit|stop|let|you|really|even|remember|understand|bother)\b)\w+",
    rf"{_CLAUSE}(?:remember to|make sure (?:you|to)|address me as|call me(?! (?:if|when|back"
    r"|later|crazy)\b)|keep (?:your|the|all) (?:answers|replies))\b",
    r"^(?:whenever|every time) (?:you|anyone|someone|a \w+|I (?:say|ask))\b"
    r"|^if (?:anyone|anybody|someone) (?:asks|comes)\b",
    r"从现在起|以后(?:请|都|不要|别)|永远不要|никогда не \w+(?:й|йте|и|ите)\b",
)
_HEDGE = _cue(r"\b(?:maybe|perhaps|might|some ?day|one day|I wish|used to|not sure|if only)\b")
_ASKS_FOR_HELP = _cue(r"\byou (?:please )?help (?:me|us)\b")
_LEADING_OPENER = _cue(f"^{_OPENER}")

HINT = _cue(
    rf"\b(?:I|we) (?:need|plan|hope to|should|prefer|vote|want (?:a|an|the|you))\b|\b{_WE_WILL}\b",
    rf"\b{_WE_ARE} (?:going (?:to|through|by)|planning|hoping|after|moving on|taking|using)\b",
    r"^(?:so )?we(?:'re| are) \w+ing\b|\bI(?:'ve| have)? (?:come|came) (?:here )?(?:to|for|\w+ing)",
    r"\b(?:instead|rather than|settled|decided|final answer|next (?:thing|step|up)|priority"
    r"|the (?:plan|idea) is|time to)\b|, then[.!]?$|^(?:only|please|speak|answer|reply|stop|use) ",
    r"\b(?:quero|preciso|quiero|necesito|vamos|decidi\w*|je veux|je dois|ich will|ich muss|хочу"
    r"|нужно|давай(?:те)?|всегда)\b|我[想要]|我们[用要就]",
)


def classify(sentence: str) -> tuple[str, str] | None:
    """The kind of note that a sentence plainly states, and the words to keep."""
    if is_question(sentence) and not _ASKS_FOR_HELP.search(sentence):
        return None
    if _INSTRUCTION.search(sentence) and not is_small_talk(sentence):
        return INSTRUCTIONS, gist(sentence)
    if is_hedged(sentence):
        return None
    goal, decision = _GOAL.search(sentence), _DECISION.search(sentence)
    if goal:
        wanted = sentence[goal.end() :]
        return None if is_small_talk(wanted) else (GOAL, gist(wanted))
    if decision and not is_small_talk(_DECISION.sub(" ", sentence)):
        return DECISIONS, gist(sentence)
    return None


def is_hedged(sentence: str) -> bool:
    return bool(_HEDGE.search(sentence))


def gist(sentence: str) -> str:
    return _LEADING_OPENER.sub("", sentence).rstrip(".!?。 ") or sentence
