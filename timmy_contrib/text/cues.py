"""Turns of phrase that show what a sentence is doing, in English, Russian and Chinese."""

import re


def cue(spaced: str, unspaced: str = "") -> re.Pattern[str]:
    pattern = rf"\b(?:{'|'.join(spaced.split())})\b".replace("~", " ").replace("'", "['’]?")
    return re.compile("|".join([pattern, *unspaced.split()]), re.IGNORECASE)


# In these lists "~" is a space, and an apostrophe may be left out.
FIRST_PERSON = cue("i im ive my mine we our я мо[йяеёию] моего моей меня мы наш[аеи]?", "我 私 僕")
ME = cue("me мне")
OWN = cue(
    r"""my mine (?:did|am|was|have|had)~i (?<!can~)(?<!could~)(?<!should~)i~(?:\w+ed|said|told)
    do~i~(?:have|like|owe|own|live|want|serve|work|prefer)
    мо[йяеёию] моего моей моих у~меня меня~зовут я~\w+л(?:а|ся|ась)?""",
    "(?<![告诉帮给])我(?![们能该可应]) 私の 僕の",
)
YOU = cue(
    "your ur (?:you|u)(?!~(?:remember|recall|know|tell|remind|still|think)) тво[йяеёию]", "你的"
)
REMEMBERING = cue(
    """(?:you|u)~(?:still~)?(?:remember|recall) ^remember~(?:what|when|where|who|how|my|the)
    remind~me
    i~(?:forgot|forget|can't~remember|don't~remember)~(?:what|when|where|who|how|which|my|the)
    (?:did|have)~(?:i|we)~(?:ever~)?(?:say|said|tell|told|mention|mentioned|decide|agree)
    (?:what|where|who|when|which|how)~(?:\\w+~){0,2}did~(?:i|we)
    (?:what|where|who|which)~(?:was|were)~that again(?=\\?)
    what~(?:was|is)~my what's~my помнишь помните напомни(?:те)?""",
    "记得 記得 提醒我 覚えて",
)
ASKING = cue(
    r"""^(?:\w+,?~){0,2}?(?:what's|where's|who's|what(?!~an?\b)|wat|which|how~(?:many|much|long|old|do|did|is|was))
    ^(?:\w+,?~){0,2}?(?:who|where|when|why)~(?:is|are|was|were|do|does|did|has|have|will|can|should)
    ^(?:who|whose|where) ^(?:did|does|is|was|were|are|am|has)
    ^(?:do|have|can|could|will|would|shall|should)~(?:i|we|you|u)
    tell~me remind~me ^(?:please~)?(?:list|name|repeat|describe|recap|summari[sz]e|give~me|show~me)
    ^(?:\w+,?~)?(?:что|кто|где|когда|как|како[йег]о?|какая|какие|куда|сколько|почему|откуда)
    скажи расскажи напомни помнишь""",
    "[?？¿] 什么 什麼 哪 谁 誰 多少 怎么 几[个点岁号] 告诉我 [吗嗎呢か][。]?$",
)
ASKING_WHEN = cue("when how~long (?:what|which)~(?:year|month|day|date|time) когда", "什么时候")
ASKING_WHICH = cue(
    "where who which how~(?:many|much|old) called named? где кто сколько зовут", "哪 谁 多少"
)
TIME = cue(
    r"""yesterday today tonight tomorrow ago recently since (?:last|next)~\w+ (?:19|20)\d\d
    (?:week|weekend|month|year)s? (?:mon|tues|wednes|thurs|fri|satur|sun)day
    вчера сегодня завтра назад""",
    "昨天 今天 明天 去年 上周 下周",
)
OPINION = cue("(?:do|would)~you~(?:think|say|suggest|feel) (?:about|and)~you думаешь", "你觉得")
POINTING_BACK = cue(
    """it its he him his she her they them their that those there ^and ^what~about ^how~about
    он она оно они его её ее ему ей их него неё там это ^а ^и""",
    "它 他 她 那 呢",
)
THIRD_PERSON = cue("he's she's they're he him his she hers? they them theirs?")
CONTINUING = cue("^and ^what~about ^how~about ^а ^и", "呢")
PLEASANTRY = cue("how how's up you there ok okay right дела", "好")
POSSESSED = re.compile(r"\b(?:my|мо[йяеёию]|моего|моей) (\w+(?: \w+)?)|我的(\w\w?)", re.IGNORECASE)
NAME_OR_NUMBER = re.compile(r'[a-zа-я] [A-ZА-Я]\w|\d|"\w')
