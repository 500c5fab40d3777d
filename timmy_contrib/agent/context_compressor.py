"""The rolling summary: when to compress, which lines, and one compression.

The model writes a few sentences on what is new. Each is checked against the lines that it cites,
and code merges those that hold with the previous summary and with working memory. So a small model
has little to write, and cannot wear old facts away by rewriting them.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from ..text.terms import terms
from ..text.text import Counter, clip
from .answers import is_error_text
from .asking import Asker
from .budget import Budget, request_tokens
from .chat import ChatModel, ContentRefused, Message, ModelError
from .check import Claim, drawn_on, invented, own_terms, supported
from .config import NpcConfig
from .lines import Line, Role, speech
from .notes import Notes
from .summary.merge import LABEL_TERMS, Told, carried_over, merge
from .summary.sections import FILES, PROGRESS, SummaryEntry, parse, write
from .summary.transcript import TranscriptRow, transcript
from .wording import DEFAULT_WORDING, Wording, fill

_TOKENS_FOR_A_SENTENCE = 60  # of the summary's budget, which also holds notes and older entries
_ANSWER_TOKENS = 80
_EARLIER_TOKENS = 50  # shown more of the previous summary, a small model only copies it
_RETRY_TOKENS = 60  # room kept for saying what was wrong
_MOST_SOURCES = 4  # of one sentence; a small model cannot check more
_CITATION = re.compile(r" ?\[(\d{1,4}(?:(?:, ?|\] ?\[)\d{1,4})*)\]")
_LATE_CITATION = re.compile(rf"([.!?。])((?:{_CITATION.pattern}))\.?")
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
    all_rows = transcript(lines)
    is_noted = any(lines[0].number <= note.last_line <= lines[-1].number for note in notes)
    if not (all_rows or is_noted) and model.count(write(summary)) <= budget.summary:
        return Compression(summary, lines[-1].number, "unchanged")

    old = carried_over(summary, max_tokens=budget.summary, count=model.count)
    earlier = _lead_in(old, min(_EARLIER_TOKENS, budget.summary), model.count)
    request = partial(_request, wording, max(3, budget.summary // _TOKENS_FOR_A_SENTENCE), earlier)
    rows = _piece(request, all_rows, budget, model.count)
    asked, rows = bool(rows), rows or all_rows
    left = {row.line.number for row in all_rows[len(rows) :]}
    covered = [line for line in lines if not left or line.number < min(left)]
    if asked:
        told, verdict, problems = _summarise(request, rows, earlier, Asker(model, budget), wording)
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
    numbered = (f"[{at}] {row.text}" for at, row in enumerate(rows, 1))
    turns.append(ask(lines="\n".join(numbered), complaint=complaint))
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
    request: Request, rows: Sequence[TranscriptRow], earlier: str, asker: Asker, wording: Wording
) -> tuple[Told, str, list[str]]:
    lines = [row.line for row in rows]
    told, problems = _ask(request(rows), lines, earlier, asker, wording)
    if told:
        return told, "repaired" if problems else "accepted", problems

    def tokens_with(reasons: str) -> int:
        return request_tokens(request(rows, reasons), asker.model.count)

    reasons = speech("; ".join(problem[:80] for problem in problems[:2]))
    reasons = clip(reasons, max_tokens=asker.budget.allowance, count=tokens_with)
    told, again = _ask(request(rows, reasons), lines, earlier, asker, wording)
    return told, "extracted" if not told else "repaired" if again else "retried", problems + again


def _ask(
    messages: Sequence[Message], lines: Sequence[Line], earlier: str, asker: Asker, wording: Wording
) -> tuple[Told, list[str]]:
    """The sentences that hold, and what is wrong with the others."""
    max_tokens = min(asker.budget.reserve, max(_ANSWER_TOKENS, asker.budget.summary * 2 // 5))
    try:
        answer = asker.model.complete(messages, max_tokens=max_tokens)
    except ContentRefused:  # Waiting would not help, so the summary is made from the lines.
        return {}, ["a content filter refused it"]
    if is_error_text(answer.text) and not any(answer.text.strip() in each.text for each in lines):
        raise ModelError.quoting("The summariser answered with an error", answer.text[:200])
    written = parse(_LATE_CITATION.sub(r"\2\1", answer.text), section=PROGRESS)
    entries = [entry for entry in written if entry.section != FILES]  # Working memory lists those.
    problems = []
    if answer.cut_short and entries and not entries[-1].text.endswith(_SENTENCE_ENDS):
        problems.append(f"it broke off: {entries.pop().text}")
    claims = {}
    for entry in entries:
        claim = _claim(entry.text, lines)
        if fault := _fault(claim, earlier):
            problems += [] if claim.text in earlier else [fault]
        else:
            claims[replace(entry, text=claim.text)] = claim
    told: dict[SummaryEntry, Sequence[Line]] = {}
    verdicts = supported(list(claims.values()), asker=asker, words=wording)
    for (entry, claim), holds in zip(claims.items(), verdicts, strict=True):
        if holds:
            told[entry] = claim.lines
        else:
            problems.append(f"the lines do not say: {claim.text}")
    return told, problems if told or problems else ["it was empty"]


def _claim(sentence: str, lines: Sequence[Line]) -> Claim:
    """With the lines that it cites, and any other whose words it takes."""
    numbers = set(map(int, re.findall(r"\d+", " ".join(_CITATION.findall(sentence)))))
    text = speech(_CITATION.sub("", sentence))
    cited = [line for at, line in enumerate(lines, 1) if at in numbers]
    return Claim(text, drawn_on(text, cited, lines))


def _fault(claim: Claim, earlier: str) -> str:
    """What code alone can find wrong with it."""
    text, lines = claim.text, claim.lines
    if ": " in text:  # It could pass for a label that code wrote.
        return f"it is not a plain sentence: {text}"
    if made_up := invented(text, lines):
        return f"not in the lines: {min(made_up)}, in {text}"
    if not 0 < len(lines) <= _MOST_SOURCES or not terms(text):
        return f"the lines do not say: {text}"
    # Erasing the lines behind the earlier summary would not reach this sentence.
    if own_terms(text, lines) & (set(terms(earlier)) - LABEL_TERMS):
        return f"it draws on the earlier summary: {text}"
    return ""
