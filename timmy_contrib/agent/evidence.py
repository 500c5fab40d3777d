"""All that a snapshot holds that could answer a line, as passages of one kind."""

import math
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import groupby, pairwise

from ..text import cues
from ..text.asides import in_character
from ..text.references import holds
from ..text.sentences import only_asks, sentences
from ..text.terms import NO_SUBJECT, is_small_talk, terms
from . import lore, questions, working_memory
from .denials import without_denied
from .knowledge import is_standing
from .lines import FAILED, Line, Role, quote
from .notes import FILES, PROMISES
from .reader.reading import as_claim
from .recall.bursts import runs_on
from .recall.render import Found
from .snapshot import Origin, Passage, Snapshot, Topic
from .sorter import LIKELY, Intent, intents

MOST_LINES = 32
RECENT_TURNS = 6
FRAGMENT_TERMS = 2
MOST_OF_EACH = 12  # of every other origin
# Chances before any model has read a passage. A line brings its own, from the search.
MATCHED_PRIOR, HELD_PRIOR = 0.3, 0.02
LORE_SHARPNESS = 5  # log odds for each point of a search's score


def passages_of(snapshot: Snapshot) -> list[Passage]:
    """Without what is outdated, what only asks, and what the model made up."""
    speaker = snapshot.speaker
    return [
        *_lines(snapshot),
        *_entries(snapshot),
        *_lore(snapshot),
        *_rows(snapshot.relevant_hearsay, Origin.HEARSAY, HELD_PRIOR, None),
        *_rows(snapshot.hearsay, Origin.HEARSAY, HELD_PRIOR, speaker),
        *_rows(snapshot.game_notes, Origin.GAME_NOTE, MATCHED_PRIOR, speaker, is_current=True),
        *_rows(snapshot.game_state, Origin.GAME_NOTE, HELD_PRIOR, speaker),
    ]


def background_of(snapshot: Snapshot) -> list[Passage]:
    """What the reply's prompt holds anyway, and is no memory: the NPC may keep it to itself."""
    assert snapshot.line is not None
    sought = set(terms(snapshot.line.text)) - NO_SUBJECT
    bearing = [row for row in _background(snapshot) if sought.intersection(terms(row))]
    about = sentences(f"{snapshot.config.persona}\n{snapshot.company}")
    bearing += (row for row in about if holds(row, snapshot.line.name) and row not in bearing)
    return [Passage(Origin.GAME_NOTE, row, HELD_PRIOR) for row in bearing[:MOST_OF_EACH]]


def _background(snapshot: Snapshot) -> list[str]:
    texts = (snapshot.config.persona, snapshot.place, snapshot.company, snapshot.people)
    return [row for text in (*texts, snapshot.regard, snapshot.last_met) for row in sentences(text)]


def sources_of(snapshot: Snapshot) -> list[Line]:
    """What may bear out a statement about the player."""
    line = snapshot.line
    assert line is not None
    told = [line] if snapshot.topic in (Topic.NEWS, Topic.OTHER) else []
    turns, shown = without_denied(snapshot.turns), {each.id for each in snapshot.turns}
    older = (each.line for each in snapshot.found if each.line.id not in shown)
    said = (*told, *snapshot.steps, *reversed(turns), *older)
    lines = [x for x in said if _is_evidence(Found(x, 0, said=x.text), about_npc=False)]
    entries, summary = list(_entries(snapshot)), summary_of(snapshot)
    # A note or a summary of what a player said is still only their word.
    noted = [each for each in entries if each.speaker or each.text in summary]
    for each in noted:
        name = snapshot.names.get(each.speaker or 0, snapshot.npc_name)
        lines.append(Line(0, Role.PLAYER, name, each.text, line.at))
    passages = (*(each for each in entries if each not in noted), *_lore(snapshot))
    notes = (snapshot.game_notes, snapshot.game_state, snapshot.hearsay, snapshot.relevant_hearsay)
    rows = [*"\n".join(notes).splitlines(), *(each.text for each in passages)]
    rows += _background(snapshot)
    # These speak to the NPC.
    rows = [re.sub(r"(?i)\byou\b", lambda _: snapshot.npc_name, row) for row in rows]
    return [*lines, *(Line(0, Role.EVENT, snapshot.npc_name, row, line.at) for row in rows)]


def narrowed(snapshot: Snapshot, kept: Collection[Passage]) -> Snapshot:
    """With only these of all that the line brought up. What every line gets stays."""
    shown = [each for passage in kept for each in passage.shows]
    knowledge = snapshot.knowledge
    hearsay = (row for row in snapshot.relevant_hearsay.splitlines() if row in shown)
    return replace(
        snapshot,
        found=[each for each in dict.fromkeys(shown) if isinstance(each, Found)],
        lore=[lore.shortened(hit) for hit in snapshot.lore if hit in shown or hit.by_keyword],
        relevant_hearsay="\n".join(hearsay),
        knowledge=knowledge
        and replace(knowledge, matches=tuple(f for f in knowledge.searchable() if f in shown)),
    )


def own_words(passages: Iterable[Passage] | None, snapshot: Snapshot) -> tuple[Passage, ...]:
    """Those that the speaker said."""
    said = (x for x in passages or () if x.origin in (Origin.LINE, Origin.ENTRY))
    return tuple(each for each in said if each.speaker == snapshot.speaker)


def holding(wanted: set[str], held: Mapping[Passage, set[str]]) -> tuple[Passage, ...]:
    """As few passages as hold all of these terms that any does."""
    chosen: list[Passage] = []
    while wanted & held[best := max(held, key=lambda each: len(wanted & held[each]))]:
        chosen.append(best)
        wanted = wanted - held[best]
    return tuple(chosen)


def _rows(
    text: str, origin: Origin, prior: float, speaker: int | None, *, is_current: bool = False
) -> Iterator[Passage]:
    for row in filter(str.strip, text.splitlines()[:MOST_OF_EACH]):
        yield Passage(origin, row, prior, speaker=speaker, shows=(row,), is_current=is_current)


def _lines(snapshot: Snapshot) -> Iterator[Passage]:
    about_npc = snapshot.line is not None and questions.asks_about_npc(snapshot.line.text)
    found_ids = {each.line.id for each in snapshot.found}
    own_turns = [line for line in snapshot.turns if line.speaker == snapshot.speaker]
    unfound = (line for line in own_turns[-RECENT_TURNS:] if line.id not in found_ids)
    recent = [Found(x, 0, said=snapshot.undated.get(x.id, x.text)) for x in unfound]
    usable = [
        each for each in (*snapshot.found, *recent) if _is_evidence(each, about_npc=about_npc)
    ]
    earlier = {b: a for a, b in pairwise(snapshot.found) if runs_on(a.line, b.line)}
    by_place = {(x.line.conversation, x.line.speaker, x.line.number): x for x in usable}
    for _, own in groupby(sorted(usable, key=lambda each: each.part), lambda each: each.part):
        for found in sorted(own, key=lambda each: -each.chance)[:MOST_LINES]:
            line, text = found.line, in_character(found.said)
            # Of short messages in a row, one may mean nothing without the last.
            leans_on = earlier.get(found) if len(terms(text)) <= FRAGMENT_TERMS else None
            follows = None
            if line.role is Role.PLAYER and cues.THIRD_PERSON.match(text):
                # The NPC's reply may stand between the two.
                places = ((line.conversation, line.speaker, line.number - n) for n in (1, 2))
                follows = next(filter(None, map(by_place.get, places)), None)
                leans_on = follows or leans_on
            before = leans_on.line if leans_on else found.corrects
            yield Passage(
                Origin.EVENT if line.role in (Role.EVENT, Role.TOOL) else Origin.LINE,
                text,
                found.chance,
                lead=_lead(line),
                before=before.text if before else "" if found in earlier else found.after,
                follows=in_character(follows.said) if follows else "",
                at=line.at,
                speaker=None if line.role is Role.NPC else line.speaker,
                shows=() if found in recent else (leans_on, found) if leans_on else (found,),
                part=found.part,
            )


def _lead(line: Line) -> str:
    if line.role is Role.TOOL:
        return quote(replace(line, text=""))[1:-1]
    return "" if line.role is Role.EVENT else f"{line.name} said:"


def _is_evidence(found: Found, *, about_npc: bool) -> bool:
    line = found.line
    if line.outdated_by or (line.prompt_tokens is not None and not about_npc):
        return False
    if line.role is Role.TOOL:
        return not line.text.startswith(FAILED)
    said = in_character(found.said)
    is_claim = line.role is Role.PLAYER and questions.asks_to_recall(said)
    is_asking = is_claim or (line.role is not Role.EVENT and only_asks(said))
    # "Did my training in Dover" only looks like a question.
    is_asking = is_asking and (
        line.role is Role.NPC or intents(said, None)[Intent.TELLING] < LIKELY
    )
    return not (is_asking or (is_small_talk(said) and not found.after) or not said.strip())


def _entries(snapshot: Snapshot) -> Iterator[Passage]:
    if knowledge := snapshot.knowledge:
        own = [fact for fact in knowledge.searchable() if fact.speaker == snapshot.speaker]
        for fact in dict.fromkeys([*knowledge.matches[:MOST_OF_EACH], *own[:MOST_OF_EACH]]):
            yield Passage(
                Origin.ENTRY,
                fact.text,
                MATCHED_PRIOR if fact in knowledge.matches else HELD_PRIOR,
                lead=f"{fact.name} said:" * bool(fact.name),
                noted_from=snapshot.noted_from.get(fact.id, ""),
                at=fact.confirmed_at,
                speaker=fact.speaker,
                shows=(fact,),
            )
    taught = (fact.text for fact in (knowledge.facts if knowledge else ()) if is_standing(fact))
    sought = set(terms(snapshot.line.text if snapshot.line else "")) - NO_SUBJECT
    held = (*taught, *summary_of(snapshot))
    for text in [text for text in held if sought.intersection(terms(text))][:MOST_OF_EACH]:
        yield Passage(Origin.ENTRY, text, HELD_PRIOR)
    notes = (n for n in snapshot.notes if n.speaker in (None, snapshot.speaker))
    for note in working_memory.by_importance(tuple(notes))[:MOST_OF_EACH]:
        if note.kind not in (PROMISES, FILES):
            text, said = as_claim(note), snapshot.noted_from.get(note.id, "")
            yield Passage(Origin.ENTRY, text, HELD_PRIOR, noted_from=said, speaker=note.speaker)


def summary_of(snapshot: Snapshot) -> list[str]:
    return [*sentences(snapshot.summary), *sentences(snapshot.spoken_summary)]


def _lore(snapshot: Snapshot) -> Iterator[Passage]:
    best = max((hit.score for hit in snapshot.lore), default=0)
    for hit in snapshot.lore:
        prior = MATCHED_PRIOR * math.exp(LORE_SHARPNESS * (hit.score - best))
        entry = lore.shortened(hit).entry
        lead = lore.heading(entry)
        yield Passage(Origin.LORE, entry.text, max(prior, 1e-4), lead=lead, shows=(hit,))
