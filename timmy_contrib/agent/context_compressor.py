"""The rolling summary: when to compress, which lines, and one compression.

The model writes a few sentences on what is new. Code checks each against the lines, and merges
those that hold with the previous summary and with working memory. So a small model has little to
write, and cannot wear old facts away by rewriting them.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from ..text.text import Counter, clip
from .answers import is_error_text
from .budget import Budget, request_tokens
from .chat import ChatModel, ContentRefused, Message, ModelError
from .config import NpcConfig
from .lines import Line, Role, speech
from .notes import Notes
from .summary.merge import Told, carried_over, merge
from .summary.sections import FILES, PROGRESS, SummaryEntry, parse, write
from .summary.transcript import TranscriptRow, transcript
from .support import invented, sources
from .wording import DEFAULT_WORDING, Wording, fill

_TOKENS_FOR_A_SENTENCE = 60  # of the summary's budget, which also holds notes and older entries
_ANSWER_TOKENS = 80
_EARLIER_TOKENS = 50  # shown more of the previous summary, a small model only copies it
_RETRY_TOKENS = 60  # room kept for saying what was wrong
_SENTENCE_ENDS = (".", "!", "?", "。", "\uff01", "\uff1f", '."')


Request = Callable[..., list[Message]]  # from rows, and perhaps a complaint


@dataclass(frozen=True)
class Compression:
    sentences: Sequence[SummaryEntry]
    through: int  # number of the last line covered
    verdict: str  # accepted, retried, repaired, extracted or unchanged
    problems: tuple[str, ...] = ()  # each a cause, and after a colon the sentence that it is about

    @property
    def summary(self) -> str:
        return write(self.sentences)


def find_cut(lines: Sequence[Line], *, recent_messages: int) -> int:
    """How many of the uncovered lines a compression takes. A question stays with its answer."""
    cut = max(0, len(lines) - recent_messages)
    if 1 < cut < len(lines) and (lines[cut - 1].role, lines[cut].role) == (Role.PLAYER, Role.NPC):
        return cut - 1
    return cut


def should_compress(*, pressure: float, older_messages: int, config: NpcConfig) -> bool:
    if config.strategy != "summarize" or older_messages <= 0:
        return False
    too_many = config.summary_threshold is not None and older_messages >= config.summary_threshold
    return too_many or pressure >= config.compress_at


def compress(
    summary: Sequence[SummaryEntry],
    lines: Sequence[Line],
    notes: Notes,
    *,
    model: ChatModel,
    budget: Budget,
    wording: Wording = DEFAULT_WORDING,
) -> Compression:
    """Cover as many of the oldest lines as fit one request. `notes` have observed them all."""
    if not lines:
        raise ValueError("There are no lines to compress.")
    all_rows = transcript(lines, notes)
    if not all_rows and model.count(write(summary)) <= budget.summary:
        return Compression(summary, lines[-1].number, "unchanged")

    old = carried_over(summary, max_tokens=budget.summary, count=model.count)
    earlier = _lead_in(old, min(_EARLIER_TOKENS, budget.summary), model.count)
    request = partial(_request, wording, max(3, budget.summary // _TOKENS_FOR_A_SENTENCE), earlier)
    rows = _piece(request, all_rows, budget, model.count)
    asked, rows = bool(rows), rows or all_rows
    left = {row.line.number for row in all_rows[len(rows) :]}
    covered = [line for line in lines if not left or line.number < min(left)]
    if asked:
        told, verdict, problems = _summarise(request, rows, covered, old, model, budget)
    else:
        told, verdict = {}, "extracted"
        problems = ["the window is too small to ask for a summary"] if rows else []
    through, said = covered[-1].number, [row.line for row in rows]
    merged = merge(old, told, said, notes, max_tokens=budget.summary, count=model.count)
    return Compression(merged, through, verdict, tuple(dict.fromkeys(problems)))


def causes(problems: Sequence[str]) -> list[str]:
    """Without the refused sentences, which may repeat what a player later has erased."""
    return list(dict.fromkeys(problem.partition(": ")[0] for problem in problems))


def _lead_in(old: Sequence[SummaryEntry], max_tokens: int, count: Counter) -> str:
    """The end of the previous summary, so that the model knows what the lines refer back to."""
    texts = [speech(entry.text) for entry in old]
    while len(texts) > 1 and count(" ".join(texts)) > max_tokens:
        del texts[0]
    return clip(" ".join(texts), max_tokens=max_tokens, count=count)


def _request(
    wording: Wording, sentences: int, earlier: str, rows: Sequence[TranscriptRow], reasons: str = ""
) -> list[Message]:
    ask = partial(fill, wording.summariser_request)
    example = ask(lines=wording.summariser_example_lines, complaint="")
    turns = [example, wording.summariser_example_answer]
    if earlier:
        # In a turn of its own: beside the new lines, a small model copies it and stops there.
        turns.append(fill(wording.summariser_earlier, summary=earlier))
        turns.append(wording.summariser_earlier_answer)
    complaint = fill(wording.summariser_complaint, reasons=reasons) if reasons else ""
    turns.append(ask(lines="\n".join(f"> {row.text}" for row in rows), complaint=complaint))
    return [
        {"role": "system", "content": fill(wording.summariser, sentences=sentences)},
        *({"role": ("user", "assistant")[at % 2], "content": t} for at, t in enumerate(turns)),
    ]


def _piece(
    request: Request, rows: list[TranscriptRow], budget: Budget, count: Counter
) -> list[TranscriptRow]:
    """The oldest rows that fit a request, or the start of the first; none if nothing does."""
    limit = budget.allowance - _RETRY_TOKENS

    def overflows(piece: Sequence[TranscriptRow]) -> bool:
        return request_tokens(request(piece), count) > limit

    if not overflows(rows):
        return rows
    fits, too_many = 0, len(rows)
    while too_many - fits > 1:
        middle = (fits + too_many) // 2
        fits, too_many = (fits, middle) if overflows(rows[:middle]) else (middle, too_many)
    if fits or not rows:
        return rows[:fits]

    def tokens_with(text: str) -> int:
        return request_tokens(request([replace(rows[0], text=text)]), count)

    start = clip(rows[0].text, max_tokens=limit, count=tokens_with)
    return [replace(rows[0], text=start)] if start else []


def _summarise(
    request: Request,
    rows: Sequence[TranscriptRow],
    lines: Sequence[Line],
    old: Sequence[SummaryEntry],
    model: ChatModel,
    budget: Budget,
) -> tuple[Told, str, list[str]]:
    told, problems, makes_up = _ask(request(rows), lines, old, model, budget)
    # Dropping a loose sentence is as good as a second call, unless the model makes things up.
    if told and not makes_up:
        return told, "repaired" if problems else "accepted", problems

    def tokens_with(reasons: str) -> int:
        return request_tokens(request(rows, reasons), model.count)

    reasons = speech("; ".join(problem[:80] for problem in problems[:2]))
    reasons = clip(reasons, max_tokens=budget.allowance, count=tokens_with)
    second, again, _ = _ask(request(rows, reasons), lines, old, model, budget)
    if second and not again:
        return second, "retried", problems
    told = second or told
    return told, "repaired" if told else "extracted", problems + again


def _ask(
    messages: Sequence[Message],
    lines: Sequence[Line],
    old: Sequence[SummaryEntry],
    model: ChatModel,
    budget: Budget,
) -> tuple[Told, list[str], bool]:
    """The sentences that hold, what is wrong with the others, and whether any is made up."""
    max_tokens = min(budget.reserve, max(_ANSWER_TOKENS, budget.summary * 2 // 5))
    try:
        answer = model.complete(messages, max_tokens=max_tokens)
    except ContentRefused:  # Waiting would not help, so the summary is made from the lines.
        return {}, ["a content filter refused it"], False
    if is_error_text(answer.text) and not any(answer.text.strip() in each.text for each in lines):
        raise ModelError.quoting("The summariser answered with an error", answer.text[:200])
    repeated = " ".join(entry.text for entry in old)
    # Working memory lists the files.
    entries = [e for e in parse(answer.text, section=PROGRESS) if e.section != FILES]
    problems = []
    if answer.cut_short and entries and not entries[-1].text.endswith(_SENTENCE_ENDS):
        problems.append(f"it broke off: {entries.pop().text}")
    told: dict[SummaryEntry, Sequence[Line]] = {}
    makes_up = False
    for entry in entries:
        text = speech(entry.text)
        is_plain = ": " not in text  # or it could pass for a label that code wrote
        if is_plain and (found := sources(text, lines)):
            told[replace(entry, text=text)] = found
        elif text in repeated:
            continue
        elif not is_plain:
            problems.append(f"it is not a plain sentence: {text}")
        elif made_up := invented(text, lines):
            problems.insert(0, f"not in the lines: {min(made_up)}, in {text}")
            makes_up = True
        else:
            problems.append(f"the lines do not say: {text}")
    return told, problems if told or problems else ["it was empty"], makes_up
