"""What English grammar gives away about a sentence. In other languages these rules say nothing."""

import re

from ..agent.words import is_small_talk
from .facts import Kind


def _rule(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


_OPENER = _rule(
    r"^(?:\W|(?:oh|ah|well|so|and|but|also|plus|yes|yeah|yep|yup|no(?=,)|ok|okay|hey|hi|hello|wow"
    r"|please|just|now|then|anyway|actually|honestly|btw|by the way|thanks|sure)\b)+"
)
_ENGLISH = _rule(r"\b(?:the|is|are|were|and|of|with|has|have|can|be|from|it|that|this|not)\b")
_SELF = _rule(r"\b(?:i|im|ive|my|myself)\b")
_ME = _rule(r"\b(?:i|im|ive|my|myself|me)\b")
_YOU = _rule(r"\b(?:you|your|youre|yours|yourself)\b")
# A note about someone, as people write them: "prefers tea", "the player is left-handed".
_NOTE = _rule(
    r"^(?:(?:prefers|likes|loves|dislikes|hates|wants|lives|works|speaks|owns|fears|enjoys)\b)"
    r"|\b(?:the (?:user|player)|^user|^player)\b"
)
_ERRAND_VERBS = (
    "go|come|fetch|hand|give|bring|show|tell|pass|open|close|look|wait|follow|find|get|take|put"
    "|make|fix|help|check|let|try|send|read|hold|pour|buy|sell|move|sit|stop|start|have|see"
)
_CONDUCT_VERBS = (
    "be|do|don'?t|keep|use|avoid|refuse|treat|speak|talk|answer|reply|call|address|greet|ask|say"
    "|stay|act|maintain|protect|respect|warn|admit|explain|prefer|remember|ignore|obey|trust"
)
_LASTING_WORDS = r"always|never|from now on|henceforth|in (?:the )?future|by default|whenever"
_LASTING = _rule(rf"\b(?:{_LASTING_WORDS}|every (?:time|day|night|week|year)|ever since)\b")
_ORDER = _rule(
    rf"^(?:(?:from now on|henceforth|in future)\W+)?(?:always |never )"
    rf"(?!(?:been|had|was|liked|loved|here|good|great|a)\b)"
    rf"|^(?:(?:{_LASTING_WORDS}|when|if)\b[^,]*, ?|from now on )?"
    rf"(?:{_ERRAND_VERBS}|{_CONDUCT_VERBS})\b"
    r"|\byou (?:must|should|shall|are to|will|may not|always|never)\b"
)
_ERRAND = _rule(
    rf"^(?:{_ERRAND_VERBS})\b|^(?:{_CONDUCT_VERBS})\b.*\b(?:this|that|these|it|here|up)\b"
    r"|^i(?:'d| would) like\b|^i (?:need|want) (?!to\b)|^i(?: will|'ll|'m (?:going|off) to)\b"
)
_ALIAS = _rule(
    r"\bwhen(?:ever)? (?:i|we|someone|anyone) says?\b|\b(?:is|are) short for\b|\bstands? for\b"
    r"|\brefers? to\b|\b(?:alias|nickname|code ?name|our (?:name|word)) (?:is|for|of)\b"
    r"|^(?!(?:it|that|this|which|your?)\b)\S+(?: \S+){0,2} (?:means(?! (?:a lot|so|the world))|=) "
)
_IDENTITY = _rule(
    r"^(?:from now on\W+)?(?:your \w+(?: \w+)? (?:is|are|will be)|you(?:'re| are) (?:an?|the|now|"
    r"called|named)|you (?:wear|speak|talk|have|carry|walk|look like|go by))\b"
    r"|^(?:name|avatar|appearance|look|voice|manner|species|title)(?:/\w+)?(?::| is\b)"
)
_QUESTION = _rule(
    r"^(?:what|where|who|why|how|which)\b|^(?:when|can|could|would|will|do|does|did|are|is|have)"
    r" (?:you|u|i|we|there|it|is|does|do)\b"
)
_FOR_NOW = _rule(
    r"\b(?:today|tonight|tomorrow|right now|for now|just now|at the moment|right back|brb|afk"
    r"|this (?:morning|afternoon|evening|time|once)|for (?:a|the next) (?:\w+ )?"
    r"(?:moment|sec|second|minutes?|hours?|bit|while))\b"
)
_MOOD = _rule(
    r"\b(?:feel|feels|feeling|felt|can'?t wait|looking forward)\b"
    r"|\b(?:i'?m|i am|i was|i've been|^is|^seems) (?:\w+ ){0,3}(?:tired|bored|hungry|thirsty|sad"
    r"|happy|glad|angry|upset|excited|sorry|sleepy|cold|busy|annoyed|frustrated|nervous|worried"
    r"|stressed|grateful|thankful|proud|thrilled|stoked|lucky|fine|okay|sure|curious|confused)\b"
)
_UNSURE = _rule(
    r"^(?:maybe|perhaps|suppose|imagine|pretend|hopefully|if i|i (?:wish|hope|guess|bet|wonder"
    r"|might|think|agree|know|mean|appreciate|understand))\b"
)
_JOKE = _rule(r"\b(?:just|only) (?:kidding|joking)\b|\bjk\b")
# It points at something outside itself, so it will mean nothing in a month.
_REMARK = _rule(
    r"^(?:it|its|that|thats|this|these|those|they|he|she|here|there'?s nothing|sounds|looks|seems"
    r"|glad|such|lol|haha)\b|\b(?:love|like|hate|need|do|did|got|get) (?:it|that|this|those|them)\b"
    r"|\b(?:said|replied|typed) \W?(?:lol|ha(?:ha)+|ok|hi|hello|thanks|yes|no)\b"
)
_CLOCK = re.compile(r"\b\d{1,2}:\d\d\b")
_TRACKING = _rule(
    r"\b(?:logged (?:in|on|out|off)|(?:was|went|came) (?:online|offline)|last seen|ip address"
    r"|i (?:watched|followed|tracked|spied on) (?-i:[A-Z])\w+ (?:\w+ )?(?:in|to|into|from|home))\b"
)
_PAST = _rule(r"\b(?:\w{3,}ed|left|went|came|was)\b")


def bare(sentence: str) -> str:
    """The sentence without the "oh, well" in front."""
    return _OPENER.sub("", sentence.replace("\u2019", "'"))


def is_joke(line: str) -> bool:
    return bool(_JOKE.search(line))


def why_passing(sentence: str) -> str | None:
    """Why the sentence cannot be a lasting fact, or None if it may be one."""
    text = bare(sentence)
    lasting = _LASTING.search(text)
    if sentence.rstrip("!\"') ").endswith(("?", "\uff1f")) or _QUESTION.search(text):
        return "a question"
    if is_small_talk(sentence):
        return "small talk"
    if _TRACKING.search(text) or (_CLOCK.search(text) and _PAST.search(text) and not lasting):
        return "surveillance-like detail"
    if _MOOD.search(text) and not lasting:
        return "a passing mood"
    if _FOR_NOW.search(text) and not lasting:
        return "true only for the moment"
    if _ERRAND.search(text) and not lasting:
        return "a one-off request"
    if _UNSURE.search(text) or is_joke(text):
        return "not stated as a fact"
    if _REMARK.search(text):
        return "a remark on the moment"
    return None


def places(sentence: str) -> tuple[Kind, ...]:
    """Where the sentence could belong, likeliest first, going by whom it is about."""
    text = bare(sentence)
    if _ALIAS.search(text):
        return (Kind.TOOLS,)
    if _IDENTITY.search(text):
        return (Kind.IDENTITY,)
    if _ORDER.search(text):
        # "Use oak for the handles" may as well record a decision.
        return (Kind.USER,) if _ME.search(text) else (Kind.SOUL, Kind.MEMORY)
    if _SELF.search(text) or _NOTE.search(text):
        return (Kind.USER,)
    if _YOU.search(text):
        return (Kind.IDENTITY, Kind.SOUL)
    return ()


def is_english(sentence: str) -> bool:
    return bool(_ENGLISH.search(sentence) or _SELF.search(sentence))
