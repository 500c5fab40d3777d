"""Every list of words that say little, and of irregular forms."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


STOP_WORDS = _words(
    """
    a about above after again all also am an and any are aren as at be because been before being
    below between both but by can cannot could couldn d did didn do does doesn doing done down
    during each either else ever few for from further had hadn has hasn have having he her
    here hers herself him himself his how i if in into is isn it its itself just ll m me might more
    most much must my myself no nor not now of off on once only onto or other our ours ourselves
    out over own re really s same shall she should shouldn so some such t than that the their
    theirs them themselves then there these they this those through to too under until up upon us
    ve very was wasn we were weren what when where whether which while who whom whose why will with
    would wouldn yet you your yours yourself yourselves
    im ive dont didnt doesnt isnt wasnt cant wont whats wheres whos hows thats u ur r wat wut

    а без бы был была были было быть в вам вас ваш ваша ваше ваши ведь во вот все всё вы где да для
    до его ее её ей ему если есть еще ещё ж же за зачем здесь и из или им их к как какая какие каким
    какого какое какой каком какую ко когда кого кому которая которые который кто куда ли меня мне
    мной мое моё моего моей моем моём моему мои моих мой мою моя мы на над нам нас наш наша наше
    наши не него нее неё ней нет ни них но ну о об он она они оно от откуда по под почему при про с
    свой свою себе себя сколько со так там твое твоё твои твой твоя тебе тебя то тоже только тут ты
    у уже чего чем что чтобы эта эти это этот эту я
    """
)

# Particles, pronouns and question words: alone they say nothing about the subject.
STOP_CHARACTERS = frozenset(
    "的了是在我你您他她它们們吗嗎呢吧啊呀么麼什哪谁誰这這那个個和也都就有不很把被怎里裡儿私僕何誰"
)

# Stop words that are also names and nouns.
MODALS = "will|can|might|must"

# Words that carry a conversation along and name nothing, unless an article makes nouns of them.
SMALL_TALK = _words(
    """
    afk ah aha alright amazing anyway awesome brb bye cheers cool excellent farewell fine glad good
    goodbye goodnight great greetings ha haha hahaha hail heartbeat heartbeat_ok heh hehe hello hey
    heya hi hiya hm hmm hmmm howdy huh idle indeed k keepalive kk later lmao lol lovely mhm nah nice
    noop nope np oh ok okay oops perfect ping please pong right sorry still sup sure test testing
    thank thanks thx tick ty uh um welcome well wow yay yeah yep yes yo yup friend mate buddy
    everyone
    ага алло большое вечер дела день до добрый доброе здравствуй здравствуйте ладно ок окей отлично
    ох пожалуйста пока понятно привет свидания спасибо угу утро ха хаха хорошо ясно
    hola gracias adios bonjour salut merci hallo danke ola oi obrigado obrigada tchau ciao grazie
    """
)
# Their words say something anywhere else: "meet me tomorrow evening".
SET_PHRASES = (
    r"(?:(?:a )?(?:good|nice|lovely|great|fine) |^\W*)(?:day|morning|afternoon|evening|night)",
    r"(?:nice|glad|good|pleased) (?:to )?(?:meet|see)(?:ing)? (?:you|u)|well met",
    r"see (?:you|ya|u)(?: (?:soon|tomorrow|around))?|i see|got it|take care|of course|sounds",
    r"thanks a lot|many thanks|how(?:['’]?s| is| are)? (?:it going|goes it|things|you today)",
    r"keep[- ]alive|heart beat|no_reply|(?:ping|heartbeat|tick)\W+\d+",
)
SMALL_TALK_UNSPACED = _words(
    """
    你好 您好 早上好 晚上好 晚安 谢谢 謝謝 多谢 再见 再見 好的 好 嗯 哈 哦 嗨 对 行
    こんにちは こんばんは おはよう ありがとう ございます さようなら はい いいえ
    """
)

# Not stop words, since they can matter in a search, but they name no topic.
LIGHT_WORDS = """
    always never still even back make let keep like know think want need look give get take try
    come find feel say tell work help love something anything nothing way time new last definitely
    totally super fun people day evening afternoon morning night today tomorrow soon see meet lot
    many course care go thing sound
"""

# Words that shape a question and are seldom in its answer.
QUESTION_FRAME = """
    remember recall remind tell say mention talk ask know think kind type sort many long likely
    please earlier ago recently thing way get go make take use describe happen called name
    помнишь напомни скажи говорил говорила зовут 记得 告诉 名字 叫
"""


def base_forms(table: str) -> dict[str, str]:
    entries = (entry.split(":") for entry in table.split())
    return {form: base for base, forms in entries for form in forms.split(",")}


# A stemmer only cuts endings, so "bought" would never meet "buy".
PAST_FORMS = base_forms(
    """
    become:became begin:began,begun bite:bitten blow:blew,blown break:broke,broken bring:brought
    build:built burn:burnt buy:bought catch:caught choose:chose,chosen come:came deal:dealt dig:dug
    draw:drew,drawn dream:dreamt drink:drank,drunk drive:drove,driven eat:ate,eaten fall:fell,fallen
    feed:fed feel:felt fight:fought find:found flee:fled fly:flew,flown forget:forgot,forgotten
    freeze:froze,frozen get:got,gotten give:gave,given go:went,gone grow:grew,grown hang:hung
    hear:heard hide:hid,hidden hold:held keep:kept know:knew,known lead:led learn:learnt leave:left
    lend:lent lose:lost make:made mean:meant meet:met pay:paid ride:rode,ridden run:ran say:said
    see:saw,seen seek:sought sell:sold send:sent shoot:shot sing:sang,sung sink:sank,sunk sit:sat
    slay:slew,slain sleep:slept speak:spoke,spoken spend:spent stand:stood steal:stole,stolen
    strike:struck swear:swore,sworn swim:swam,swum take:took,taken teach:taught tell:told
    think:thought throw:threw,thrown understand:understood wake:woke,woken wear:wore,worn win:won
    write:wrote,written
    """
)
BASE_FORMS = PAST_FORMS | base_forms(
    """
    child:children dwarf:dwarves elf:elves foot:feet goose:geese knife:knives loaf:loaves man:men
    mouse:mice thief:thieves tooth:teeth wife:wives wolf:wolves woman:women armor:armour
    color:colour,colours favorite:favourite,favourites,fave,fav gray:grey harbor:harbour
    neighbor:neighbour,neighbours mother:mom,mum,moms father:dad,dads go:goes
    """
)
SPELLED_OUT = {
    r"\b(?:can'?t|cannot|won'?t)\b": "will not",
    r"\b(do|does|did|is|are|was|were|has|have|had|[cw]ould|should)n'?t\b": r"\1 not",
    r"\bain'?t\b|\bno longer\b": "not",
    r"\bi'?m\b": "i am",
    r"\b(i|you|we|they)'?ve\b": r"\1 have",
    r"'re\b|\bworks? as\b|(?:(?<=\bhe)|(?<=\bshe)|(?<=\bit)|(?<=\bthat))'s\b": " is",
    r"\b(that|what|he|she)s\b": r"\1 is",
    r"'ll\b|(?:'d| would) (?:like|love)\b": " will",
    r"\b(?:have|has|got|going) to(?! the| (?-i:[A-Z]))": " will",
    r"(?<!\bam )(?<!\bis )(?<!\bwas )\bill(?= \w)": "i will",
    r"\blet'?s\b": "we will",
    r"'d\b": " would",
    r"\b(?:(?:look|search)(?:s|ing?)? for|seek(?:s|ing?)?)\b": "will find",
}
