"""Adding to a scene all that the NPC remembers. For a worker: it reads only Timmy's tables."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from django.db.models import QuerySet

from .. import search
from ..agent import questions, topics, working_memory
from ..agent.budget import MESSAGE_TOKENS, Budget, plan_budget
from ..agent.chat import ChatModel, SmallModels
from ..agent.echoes import Source, closest, content_words
from ..agent.facts import StoredFact
from ..agent.knowledge import Knowledge
from ..agent.lines import Line, Role, quote
from ..agent.prompt import BACKGROUND_PARTS, Prompt
from ..agent.recall.matching import Asked
from ..agent.recall.query import Query, read_intent
from ..agent.recall.render import Found
from ..agent.reply import finds_first, prompt_of, with_finding
from ..agent.snapshot import Origin, Snapshot
from ..agent.summary.sections import staff_first
from ..engine.threads import on_reactor
from ..memory import facts, found_lines, game_notes, gossip, lore, regard, sittings, visibility
from ..memory.context import ConversationContext
from ..models import ArchivedLine, Entry, Part, Speaker, reusable
from ..models.archive import LINE_COLUMNS, plain_lines
from ..models.entries import state_of
from ..search import finder_models, semantic
from ..search.knowledge import matching_facts
from ..text.asides import in_character
from . import dating
from .metering import client_for
from .scene import Scene, capture

FOLLOW_UP_LINES = 4
MOST_EVENTS = 6


def read(scene: Scene, *, window: int, wide: bool = False, is_question: bool = False) -> Snapshot:
    """`wide` gathers more than a prompt would show, for the finder to rank."""
    budget = plan_budget(scene.ctx.config, window=window)
    return _Reading(scene, budget, wide=wide, is_question=is_question).snapshot()


def small_models_for(scene: Scene, model: ChatModel) -> SmallModels | None:
    is_narrowed = finds_first(scene.snapshot, model) and scene.ctx.config.recall_cutoff
    return finder_models.current_models() if is_narrowed else None


def prompt_for(scene: Scene, *, model: ChatModel) -> Prompt:
    """What the scene would send, short of asking the chat model anything."""
    small = small_models_for(scene, model)
    snapshot = read(scene, window=model.window, wide=small is not None)
    return prompt_of(with_finding(snapshot, model, small, None), model)


def resting_prompt(ctx: ConversationContext) -> Prompt:
    """What the conversation takes up between lines. Raises `ModelError`."""
    return prompt_for(model=client_for(ctx), scene=on_reactor(capture, ctx))


def drawn_on(prompt: Prompt, snapshot: Snapshot) -> dict[str, Any]:
    """The arguments of `echoes.repeated` for a reply."""
    sources = _sources(snapshot, prompt.turns)
    speakers = {snapshot.speaker, *(source.speaker for source in sources)}
    background = (part.text for part in prompt.parts if part.name in BACKGROUND_PARTS)
    return {
        "sources": sources,
        "asked": snapshot.line and Source.of(snapshot.line),
        "names": {pk: name for pk, name in snapshot.names.items() if pk in speakers},
        "background": "\n".join(background),
    }


def evidence(snapshot: Snapshot) -> list[Source]:
    """The lines and entries that were found to answer the line, however the reply words them."""
    finding, told = snapshot.finding, _sources(snapshot, snapshot.turns)
    return [
        source
        for passage in (finding.verdict.binds and finding.passages) or ()
        if passage.origin not in (Origin.LORE, Origin.GAME_NOTE)
        for source in closest(content_words(passage.text), [x for x in told if not x.by_npc])
    ]


def _sources(snapshot: Snapshot, turns: Sequence[Line]) -> list[Source]:
    said = (line for line in (*turns, *snapshot.steps) if line.tool != found_lines.TOOL)
    return [*map(Source.of, said), *(s for each in snapshot.sources.values() for s in each)]


class _Reading:
    def __init__(self, scene: Scene, budget: Budget, *, wide: bool, is_question: bool) -> None:
        self.wide, self.is_question = wide, is_question
        self.scene, self.ctx, self.budget = scene, scene.ctx, budget
        self.line, self.speaker = scene.snapshot.line, scene.snapshot.speaker
        self.whispered = self.ctx.conversation.whispered
        self.conversations = visibility.conversations_for_prompt(self.ctx)
        self.sizes = {each.pk: each.last_number for each in self.conversations}
        self.spoken = next((x for x in self.conversations if x.kind == self.ctx.config.scope), None)
        self.names: dict[int, str] = dict(_names(self.ctx.memory.pk or 0))
        if self.ctx.speaker:
            self.names[self.speaker] = self.ctx.speaker.name
        self.sources: dict[str, list[Source]] = defaultdict(list)

    def snapshot(self) -> Snapshot:
        ctx, line = self.ctx, self.line
        turns, steps = self._turns_and_steps()
        query = self._query(line, turns) if line else None
        parts = self._questions(query) if query else []
        wordings = [intent.wording if (intent := read_intent(x)) else x.text for x in parts]
        asked = self._asked(query, wordings) if query else []
        remembered, knowledge, summary_at = self._entries(turns, asked)
        name = self.names.get(self.speaker, "")
        snapshot = replace(
            self.scene.snapshot,
            turns=self._with_found_lines("turns", turns),
            steps=self._with_found_lines("tool steps", steps),
            questions=wordings,
            found=self._recalled(parts) if self.budget.recall else (),
            regard=regard.for_prompt(ctx, self.speaker, name=name),
            sources=self.sources,
            names=self.names,
            **remembered,
            **self._hearsay(query, turns),
            **lore.for_prompt(
                ctx, self.scene.lore if self.budget.lore else (), asked, wide=self.wide
            ),
        )
        self.sources["new line"] += [Source.of(line)] if line else []
        self.sources["tool steps"] += (Source.of(s) for s in steps if s.tool != found_lines.TOOL)
        left_at = dating.left_at(ctx, self.conversations, turns)
        return dating.with_dates(ctx, snapshot, knowledge, summary_at=summary_at, left_at=left_at)

    def _turns_and_steps(self) -> tuple[list[Line], list[Line]]:
        conversation, config, line = self.ctx.conversation, self.ctx.config, self.line
        if conversation.pk is None:
            return [], []
        after = conversation.covered_through if config.strategy == "summarize" else 0
        steps: list[Line] = []
        if line is not None and line.id and conversation.last_number > line.number:
            later = conversation.lines.shown().filter(number__gt=max(after, line.number))
            steps = list(later.filter(answers=line.number).order_by("number").plain())
        # No prompt has room for more messages than this.
        most = self.budget.allowance // MESSAGE_TOKENS + 1
        if config.strategy == "sliding_window":
            most = config.recent_messages
        rows = _newest(conversation.pk, after, waiting_too=line is None)
        newest = plain_lines(rows[: most + len(steps)])
        return [self._named(turn) for turn in newest if turn not in steps][:most][::-1], steps

    def _entries(
        self, turns: Sequence[Line], asked: Sequence[Asked]
    ) -> tuple[dict[str, Any], Knowledge, Any]:
        """Fields of the snapshot, the facts, and when the last line of the summary was said."""
        ctx = self.ctx
        whose = (ctx.memory.pk or 0, self.speaker, not self.whispered, ctx.config.scope == "player")
        visible, has_many_facts = _visible(*whose), bool(_one_fact_too_many(*whose))
        rows = visible.exclude(part=Part.FACT) if has_many_facts else visible
        parts: dict[tuple[str, int | None], list[Entry]] = defaultdict(list)
        for entry in sorted(rows, key=lambda entry: (entry.position, entry.pk)):
            entry.about_name = self.names.get(entry.about_id)
            is_state = entry.part in (Part.NOTE, Part.SUMMARY)
            parts[entry.part, entry.conversation_id if is_state else None].append(entry)

        earlier = visibility.carried_over(ctx)
        summary = parts[Part.SUMMARY, ctx.conversation.pk or 0]
        summary += (x for x in earlier if x.part == Part.SUMMARY)  # the first to be cut
        spoken = parts[Part.SUMMARY, self.spoken.pk] if self.whispered and self.spoken else []
        noted = [x for x in earlier if x.part == Part.NOTE]
        noted += parts[Part.NOTE, ctx.conversation.pk or 0]
        notes = state_of(noted).notes
        shown = {note.id for note in working_memory.seen_by(notes, self.speaker)}
        self._draws_on("summary", summary)
        self._draws_on("spoken summary", spoken)
        self._draws_on("working memory", (entry for entry in noted if entry.pk in shown))
        if self.line and not self.line.id:  # A preview's line has yet to meet the rules.
            notes = working_memory.observe(notes, self.line)
        fields: dict[str, Any] = {
            "summary": staff_first(state_of(summary).sentences),
            "spoken_summary": staff_first(state_of(spoken).sentences),
            "notes": working_memory.of_kinds(notes, ctx.config.extra_kinds),
            "game_notes": game_notes.for_prompt(parts[Part.GAME_NOTE, None], ctx.config.words),
            "is_stranger": dating.is_first_visit(
                ctx, self.conversations, [note.said_at for note in parts[Part.GAME_NOTE, None]]
            ),
        }
        knowledge = Knowledge()
        if self.budget.facts:
            known, found = facts.foremost(parts[Part.FACT, None], self.speaker), list[StoredFact]()
            if has_many_facts:
                text = self.line.text if self.line else ""
                known, found = facts.among_many(visible.facts(), self.speaker, text)
            knowledge = Knowledge(
                facts=tuple(known), found=tuple(found), speaker=self.speaker, words=ctx.config.words
            )
            knowledge = self._with_facts_chosen(knowledge, asked)
            knowledge = self._with_last_time(knowledge, parts[Part.SITTING, None], turns)
        if self.wide and self.line:
            ids = [*shown, *(fact.id for fact in knowledge.searchable() if fact.speaker)]
            fields["noted_from"] = self._noted_from(ids)
        learned = (entry.said_at for entry in summary if not entry.staff_edited)
        return fields, knowledge, max(learned, default=None)

    def _noted_from(self, entries: Sequence[int]) -> dict[int, str]:
        """The last line of the speaker's that each was learned from, unless staff reworded it."""
        lines = ArchivedLine.objects.filter(
            entries__in=entries,
            entries__staff_edited=False,
            conversation__in=self.conversations,
            speaker=self.speaker,
            role=Role.PLAYER,
        )
        said = lines.shown().order_by("pk").values_list("entries", "text")
        return {entry: in_character(text) for entry, text in said}

    def _with_facts_chosen(self, knowledge: Knowledge, asked: Sequence[Asked]) -> Knowledge:
        if asked:
            knowledge = replace(knowledge, matches=matching_facts(asked[0], knowledge.searchable()))
        # The finder may show any of the speaker's own.
        own = [
            fact for fact in knowledge.searchable() if self.wide and fact.speaker == self.speaker
        ]
        for part, shown in (
            *knowledge.by_part().items(),
            ("relevant facts", [*knowledge.matches, *own]),
        ):
            self.sources[part] += (Source(f.text, entry=f.id, speaker=f.speaker) for f in shown)
        return knowledge

    def _with_last_time(
        self, knowledge: Knowledge, own: Sequence[Entry], turns: Sequence[Line]
    ) -> Knowledge:
        last = max(own, key=lambda entry: (entry.said_at, entry.pk), default=None)
        if last is None or not sittings.is_last_time(last, turns):
            return knowledge
        self._draws_on("facts", [last])
        return replace(knowledge, left_off=last.rendered, left_off_at=last.said_at)

    def _draws_on(self, part: str, entries: Iterable[Entry]) -> None:
        self.sources[part] += (entry.as_source() for entry in entries)

    def _query(self, line: Line, turns: Sequence[Line]) -> Query:
        config = self.ctx.config
        # `truncate` takes more turns than it has room to show.
        shown = turns[-config.recent_messages :] if config.strategy == "truncate" else turns
        return Query(
            text=line.text + "?" * (self.is_question and not questions.asks(line.text)),
            speaker=self.speaker,
            previous=turns[-FOLLOW_UP_LINES:],
            shown=() if self.wide else shown,  # The finder does not read the prompt.
            names=self.names.copy(),
            npc_name=self.ctx.npc_name,
            now=line.at,
            is_about_past=self.wide
            and topics.may_test_memory(line, self.ctx.npc_name, finder_models.current_models()),
        )

    def _questions(self, query: Query) -> list[Query]:
        query = search.without_nicknames(query, self.sizes)
        return [replace(query, text=part) for part in questions.apart(query.text)]

    def _asked(self, query: Query, wordings: Sequence[str]) -> list[Asked]:
        """A question such as "who runs it?" is sought with what it follows up, and also without,
        since it may only seem to follow."""
        is_follow_up = not wordings[1:] and len(wordings[0]) > len(query.text)
        texts = [*wordings[: int(is_follow_up)], query.text]
        return [Asked.of(text, npc_names=self.scene.npc_names) for text in texts]

    def _recalled(self, parts: Sequence[Query]) -> list[Found]:
        only = visibility.only_speaker(self.ctx, self.conversations)
        found = [
            replace(each, part=part)
            for part, query in enumerate(parts)
            for each in self._search(
                query, self.sizes, self.budget.recall, wide=self.wide, only_speaker=only
            )
        ]
        found.sort(key=lambda each: -each.score if parts[1:] else 0)
        found = [
            replace(
                x, line=self._named(x.line), corrects=old and self._named(old), said=x.line.text
            )
            for x in (*found, *self._recent_events(found, parts))
            if not ((old := x.corrects) and old.corrected) and not x.line.corrected
        ]
        lines = (line for each in found for line in (each.line, each.corrects) if line)
        self.sources["recalled lines"] += map(Source.of, lines)
        return found

    def _recent_events(self, found: Sequence[Found], parts: Sequence[Query]) -> list[Found]:
        """What the game recorded is seldom in a player's words: "sell" for "what have I bought"."""
        text = self.line.text if self.line and self.speaker else ""
        is_asked = self.speaker and any(each.is_about_past for each in parts)
        if not (is_asked or questions.tests_memory(text) or questions.may_be_claim(text)):
            return []
        rows = ArchivedLine.objects.filter(
            speaker=self.speaker,
            conversation__in=self.conversations,
            role__in=(Role.EVENT, Role.TOOL),
        )
        newest = rows.shown().exclude(tool=found_lines.TOOL).order_by("-pk")[:MOST_EVENTS].plain()
        known = {each.line.id for each in found}
        return [Found(line, -20 - at) for at, line in enumerate(newest) if line.id not in known]

    def _search(
        self, query: Query, sizes: Mapping[int, int], max_tokens: int, **options: Any
    ) -> list[Found]:
        options["cutoff"] = self.ctx.config.recall_cutoff
        similar = semantic.similar(query, list(sizes))
        return search.find(query, sizes, max_tokens=max_tokens, similar=similar, **options)

    def _hearsay(self, query: Query | None, turns: Sequence[Line]) -> dict[str, Any]:
        ctx, informants = self.ctx, self.scene.informants
        rows = gossip.about_speaker(ctx, informants)
        news = [row for row in rows if gossip.is_news(row, turns, self.speaker)]
        parts = {"hearsay": news, "relevant_hearsay": []}
        if query and self.line:
            older = (row for row in rows if row not in news)
            parts["relevant_hearsay"] += (x for x in older if gossip.is_brought_up(x, self.line))
            heard = [
                (each.score, inquiry, each.line)
                for inquiry in gossip.inquiries(ctx, informants, query)
                for each in self._search(
                    search.without_nicknames(inquiry.query, inquiry.sizes),
                    inquiry.sizes,
                    self.budget.hearsay,
                )
            ]
            best = (each[1:] for each in sorted(heard, key=lambda each: -each[0]))
            parts["relevant_hearsay"] += gossip.about_others(ctx, informants, self.line)
            parts["relevant_hearsay"] += gossip.told(ctx, best)
        for _, source, name, _ in (row for rows in parts.values() for row in rows):
            if source:
                self.sources["hearsay"].append(source)
                self.names.setdefault(source.speaker or 0, name)
        return {name: "\n".join(row.text for row in rows) for name, rows in parts.items()}

    def _with_found_lines(self, part: str, lines: Sequence[Line]) -> Sequence[Line]:
        """Each result of `search_memory` gets the text of the lines that it refers to."""
        if not (results := list(filter(found_lines.is_reference, lines))):
            return lines
        found = found_lines.read(results, self.ctx, self.conversations)
        said = [line for each in found.values() for line in each]
        self.sources[part] += map(Source.of, said)
        dates, _ = dating.labels(self.ctx, {line.at for line in said}, ())

        def filled(result: Line) -> Line:
            rows = (f"{dates[line.at]} {quote(self._named(line))}" for line in found[result.id])
            return replace(result, text="\n".join(rows) or found_lines.NOTHING)

        return [filled(line) if line.id in found else line for line in lines]

    def _named(self, line: Line) -> Line:
        """The model has to see that a renamed player's old lines are their own."""
        name = self.names.get(line.speaker or 0, line.name)
        return replace(line, name=name) if line.role is Role.PLAYER and name != line.name else line


@reusable
def _names(memory_id: int) -> QuerySet:
    return Speaker.objects.filter(memory=memory_id).values_list("pk", "name")


@reusable
def _newest(conversation_id: int, after: int, *, waiting_too: bool) -> QuerySet:
    rows = ArchivedLine.objects.filter(conversation=conversation_id, number__gt=after).shown()
    rows = rows if waiting_too else rows.filter(awaiting_reply=False)
    return rows.order_by("-number").values_list(*LINE_COLUMNS)


@reusable
def _visible(memory_id: int, speaker_id: int, aloud: bool, per_player: bool) -> QuerySet:
    rows = Entry.objects.filter(memory=memory_id)
    return rows.visible_to(speaker_id, aloud=aloud, per_player=per_player)


@reusable
def _one_fact_too_many(*whose: Any) -> QuerySet:
    """Asked first, since loading facts only to count them takes far longer."""
    return _visible(*whose).facts().values_list("pk")[facts.LOADED_FACTS : facts.LOADED_FACTS + 1]
