"""The small words of a few languages, by the part that they play.

They tell a line's language, and whether it asks something. A part is named after its commonest
English word. The search index depends on them: see `INDEX_VERSION`.
"""

import re
from collections.abc import Sequence

from .caching import cached_if_short
from .terms import UNSPACED, fold
from .vocabulary import SPELLED_OUT

Grammar = dict[str, frozenset[str]]  # folded word: the parts that it can play

_TABLES = {
    "English": """i: i; me: me myself; my: my our; we: we us; you: you u ya; your: your ur;
        he: he she it they him her them em; his: his her its their; the: a an the some this all;
        be: am is are be being was were been; have: have has had owns; do: do does did;
        was: was were had did denied; that: that; name: name named called;
        not: not no never nobody nothing neither nor without hardly rarely deny denies denied
            refuse refuses refused declined;
        will: will shall can must should gonna wanna gotta tryna want wants wanted need needs;
        will to: plan plans planning intends mean decide decides decided agree agrees agreed
            promise promised offer offers offered refuse refuses refused declined trying here goal
            mission quest;
        if: if unless whether when suppose imagine pretend hypothetically wish dream dreamt dreamed;
        maybe: maybe perhaps might may could would probably hope hopes guess think thinks thought
            doubt almost or either;
        said: say says said tell tells told claims claimed heard according supposedly;
        reported: mentioned stated explained reported admitted confirmed shared noted revealed;
        asked: ask asks asked requested wondered; what: what which who where why how;
        to: to into; from: from; by: by; for: for; than: than; before: before; after: after;
        and: and or; but: but because so then though; joke: jk kidding joking;
        yes: yes yeah yep yup aye ok okay sure fine agreed deal alright; no: no nope nah nay;
        empty: at in on of out outta off with about as there here just really very also too still
            already actually currently now please oh well hey hi lol btw fyi instead recently""",
    "Spanish": """i: yo soy estoy tengo quiero necesito voy; me: me; my: mi mis; you: te; your: tu;
        his: su sus; the: el la los las un una; be: soy estoy es esta son; have: tengo tiene;
        not: no nunca nadie nada ni jamas sin; will: quiero quiere necesito necesita voy va;
        if: si cuando quizas; said: dice dijo; of: de del; and: y; but: pero; name: llamo llama
        nombre; what: que quien cual donde como cuanto cuantos cuantas; yes: si vale; no: no;
        empty: a al en con por para que se le muy""",
    "Portuguese": """i: eu sou estou tenho quero preciso vou; me: me; my: meu minha meus minhas;
        you: voce; his: seu sua; the: o a os as um uma; be: sou estou esta; have: tenho tem;
        not: nao nunca ninguem nem sem; will: quero quer preciso precisa vou vai; if: se talvez;
        said: diz disse; of: de do da; but: mas; name: chamo chama nome; yes: sim; no: nao;
        what: quem qual onde como quanto; empty: e em no na com por para que muito""",
    "French": """i: je j; me: me moi m; my: mon ma mes; you: tu te vous; he: il elle; his: son sa
        ses; the: le la les l un une des; be: suis est sont; have: ai a; not: ne n pas jamais sans;
        will: veux veut vais va dois doit; if: si quand; said: dit; of: de du d; and: et; but: mais;
        name: appelle nom; what: qui quoi quel quelle comment combien; yes: oui; no: non;
        empty: au en dans avec pour que qu se s""",
    "German": """i: ich; me: mich mir; my: mein meine meinen meinem; you: du dich dir; he: er sie;
        his: sein seine seinen ihr ihre ihren; the: der die das den dem ein eine einen; be: bin ist
        sind; have: habe hat; not: nicht kein keine keinen nie ohne; will: will werde wird muss;
        if: wenn ob vielleicht; said: sagt sagte; of: von; and: und; but: aber; name: heisse heisst
        name; what: was wer wo wann wie warum; yes: ja; no: nein; empty: in im zu mit dass""",
    "Russian": """i: я; me: меня мне; my: мой моя моё мои моего мою; you: ты тебя тебе вы; he: он
        она; not: не нет никогда ни без; will: хочу хочет буду будет нужно надо; if: если бы;
        said: сказал сказала говорит; and: и; but: но; name: зовут; yes: да; no: нет;
        what: что кто где когда как сколько почему; empty: в на с у есть что""",
    "Chinese": """i: 我; you: 你 您; he: 他 她 它; be: 是; have: 有; not: 不 没 别 未;
        will: 要 想 会; if: 如 若 假; said: 说; name: 叫; yes: 好 是 对; no: 不;
        empty: 的 了 们 个 很 也""",
}


def _read(table: str) -> Grammar:
    grammar: Grammar = {}
    for row in table.split(";"):
        part, _, listed = row.partition(":")
        for word in fold(listed).split():
            grammar[word] = grammar.get(word, frozenset()) | {part.strip()}
    return grammar


GRAMMARS = {language: _read(table) for language, table in _TABLES.items()}
ENGLISH = "English"

_LETTER = rf"[^\W{UNSPACED}]"
_TOKEN = re.compile(
    rf"""[{UNSPACED}]|\d+(?:[.,:]\d+)+|{_LETTER}+(?:[./\\@]{_LETTER}+)*|'s\b|[,;:(，—“"]"""
)
_SPELLED_OUT = [(re.compile(short, re.IGNORECASE), full) for short, full in SPELLED_OUT.items()]


def tokens(sentence: str) -> list[str]:
    """Words and the marks between clauses, with English contractions spelled out."""
    for short, full in _SPELLED_OUT:
        sentence = short.sub(full, sentence)
    return _TOKEN.findall(sentence)


@cached_if_short
def parts_in(text: str) -> frozenset[str]:
    """The parts that all of its words play."""
    said = tokens(text.replace("’", "'"))
    language = language_of(said)
    return frozenset(part for word in said for part in parts_of(word, language))


def parts_of(word: str, language: str) -> frozenset[str]:
    return GRAMMARS[language].get(fold(word), frozenset())


def language_of(words: Sequence[str]) -> str:
    """The one that knows the most of these words; in doubt, English."""
    folded = [fold(word) for word in words]
    return max(GRAMMARS, key=lambda language: sum(map(GRAMMARS[language].__contains__, folded)))


def may_be_english(text: str) -> bool:
    letters = [letter.isascii() for letter in text if letter.isalpha()]
    return 2 * sum(letters) >= len(letters) and not foreign_language(tokens(text))


def foreign_language(words: Sequence[str]) -> str:
    """The language, where it is plainly not English; one word such as "son" proves nothing."""
    folded = set(map(fold, words))
    language = language_of(words)
    lead = len(folded & GRAMMARS[language].keys()) - len(folded & GRAMMARS[ENGLISH].keys())
    return language if lead >= 2 else ""
