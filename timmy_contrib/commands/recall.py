from collections.abc import Callable
from typing import Any

from ..agent.chat import ModelError
from ..agent.facts import Audience
from ..agent.lines import Role
from ..agent.prompt import Prompt
from ..agent.regard import Regard
from ..agent.snapshot import Passage
from ..engine import staff
from ..engine.objects import may
from ..engine.threads import on_reactor, start_job
from ..game import answering, dating, limits
from ..game.handler import scene_for
from ..game.scene import Scene
from ..game.snapshot import resting_prompt
from ..memory import erasure, facts, gossip, regard, visibility
from ..memory.context import ConversationContext
from ..models import Entry, Memory
from ..models.batches import batches
from .base import Refusal, TimmyCommand
from .display import Page

# Laying out thousands in one go would hold up the game.
FACTS_AT_ONCE = 100


class CmdRecall(TimmyCommand):
    """
    see what a character has in mind

    Usage:
      recall [<npc>]
      recall/ask [<npc> =] <question>
      recall/forget [<npc>]

    Shows their working memory (goals, files, decisions, errors, requests and
    promises), with yours first and others' under their names. Then how full
    their attention is, how they feel about you, the lasting facts that they
    hold about you, and what others have told them of you. No other player
    sees what comes from your whispers.

    |w/ask|n looks up what they were told, and shows the line that the answer
    rests on. Only you see it, and they do not hear the question.

    |w/forget|n erases everything that you have told them, and their replies. It
    asks first, and cannot be undone. How they feel about you stays, and so do
    the game's own records, such as a debt. A game may leave erasing to staff.

    The name can be left out when only one such character is here.
    """

    key = "recall"
    switch_names = ("ask", "forget")
    usage = "/ask [<npc> =] <question>"

    def run(self) -> None:
        if "ask" in self.switches:
            self.ask(*self.npc_and_text())
            return
        contexts = self.contexts(self.find_npc(self.args))
        if "forget" in self.switches:
            self.forget(contexts[0])
        else:
            # Counting tokens may mean asking the model's server.
            start_job(_measure_and_show, self.caller, contexts)

    def ask(self, npc: Any, question: str) -> None:
        spoken = self.contexts(npc)[0]
        if refusal := limits.refusal(spoken, self.caller, question):
            raise Refusal(refusal)
        limits.count_line(self.caller)
        scene = scene_for(npc, self.caller, question, whisper=True)
        may_see = visibility.passages_for_player(self.caller, spoken)
        start_job(_answer_and_show, self.caller, scene, may_see)

    def forget(self, ctx: ConversationContext) -> None:
        speaker, name = ctx.speaker, ctx.npc.get_display_name(self.caller)
        if not may(self.caller, ctx.npc, "forget"):
            raise Refusal(f"Only staff can erase what {name} remembers of you. Ask them to.")
        if speaker is None or not erasure.holds_anything_of(speaker):
            raise Refusal(f"{name} has nothing of yours to forget.")

        self.confirm_erasure(
            f"Erase all that you told {name}, and the replies, for good? (yes/no)",
            lambda: f"{name} has forgotten it all: {erasure.forget(speaker)} lines.",
        )


def _answer_and_show(reader: Any, scene: Scene, may_see: Callable[[Passage], bool]) -> None:
    ctx, found, failure = scene.ctx, None, None
    try:
        found = answering.answer(scene, may_see=may_see)
    except ModelError as error:
        failure = error

    def show() -> None:
        page = Page(reader)
        name = page.name_of(ctx.npc)
        is_fresh = Memory.objects.filter(pk=ctx.memory.pk or 0, erasures=scene.erasures).exists()
        if failure:
            staff.report(ctx.npc, f"No answer: {failure.unquoted}")
        if failure or (found and not is_fresh and ctx.memory.pk):
            page.text(f"{name} cannot think of it just now. Try again shortly.")
        elif found is None:
            page.text(f"{name} was never told that.")
        else:
            when = f" ({dating.date_label(ctx, found['said_at'])})" if found["said_at"] else ""
            page.text(f"{name} recalls: {found['text']}")
            page.text(f'From: "{found["source"]}"{when}', indent="  ")
        reader.msg(str(page))

    on_reactor(show)


def _measure_and_show(reader: Any, contexts: list[ConversationContext]) -> None:
    spoken = contexts[0]
    page = on_reactor(_open_page, reader, contexts, [_measure(ctx) for ctx in contexts])
    known = facts.about(spoken.speaker_id, aloud=False)
    for done, batch in enumerate(batches(known, FACTS_AT_ONCE)):
        on_reactor(_add_facts, page, spoken, batch, headed=not done)
    on_reactor(_add_hearsay_and_show, page, spoken)


def _measure(ctx: ConversationContext) -> Prompt | None:
    try:
        return resting_prompt(ctx)
    except ModelError:
        return None


def _open_page(
    reader: Any, contexts: list[ConversationContext], prompts: list[Prompt | None]
) -> Page:
    page, spoken = Page(reader), contexts[0]
    name = page.name_of(spoken.npc)
    for ctx, prompt in zip(contexts, prompts, strict=True):
        whose = ", from your whispers" if ctx.conversation.whispered else ""
        page.heading(f"{name}'s working memory{whose}")
        if visibility.sees_state(reader, ctx):
            page.notes(ctx)
            if prompt:
                page.gauge(prompt)
        else:
            page.text("This is not open to you.", indent="  ")
        if unread := _unread(ctx):
            page.text(f"{name} has yet to take in {unread} of your lines.", indent="  ")
    if spoken.config.regard:
        _show_regard(page, spoken)
    return page


def _unread(ctx: ConversationContext) -> int:
    conversation = ctx.conversation
    if not (conversation.unread and ctx.speaker_id):
        return 0
    own = conversation.lines.filter(speaker=ctx.speaker_id, role=Role.PLAYER, redacted=False)
    return int(own.filter(number__gt=conversation.noted_through).count())


def _add_facts(
    page: Page, spoken: ConversationContext, known: list[Entry], *, headed: bool
) -> None:
    if headed:
        page.heading(f"What {page.name_of(spoken.npc)} knows about you")
    for fact in known:
        said = "whispered" if fact.audience == Audience.WHISPER else "said"
        when = dating.date_label(spoken, fact.said_at)
        page.text(f"{fact.rendered} ({said} {when})", indent="  ")


def _add_hearsay_and_show(page: Page, spoken: ConversationContext) -> None:
    if heard := gossip.about_speaker(spoken, gossip.sources_of(spoken), name_of=page.name_of):
        page.heading(f"What {page.name_of(spoken.npc)} has heard of you")
    for row in heard:
        page.text(row.text, indent="  ")
    page.reader.msg(str(page))


def _show_regard(page: Page, ctx: ConversationContext) -> None:
    name = page.name_of(ctx.npc)
    aloud, private = (regard.toward(ctx.speaker_id, whispered=each) for each in (False, True))
    for shown, usual, where in ((aloud, Regard(), ""), (private, aloud, ", in your whispers")):
        if shown != usual:
            page.heading(f"How {name} feels about you{where}")
            page.regard(shown, who="You", whom=name)
