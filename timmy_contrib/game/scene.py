"""Reading from the database all that one prompt is built from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from django.db.models import QuerySet

from .. import search
from ..agent import working_memory
from ..agent.budget import MESSAGE_TOKENS, Budget, plan_budget
from ..agent.chat import ChatModel
from ..agent.knowledge import Knowledge
from ..agent.lines import Line, Role, quote
from ..agent.prompt import Prompt, build_prompt
from ..agent.recall.matching import Asked
from ..agent.recall.query import Query
from ..agent.recall.render import Found
from ..agent.snapshot import Snapshot
from ..engine import staff
from ..engine.threads import on_reactor
from ..memory import facts, found_lines, game_notes, gossip, lore, regard, visibility
from ..memory.context import ConversationContext
from ..memory.lore.index import LoreVersion
from ..models import ArchivedLine, Conversation, Speaker, prepared
from ..models.archive import plain_lines
from ..search import semantic
from ..search.knowledge import matching_facts
from . import dating, sight, tool_calls

FOLLOW_UP_LINES = 4


@dataclass(frozen=True)
class _Searches:
    """What the game's thread leaves for the worker to search."""

    budget: Budget
    knowledge: Knowledge
    lore: Sequence[LoreVersion]
    asked: Asked | None = None
    query: Query | None = None
    conversations: Sequence[int] = ()
    inquiries: Sequence[gossip.Inquiry] = ()


def snapshot_for(
    find_context: Callable[[], ConversationContext], line: Line | None, *, window: int
) -> tuple[ConversationContext, Snapshot]:
    """For a worker thread. Without a line, it is the snapshot for measuring and reading ahead."""
    ctx, snapshot, searches = on_reactor(lambda: _read(find_context(), line, window))
    budget, knowledge, cutoff = searches.budget, searches.knowledge, ctx.config.recall_cutoff
    if searches.asked:
        matches = matching_facts(searches.asked, knowledge.searchable())
        knowledge = replace(knowledge, matches=matches)
    if searches.query and budget.recall:
        found = _recall(searches.query, searches.conversations, budget.recall, cutoff=cutoff)
        snapshot = replace(snapshot, found=_as_shown(found, ctx))
    heard = [
        (each.score, inquiry, each.line)
        for inquiry in searches.inquiries
        for each in _recall(inquiry.query, [inquiry.conversation], budget.hearsay, cutoff=cutoff)
    ]
    told = gossip.told(ctx, (each[1:] for each in sorted(heard, key=lambda each: -each[0])))
    snapshot = replace(
        snapshot,
        relevant_hearsay="\n".join(filter(None, [snapshot.relevant_hearsay, *told])),
        **lore.for_prompt(ctx, searches.lore, searches.asked),
    )
    return ctx, dating.with_dates(ctx, snapshot, knowledge)


def unsent_prompt(ctx: ConversationContext, line: Line | None, *, model: ChatModel) -> Prompt:
    """What `line` would send, or without one, what the conversation takes up now."""
    window = model.window
    _, snapshot = snapshot_for(lambda: ctx, line, window=window)
    budget = plan_budget(ctx.config, window=window)
    return build_prompt(snapshot, budget=budget, count=model.count, hints=model.hints)


def _read(
    ctx: ConversationContext, line: Line | None, window: int
) -> tuple[ConversationContext, Snapshot, _Searches]:
    conversation, budget = ctx.conversation, plan_budget(ctx.config, window=window)
    turns, steps = _turns_and_steps(ctx, line, budget)
    speaker = ctx.speaker_id or (turns[-1].speaker or 0 if turns and not line else 0)
    player = ctx.speaker or Speaker.objects.filter(pk=speaker).first()
    spoken, sources = visibility.spoken_conversation(ctx), gossip.sources_of(ctx)
    snapshot = Snapshot(
        npc_name=ctx.npc_name,
        config=ctx.config,
        speaker=speaker,
        line=line,
        turns=_with_found_lines(turns, ctx, spoken),
        steps=_with_found_lines(steps, ctx, spoken),
        summary=conversation.prompt_summary,
        spoken_summary=spoken.prompt_summary if spoken else "",
        notes=working_memory.load(conversation.notes),
        game_state=_game_state(ctx) if line else "",
        examples=str((ctx.npc and ctx.npc.db.example_dialogue) or ""),
        regard=regard.for_prompt(ctx, player),
        game_notes=game_notes.for_prompt(ctx, player),
        hearsay="\n".join(gossip.about_speaker(ctx, sources)),
        relevant_hearsay="\n".join(gossip.about_others(ctx, sources, line)) if line else "",
        tools=[tool.schema for tool in tool_calls.enabled(ctx).values()],
        **sight.seen(ctx),
        **dating.present(ctx),
    )
    books = lore.editions(ctx.memory, ctx.npc) if budget.lore else []
    searches = _Searches(budget, _knowledge(ctx, line, speaker, budget), books)
    if line:
        query, conversations = _search_for(ctx, snapshot, line)
        aliases = ctx.npc.aliases.all() if ctx.npc else []
        searches = replace(
            searches,
            asked=Asked.of(line.text, npc_names=[ctx.npc_name, *aliases]),
            query=query,
            conversations=conversations,
            inquiries=gossip.inquiries(ctx, sources, query),
        )
    return ctx, snapshot, searches


def _knowledge(
    ctx: ConversationContext, line: Line | None, speaker: int, budget: Budget
) -> Knowledge:
    if not (ctx.memory.pk and budget.facts):
        return Knowledge()
    knowledge = facts.gather(
        ctx.memory.pk,
        speaker_id=speaker or None,
        text=line.text if line else "",
        whispered=ctx.conversation.whispered,
        per_player=ctx.config.scope == "player",
    )
    return replace(knowledge, words=ctx.config.words)


def _search_for(
    ctx: ConversationContext, snapshot: Snapshot, line: Line
) -> tuple[Query, list[int]]:
    """What to look for, and in which conversations."""
    config = ctx.config
    # `truncate` takes more turns than it has room to show.
    shown = (
        snapshot.turns[-config.recent_messages :]
        if config.strategy == "truncate"
        else snapshot.turns
    )
    query = Query(
        text=line.text,
        speaker=ctx.speaker_id,
        previous=snapshot.turns[-FOLLOW_UP_LINES:],
        shown=shown,
        names=dict(_names(ctx.memory.pk or 0)),
        npc_name=ctx.npc_name,
        now=line.at,
    )
    return query, visibility.conversations_for_prompt(ctx)


def _recall(
    query: Query, conversations: Sequence[int], max_tokens: int, *, cutoff: float
) -> list[Found]:
    query = search.without_nicknames(query, conversations, on_reactor=on_reactor)
    similar = semantic.similar(query, conversations, on_reactor=on_reactor)
    return search.find(
        query,
        conversations,
        max_tokens=max_tokens,
        cutoff=cutoff,
        similar=similar,
        on_reactor=on_reactor,
    )


def _as_shown(found: list[Found], ctx: ConversationContext) -> list[Found]:
    return [
        replace(
            each,
            line=_under_current_name(each.line, ctx),
            corrects=each.corrects and _under_current_name(each.corrects, ctx),
        )
        for each in found
        if not any(line and line.corrected for line in (each.line, each.corrects))
    ]


def _with_found_lines(
    lines: Sequence[Line], ctx: ConversationContext, spoken: Conversation | None
) -> Sequence[Line]:
    """Each result of `search_memory` gets the text of the lines that it refers to."""
    if not (results := list(filter(found_lines.is_reference, lines))):
        return lines
    own = ctx.conversation.pk
    found = found_lines.read(
        results, spoken=spoken.pk if spoken else own, whispers=own if spoken else None
    )

    def filled(result: Line) -> Line:
        rows = (f"{dating.date_label(ctx, line.at)} {quote(line)}" for line in found[result.id])
        return replace(result, text="\n".join(rows) or found_lines.NOTHING)

    return [filled(line) if line.id in found else line for line in lines]


def _under_current_name(line: Line, ctx: ConversationContext) -> Line:
    """The model has to see that a renamed player's old lines are their own."""
    if ctx.speaker and line.role is Role.PLAYER and line.speaker == ctx.speaker.pk:
        return replace(line, name=ctx.speaker.name)
    return line


def _turns_and_steps(
    ctx: ConversationContext, line: Line | None, budget: Budget
) -> tuple[Sequence[Line], Sequence[Line]]:
    conversation, config = ctx.conversation, ctx.config
    if conversation.pk is None:
        return (), ()
    after = conversation.covered_through if config.strategy == "summarize" else 0
    steps: list[Line] = []
    if line is not None and line.id and conversation.last_number > line.number:
        steps = list(plain_lines(_steps(conversation.pk, max(after, line.number), line.number)))
    # No prompt has room for more messages than this.
    most = budget.allowance // MESSAGE_TOKENS + 1
    if config.strategy == "sliding_window":
        most = config.recent_messages
    rows = _newest(conversation.pk, after, most=most + len(steps), waiting_too=line is None)
    turns = [turn for turn in plain_lines(rows) if turn not in steps]
    return turns[:most][::-1], steps


@prepared.select
def _steps(conversation_id: int, after: int, answers: int) -> QuerySet:
    later = ArchivedLine.objects.after(conversation_id, after)
    return later.filter(answers=answers).order_by("number")


@prepared.select
def _newest(conversation_id: int, after: int, *, most: int, waiting_too: bool) -> QuerySet:
    rows = ArchivedLine.objects.after(conversation_id, after).order_by("-number")
    return (rows if waiting_too else rows.filter(awaiting_reply=False))[:most]


@prepared.select
def _names(memory_id: int) -> QuerySet:
    return Speaker.objects.filter(memory_id=memory_id).values_list("pk", "name")


def _game_state(ctx: ConversationContext) -> str:
    character, whisper = ctx.character, ctx.conversation.whispered
    return str(staff.call_hook(ctx.npc, "get_game_state", character, whisper=whisper) or "")
