"""A summary as entries under headings: reading one, writing one, and fitting one to a budget."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from ...text.sentences import sentences
from ...text.text import Counter
from ..lines import speech

GOAL = "Goal"
PROGRESS = "Progress"
DECISIONS = "Decisions"
FILES = "Files"
NEXT_STEPS = "Next steps"
CONTEXT = "Critical context"
SECTIONS = (GOAL, PROGRESS, DECISIONS, FILES, NEXT_STEPS, CONTEXT)

_NAMES = "|".join(SECTIONS)
_HEADING = re.compile(rf"[#*_ ]*(?:key )?({_NAMES})s?[*_ ]*(?::[*_ ]*|$)", re.IGNORECASE)
_BULLET = re.compile(r"^(?:[-*•]|\d{1,2}[.)]) +")
_QUOTATION = re.compile(r'[^"]{1,100}: "[^"]*"')
_EMPTY = re.compile(
    r"\W*(?:none|n/?a|nothing|unknown|not (?:specified|mentioned|applicable)"
    r"|no \w+(?: \w+)? (?:were |was )?(?:mentioned|made|yet))?(?: yet| mentioned)?\W*",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class SummaryEntry:
    """A sentence of a summary. Two that read the same, under one heading, are the same."""

    section: str  # empty for one that staff wrote under no heading
    text: str
    lines: tuple[int, ...] = field(default=(), compare=False)  # numbers of the source lines
    lead: str = field(default="", compare=False)  # what parts it from the one before, if unheaded
    by_staff: bool = field(default=False, compare=False)
    id: int = field(default=0, compare=False)

    @property
    def is_quotation(self) -> bool:
        return bool(_QUOTATION.fullmatch(self.text))


def quotation(section: str, label: str, text: str, lines: tuple[int, ...]) -> SummaryEntry:
    """Someone's own words, which cannot close the quotation and go on as the summary's."""
    label, text = (speech(part).replace('"', "'") for part in (label[:100], text))
    return SummaryEntry(section, f'{label}: "{text}"', lines)


def parse(summary: str, *, section: str = CONTEXT) -> list[SummaryEntry]:
    """Any text can be read; what stands under no heading goes into `section`."""
    entries = []
    for row in map(str.strip, summary.splitlines()):
        bare = _BULLET.sub("", row)
        if bare != row and _QUOTATION.fullmatch(bare):
            entries.append(SummaryEntry(section, bare))
            continue
        whole = _QUOTATION.fullmatch(bare)
        for text in [bare] if whole else sentences(bare):
            if heading := _HEADING.match(text):
                section, text = heading[1].capitalize(), text[heading.end() :]
            parts = text.split(", ") if section == FILES else [text]
            entries += [SummaryEntry(section, part) for part in parts if not _EMPTY.fullmatch(part)]
    return entries


def write(entries: Iterable[SummaryEntry]) -> str:
    sections: dict[str, list[str]] = {section: [] for section in SECTIONS}
    unheaded = ""
    for entry in dict.fromkeys(entries):
        if entry.section:
            sections[entry.section].append(entry.text)
        else:
            unheaded += entry.lead + entry.text
    rows = []
    for section, texts in sections.items():
        if len(texts) == 1 or (texts and section == FILES):
            rows.append(f"{section}: {', '.join(texts)}")
        elif texts:
            rows += [f"{section}:", *(f"- {text}" for text in texts)]
    return "\n\n".join(filter(None, (unheaded.strip(), "\n".join(rows))))


def staff_first(entries: Sequence[SummaryEntry]) -> str:
    """For a prompt, which cuts a long summary at its end."""
    parts = (write(each for each in entries if each.by_staff is wanted) for wanted in (True, False))
    return "\n\n".join(filter(None, parts))


def fit(
    wanted: Iterable[SummaryEntry],
    *,
    order: Sequence[SummaryEntry],
    max_tokens: int,
    count: Counter,
) -> list[SummaryEntry]:
    """Each of `wanted` that still fits when its turn comes, arranged as in `order`."""
    chosen: set[SummaryEntry] = set()
    for entry in dict.fromkeys(wanted):
        if count(write(e for e in order if e in chosen or e == entry)) <= max_tokens:
            chosen.add(entry)
    return [entry for entry in dict.fromkeys(order) if entry in chosen]
