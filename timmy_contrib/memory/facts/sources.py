"""Keeping the lines behind a fact that staff corrected from going on saying the old thing."""

from django.db.models import Q

from ...agent import summary_edits, support
from ...agent.lines import Line, Role, speech
from ...models import ArchivedLine, Checkpoint, Conversation, Fact, RecentConversation
from ...text.sentences import sentences
from ...text.text import ELLIPSIS
from .. import checkpoints

REPLY_WITHIN_LINES = 200
# A fact that was often repeated has many sources. Each one compared with a summary takes time.
COMPARED_SOURCES = 10


def set_aside(fact: Fact) -> None:
    """They leave recall, and what repeats them leaves the summary and recent conversations."""
    sources = list(fact.sources.order_by("-pk").plain())
    for line in sources:
        _mark(line, corrected=True)
    newest = sources[:COMPARED_SOURCES]
    for conversation in Conversation.objects.filter(pk__in={line.conversation for line in newest}):
        own = [line for line in newest if line.conversation == conversation.pk]
        _strike_from_summary(conversation, own)
    for line in newest:
        rows = RecentConversation.objects.filter(
            conversation=line.conversation, speaker=line.speaker, last_number__gte=line.number
        )
        said = sentences(line.text)
        for row in rows.filter(first_number__lte=line.number):
            if any(sentence in row.summary for sentence in said):
                row.delete()


def bring_back(fact: Fact) -> None:
    """Into recall, unless another corrected fact came from the same line."""
    retired = Q(status=Fact.Status.RETIRED, consolidation=None)
    others = Fact.objects.filter(retired | Q(staff_edited=True)).exclude(pk=fact.pk)
    for line in fact.sources.plain():
        if not others.filter(sources=line.id).exists():
            _mark(line, corrected=False)


def _mark(line: Line, *, corrected: bool) -> None:
    near = ArchivedLine.objects.filter(
        conversation=line.conversation,
        number__range=(line.number, line.number + REPLY_WITHIN_LINES),
    )
    # A reply that game code recorded does not say which line it answers.
    recorded = Q(number=line.number + 1, role=Role.NPC, answers=None)
    near.filter(Q(pk=line.id) | Q(answers=line.number) | recorded).update(corrected=corrected)


def _strike_from_summary(conversation: Conversation, lines: list[Line]) -> None:
    learned = summary_edits.learned_part(conversation.summary, conversation.staff_summary)
    gone = {each for each in summary_edits.sentences_of(learned) if _repeats(each, lines)}
    if gone:
        conversation.summary = summary_edits.without(conversation.summary, gone)
        checkpoints.commit(conversation, Checkpoint.Reason.EDIT)


def _repeats(sentence: str, lines: list[Line]) -> bool:
    label, _, quoted = sentence.partition(': "')
    if quoted := quoted.removesuffix('"').removesuffix(ELLIPSIS):
        return any(
            line.name in label and quoted in speech(line.text).replace('"', "'") for line in lines
        )
    return bool(support.sources(summary_edits.unlabelled(sentence), lines))
