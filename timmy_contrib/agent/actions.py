"""Choosing what to do about a line, as a step of its own. A small model calls tools badly."""

import ast
import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cache, partial

from ..text import cues
from ..text.asides import in_character
from ..text.grammar import language_of, parts_of
from ..text.references import amounts, holds
from ..text.terms import is_small_talk, terms, words
from . import examples
from .asking import Asker, Choice, Question, literal, read_choice
from .chat import SmallModels, ToolCall
from .lines import Line, Role, speech
from .questions import asks
from .recall.query import without_address
from .snapshot import Snapshot
from .sorter import LIKELY, POSSIBLE, SURE, Intent, intents
from .tools import Action, Parameter, same_as
from .wording import Wording, fill

TALK = "talk"
PLAN_TOKENS = 100
EXCHANGE_CHARS = 200
ALIKE = 0.75  # how much of a word a typing slip leaves

_VALUES = {
    "string": r'"\"" [^"\\\n]{0,80} "\""',
    "integer": '"-"? [0-9]{1,6}',
    "number": '"-"? [0-9]{1,6} ("." [0-9]{1,4})?',
    "boolean": '("True" | "False")',
}
_EFFECT = "Action: {}\nDoes it only give information?"
_ANY_VALUE = r"[^;()\n]{1,200}"


@dataclass(frozen=True)
class Plan:
    calls: tuple[ToolCall, ...] = ()
    is_sure: bool = True
    is_named: bool = False  # whether the line has the words or the values of each call


def plan(snapshot: Snapshot, small: SmallModels | None, asker: Asker) -> Plan:
    """Shown a list of actions, a small model wants to use one. So the sorter, which does not see
    the list, has to agree that the line is a request. Otherwise the player is asked."""
    assert snapshot.line is not None
    # The NPC's name would be taken for a value.
    text = without_address(in_character(snapshot.line.text), snapshot.npc_name)
    if not asker.fits_whole(text):  # The end of a line can take back its start.
        return Plan()
    snapshot = replace(snapshot, line=replace(snapshot.line, text=text))
    # The NPC's last reply sways the model, and is shown only for a line that cannot stand alone.
    last = _last_words(snapshot)
    shown = last if is_small_talk(text) else ""
    chances = intents(text, small)
    intent, odds = next(iter(chances.items()))
    if intent is Intent.REQUEST:
        found = _chosen(snapshot, shown, asker)
        if last != shown and not found.is_named and cues.POINTING_BACK.search(text):
            found = _chosen(snapshot, last, asker)
        is_sure = found.is_sure and found.is_named
        if is_sure and odds < LIKELY:
            is_sure = _wish(found.calls[-1], snapshot, asker).is_sure
        return replace(found, is_sure=is_sure)
    if intent in (Intent.QUESTION, Intent.OWN) and (looking := lookups(snapshot, asker)):
        found = _chosen(replace(snapshot, actions=looking), "", asker, is_harmless=True)
        if found.calls:
            return Plan(found.calls)
    # Asking back would take the place of the answer to a line that tests the memory.
    is_settled = odds >= SURE or chances[Intent.OWN] + chances[Intent.CLAIM] >= LIKELY
    is_open = odds < LIKELY or any(_may_concern(text, each) for each in snapshot.actions)
    if chances[Intent.REQUEST] < POSSIBLE and (is_settled or not is_open):
        return Plan()
    # What is a request depends on the NPC: to a guard, "she says it is heron" is one.
    found = _chosen(snapshot, shown, asker, most=1)
    is_meant = found.calls and (
        _quotes_the_line(found.calls[0], snapshot, whole=not found.is_sure)
        or _wish(found.calls[0], snapshot, asker, shown).is_likely
    )
    return Plan(found.calls[:1] if is_meant else (), is_sure=False)


def _chosen(
    snapshot: Snapshot, last: str, asker: Asker, *, is_harmless: bool = False, most: int = 0
) -> Plan:
    assert snapshot.line is not None
    line, actions = snapshot.line, {action.name: action for action in snapshot.actions}
    question, case = ordering(snapshot), menu(snapshot) + _exchange(last, line.text)
    ask = partial(asker.ask, question, case, max_tokens=PLAN_TOKENS, whole=True, odds=True)
    # With room for one call too many, a model that runs on differs from an order that just fits.
    grammar = partial(_grammar, snapshot.actions, most=most or snapshot.config.max_steps + 1)
    answer = ask(grammar=grammar(may_talk=True))
    talk_odds = read_choice(answer, question, case).odds.get(TALK)
    if answer.text.strip() == TALK and (talk_odds or 1) < question.sure:
        answer = ask(grammar=grammar(may_talk=False))  # to ask the player about
    written = answer.text.rpartition(";")[0] if answer.cut_short else answer.text
    # A small model pads its list, and where it has to give a value, it makes one up.
    known = f"{last} {line.text} {snapshot.surroundings} {line.name} me"
    listed = _parsed(written, actions, speaker=line.name)
    if answer.cut_short or len(listed) > (most or snapshot.config.max_steps):  # It was running on.
        listed = listed[:1]
    given = {_gist(x, actions[x.name]): x for x in listed}
    calls = [call for call in given.values() if _has_known_words(call, actions[call.name], known)]
    # What has just been sold is not on offer: "make it quick" does not order another.
    offer = "" if any(x.role is Role.TOOL for x in _own_turns(snapshot)[-2:]) else last
    named = [call for call in calls if _was_said(call, actions[call.name], line.text, offer)]
    # Code can compare values with the line. Whether a call without any is meant, the model says.
    wish = cache(lambda call: _wish(call, snapshot, asker, last))
    valued = [call for call in calls if call.arguments != "{}"]
    kept = [call for call in valued if call in named] or valued
    if valued:
        calls = [x for x in calls if x in kept or (x in named and wish(x).is_sure)]
    else:
        calls = named or [call for call in calls[:1] if wish(call).is_likely]
    if not calls:
        return Plan()
    meant = [_with_listed_values(call, actions[call.name]) for call in calls]
    is_exact = kept == valued and meant == calls and _add_up(calls, line.text)
    # The thing may belong to the call that takes none: "pay for the stew" orders no stew.
    is_mixed = bool(valued) and any(call not in valued for call in calls)
    is_sure = is_exact and not is_mixed and (talk_odds or 0) <= 1 - question.sure
    # A question may name the values of a call, and only ask about it.
    if is_sure and not is_harmless and (asks(line.text) or not valued):
        is_sure = wish(calls[-1]).is_sure
    return Plan(tuple(meant), is_sure, is_named=all(call in named for call in calls))


def agrees(
    snapshot: Snapshot, offer: Sequence[ToolCall], small: SmallModels | None, asker: Asker
) -> bool:
    """Whether the line says yes to what the NPC has just asked back."""
    assert snapshot.line is not None
    said = words(snapshot.line.text)
    parts = [parts_of(word, language_of(said)) for word in said]
    if any(each & {"no", "not"} for each in parts) or "?" in snapshot.line.text:
        return False
    if any("yes" in each for each in parts) and all(each & {"yes", "empty"} for each in parts):
        return True
    offered = amounts(" ".join(call.arguments for call in offer))
    return (
        amounts(snapshot.line.text) <= offered
        and next(iter(intents(snapshot.line.text, small))) is Intent.REQUEST
        and all(_wish(call, snapshot, asker, _last_words(snapshot)).is_sure for call in offer)
    )


def are_on_offer(calls: Sequence[ToolCall], snapshot: Snapshot) -> bool:
    """Whether any call could work. There is no point in asking back about others."""
    actions = {action.name: action for action in snapshot.actions}

    def is_listed(call: ToolCall) -> bool:
        values = json.loads(call.arguments)
        listed = (p for p in actions[call.name].parameters if p.choices and p.name in values)
        return all(same_as(values[p.name], p.choices) for p in listed)

    return any(map(is_listed, calls))


def needs_a_yes(calls: Sequence[ToolCall], snapshot: Snapshot) -> bool:
    names = {call.name for call in calls}
    return any(action.confirm for action in snapshot.actions if action.name in names)


def asking_back(calls: Sequence[ToolCall], words: Wording) -> str:
    return fill(words.asking_back, actions=", ".join(map(described, calls)))


def described(call: ToolCall) -> str:
    """Such as "sell 2 torch"."""
    try:
        values = list(json.loads(call.arguments).values())
    except (ValueError, AttributeError, RecursionError):
        values = []
    values.sort(key=lambda value: not isinstance(value, int))
    return speech(" ".join([call.name.replace("_", " "), *map(str, values)]))


def ordering(snapshot: Snapshot) -> Question:
    names = tuple(action.name for action in snapshot.actions)
    return Question(snapshot.config.words.chooser, examples.ORDERS, names, (TALK,))


def wishing(words: Wording) -> Question:
    shown = tuple((_wish_case(talk, what), answer) for talk, what, answer in examples.WISHES)
    return Question(words.chooser_check, shown, ("yes",), ("no",))


def about_effects(words: Wording) -> Question:
    shown = tuple((_EFFECT.format(action), answer) for action, answer in examples.EFFECTS)
    return Question(words.chooser_of_lookups, shown, ("yes",), ("no",))


def menu(snapshot: Snapshot) -> str:
    """All of the case that is known before the line is."""
    rows = ["You can:", *map(_listed, snapshot.actions), *filter(None, [snapshot.surroundings])]
    return "\n".join(map(speech, rows)) + "\n\n"


def _own_turns(snapshot: Snapshot) -> list[Line]:
    return [line for line in snapshot.turns if line.speaker == snapshot.speaker]


def _last_words(snapshot: Snapshot) -> str:
    """What "it" and "ok, deal" refer to."""
    own = _own_turns(snapshot)[-1:]
    return "".join(line.text[-EXCHANGE_CHARS:] for line in own if line.role is Role.NPC)


def front(snapshot: Snapshot) -> tuple[Question, str]:
    """With as much of its next case as is known before the line is."""
    return ordering(snapshot), f"{menu(snapshot)}Guest:"


def _exchange(last: str, text: str) -> str:
    return f"You: {speech(last)}\n" * bool(last) + f"Guest: {speech(in_character(text))}"


def _listed(action: Action) -> str:
    def signature(each: Parameter) -> str:
        return each.name if each.is_required else f"{each.name}={json.dumps(each.default)}"

    parts = [f"{action.name}({', '.join(map(signature, action.parameters))}): {action.summary}"]
    parts += (f"{p.name}: {', '.join(p.choices)}" for p in action.parameters if p.choices)
    # The model would copy an example's values, which for free text code can see and refuse.
    if action.examples and all(map(_is_free, action.parameters)):
        parts.append(f"Asked for as: {', '.join(map(literal, action.examples))}")
    return " ".join(parts)


def _grammar(actions: Sequence[Action], *, most: int, may_talk: bool) -> str:
    """A thing may be any text. Held to what is on offer, the model would pick the nearest."""
    calls = []
    for action in actions:
        rest = ""
        for at, each in reversed(list(enumerate(action.parameters))):
            value = ('", " ' if at else "") + f"{_VALUES.get(each.type, _ANY_VALUE)} {rest}"
            rest = value if each.is_required else f"({value})?"
        calls.append(f'{literal(f"{action.name}(")} {rest} ")"')
    more = f'("; " call){{0,{most - 1}}}'
    talk = f'"{TALK}" | ' * may_talk
    return f"root ::= {talk}call {more}\ncall ::= {' | '.join(calls)}"


def _parsed(text: str, actions: dict[str, Action], *, speaker: str) -> list[ToolCall]:
    """None at all, if any part of the text is not a call. Nothing in it is run."""
    calls = []
    try:
        for statement in ast.parse(text.strip(" `\n").partition("\n")[0]).body:
            match statement:
                case ast.Expr(ast.Call(ast.Name(name), given, named)) if name in actions:
                    names = (each.name for each in actions[name].parameters)
                    nodes = dict(zip(names, given, strict=False))
                    nodes |= {str(each.arg): each.value for each in named}
                    values = {key: ast.literal_eval(node) for key, node in nodes.items()}
                    values |= {k: speaker for k, v in values.items() if v in ("guest", "Guest")}
                    calls.append(ToolCall("", name, json.dumps(values, ensure_ascii=False)))
                case _:
                    return []
    except (SyntaxError, ValueError, TypeError, RecursionError):
        return []
    return calls


def _wish(call: ToolCall, snapshot: Snapshot, asker: Asker, last: str = "") -> Choice:
    assert snapshot.line is not None
    case = _wish_case(_exchange(last, snapshot.line.text), described(call))
    return asker.choose(wishing(snapshot.config.words), [case])[0]


def lookups(snapshot: Snapshot, asker: Asker) -> list[Action]:
    """A question may set off a tool that changes nothing. The model is asked once for each."""
    for action in snapshot.actions:
        if not action.only_looks:
            case = _EFFECT.format(speech(f"{action.name}: {action.summary}"))
            [choice] = asker.choose(about_effects(snapshot.config.words), [case])
            action.only_looks.append(choice.is_sure)
    return [action for action in snapshot.actions if action.only_looks[0]]


def _may_concern(text: str, action: Action) -> bool:
    takes_any_text = any(map(_is_free, action.parameters))
    return takes_any_text or _shares_a_word(text, action)


def _shares_a_word(text: str, action: Action) -> bool:
    offered = (choice for each in action.parameters for choice in each.choices)
    own = " ".join([action.name.replace("_", " "), action.summary, *action.examples, *offered])
    return not set(terms(own)).isdisjoint(terms(text))


def _gist(call: ToolCall, action: Action) -> tuple[object, ...]:
    """The same for calls that differ only in spelling, or in giving a default."""
    values = json.loads(call.arguments)
    texts = (str(values.get(each.name, each.default)) for each in action.parameters)
    return call.name, *(tuple(terms(text)) or text for text in texts)


def _add_up(calls: Sequence[ToolCall], text: str) -> bool:
    """Whether no thing is ordered twice, and no number of the line is used for two things."""
    rows = [(call.name, list(json.loads(call.arguments).values())) for call in calls]
    counted = [(name, row) for name, row in rows if any(map(_is_number, row))]
    things = [(name, *(terms(x) for x in row if isinstance(x, str))) for name, row in counted]
    used = Counter(f"{x:g}" for _, row in rows for x in row if _is_number(x) and x != 1)
    said = Counter(amount for word in text.split() for amount in amounts(word))
    return used <= said and all(things.count(each) == 1 for each in things)


def _is_number(value: object) -> bool:
    return type(value) in (int, float)


def _with_listed_values(call: ToolCall, action: Action) -> ToolCall:
    """Mutton stew may be the stew on offer, or another thing, so the player is then asked."""
    values = json.loads(call.arguments)
    for each in action.parameters:
        given = set(terms(str(values.get(each.name, ""))))
        within = [x for x in each.choices if terms(x) and given.issuperset(terms(x))]
        if len(within) == 1 and given != set(terms(within[0])):
            values[each.name] = within[0]
    return replace(call, arguments=json.dumps(values, ensure_ascii=False))


def _has_known_words(call: ToolCall, action: Action, known: str) -> bool:
    """Whether each free text is made of words of the exchange or of the room."""
    return all(_is_in(known, word) for text in _free_texts(call, action) for word in terms(text))


def _quotes_the_line(call: ToolCall, snapshot: Snapshot, *, whole: bool) -> bool:
    """Whether it has free text, all in the player's words. With `whole`, it is all of them."""
    assert snapshot.line is not None
    [action] = (each for each in snapshot.actions if each.name == call.name)
    free = _free_texts(call, action)
    if whole and terms(" ".join(free)) != terms(snapshot.line.text):
        return False
    return bool(free) and all(terms(text) and holds(snapshot.line.text, text) for text in free)


def _is_free(parameter: Parameter) -> bool:
    return parameter.type == "string" and not parameter.choices


def _free_texts(call: ToolCall, action: Action) -> list[str]:
    values = json.loads(call.arguments)
    free = (values.get(p.name) for p in action.parameters if _is_free(p))
    return [str(text) for text in free if text]


def _is_in(text: str, words: str) -> bool:
    said = terms(text)
    return any(get_close_matches(term, said, 1, ALIKE) for term in terms(words))


def _wish_case(talk: str, what: str) -> str:
    return f"{talk}\nIs the guest asking you to {what}?"


def _was_said(call: ToolCall, action: Action, text: str, last: str) -> bool:
    """Whether the line has each amount, and each thing that is chosen from a list. A thing may
    also be the only one that the NPC has just named. A call without values needs a word of
    its name, its description or its examples."""
    if not (values := json.loads(call.arguments)):
        return _shares_a_word(text, action)
    for each in action.parameters:
        value = values.get(each.name, each.default)
        if (
            _is_number(value)
            and value not in (1, each.default)
            and f"{value:g}" not in amounts(text)
        ):
            return False
        if value == "" and each.is_required:
            return False
        is_offered = [x for x in each.choices if _is_in(last, x)] == [value]
        is_listed = each.choices and value != each.default and terms(str(value))
        if is_listed and not (is_offered or _is_in(text, str(value))):
            return False
    return True
