"""The ways in which English states something lasting. Other sentences are not worth a question."""

import re

from .english import LASTING, bare, places
from .facts import Kind

_I = (
    r"\b(?:i|i'?ve|i have)(?: (?:also|still|now|really|just|recently|finally|actually|always|never"
    r"|once|only|no longer|don'?t|do not|even))*"
)
_I_AM = r"\b(?:i'?m|i am)(?: (?:also|still|now|really|actually|not|no longer|very|quite|\w+ly))*"
_NAME = r"(?-i:(?!I\b)[A-Z])\w+"
_COUNT = r"(?:an?|one|two|three|four|five|six|seven|\d+)"
_KIN = (
    r"(?:wife|husband|partner|mother|mom|mum|father|dad|parents|sister|brother|son|daughter|child"
    r"|twin|uncle|aunt|cousin|grand\w+|friend|master|apprentice|horse|dog|cat|pet)s?"
)
_POINTS_ELSEWHERE = r"(?! (?:how|what|when|the|all the|you|your|to hear|seeing|hearing)\b|\W*$)"

_ABOUT_THE_SPEAKER = {
    "name": rf"\bmy name(?:'s| is)\b|\bcalls? me {_NAME}|{_I_AM} (?:called|named|known as|{_NAME})"
    rf"|{_I} go by\b",
    "health": rf"{_I_AM} (?:allergic|blind|deaf|mute|lame|immune|cursed|pregnant|\w+-handed)\b"
    rf"|{_I} (?:suffer from|was diagnosed|lost (?:my|an?) (?:\w+ )?(?:eye|arm|leg|hand))",
    "allegiance": rf"{_I} (?:serve|joined|swore|sworn|pledged|belong to|worship|fight for|defected"
    rf"|(?:left|quit) (?:the )?{_NAME})\b|{_I_AM} an? (?:\w+ )?member\b",
    "home": rf"{_I} (?:live (?:in|at|on|near|with|by)|moved (?:to|from)|grew up|come from)\b"
    rf"|{_I} was (?:born|raised)\b|{_I_AM} from\b|^(?:my )?(?:home|house|hometown)\b.* is\b",
    "work": rf"{_I_AM} (?:an?|the) (?!(?:bit|little|lot|one|(?:\w+ )?fan)\b)"
    r"|\bmy (?:job|trade) is\b|\bmy living\b|\b(?:lost|quit) my job\b"
    rf"|{_I} (?:work (?:as|at|in|for)|teach|study|run an?|volunteer"
    r"|became an?|retired|graduated)\b",
    "money": rf"{_I} (?:owe|borrowed|lent)\b|\bowes me\b",
    "family": rf"^my (?:\w+ )?{_KIN}(?:'s name|,? {_NAME}| (?:is|are|has|died|passed|\w+[^a]s)\b)"
    rf"|{_I_AM} (?:married|engaged|widowed)\b|{_I} (?:got )?(?:married|engaged|adopted)\b",
    "preference": rf"{_I} (?:like|love|hate|dislike|prefer|enjoy|fear|can'?t stand|eat|drink"
    rf"|collect)\b{_POINTS_ELSEWHERE}|\bmy favou?rite (?:\S+ ){{1,3}}(?:is|are)\b"
    rf"|{_I_AM} (?:afraid of|scared of|terrified of|fond of|keen on"
    r"|passionate about|vegan|vegetarian)",
    "skill": rf"{_I} (?:speak|play|practi[sc]e|took up|know how to|learned to)\b"
    rf"|{_I} (?:can'?t|cannot|can) (?:read|write|swim|ride|cast|speak|fly|cook|pick|sail)\b"
    rf"|{_I_AM} (?:learning|training|studying|good at|bad at)\b",
    "goal": rf"\bmy (?:\w+ )?(?:goal|dream|plan|quest|ambition) is\b"
    rf"|{_I} (?:plan to|vowed|promised)\b"
    rf"|{_I} (?:want|hope) to (?:become|be an?)\b|{_I_AM} (?:saving|hunting)\b",
    "detail": rf"\bmy (?:\w+ ){{1,2}}(?:is|are) "
    rf"(?:called|named|hidden|buried|kept|\W?\d|\W?{_NAME})"
    rf"|\bmy (?:\w+ )?(?:password|code|birthday) is\b|{_I_AM} \d+\b"
    rf"|{_I} (?:have|own|have got|keep|inherited) {_COUNT} "
    rf"(?!(?:\w+ )?(?:idea|question|feeling|lot|few|look|time|day|problem|chance)\b)"
    rf"|\bi'?ve got {_COUNT} (?!lot\b|few\b)|{_I} (?:hid|buried|keep (?:my|the))\b",
    "history": r"\byears? ago\b|\bas a (?:child|kid|boy|girl)\b|\bfor (?:\w+ )?years\b"
    rf"|{_I} (?:used to|won(?!')|killed|slew|fought|survived|founded|lost my)\b",
}
# These forms leave no doubt, and a small model vetoes more good facts among them than bad.
PLAIN_TOPICS = ("name", "health", "money", "family", "tools")
_ABOUT_THE_WORLD = {
    "decision": r"\bwe(?:'ve| have)? (?:all )?(?:agreed|decided|settled|voted|promised|chose)\b"
    r"|\b(?:turns|turned) out\b|\blesson\b",
    # With "we" in it, a sentence tells of the speaker's doings, not of the world.
    "world": r"^(?!(?:our|not|always|never|[a-z]{3,}ing)\b|.*\b(?:me|us|we)\b|there's always)(?:"
    rf"(?=.*\w {_NAME}|.*\d|.*\b(?:only|every|always|never|must|secretly|password)\b)\S+ \S+ \S"
    r"|the (?:\w+ ){1,3}(?:(?:is|are|lies?) (?:\w+ )?(?:in|at|on|under|behind|near|beyond)\b"
    r"|(?!was\b|looks\b|seems\b|sounds\b|is\b)\w+s (?:an?|the|at|in|on|to|from)\b))",
}


def topic_of(sentence: str) -> str | None:
    """What lasting thing an English sentence seems to state, if any."""
    text = bare(sentence)
    kind = next(iter(places(sentence)), Kind.MEMORY)
    if kind in (Kind.IDENTITY, Kind.TOOLS):
        return kind.value
    if kind is Kind.SOUL:
        return "rule" if LASTING.search(text) or re.search(r"\bmust\b", text) else None
    for topic, pattern in (_ABOUT_THE_SPEAKER if kind is Kind.USER else _ABOUT_THE_WORLD).items():
        if re.search(pattern, text, re.IGNORECASE):
            return topic
    wish = re.search(r"^(?:always|never|from now on)\b.*\bme\b", text, re.IGNORECASE)
    return "preference" if wish else None
