"""A scripted model for the reader's and the finder's questions."""

import re

from timmy_contrib.agent.wording import DEFAULT_WORDING as WORDS

_PAIR = re.compile(r"(?s)(.*)\nIs it (?:still )?true that (.*)\?")
_ASIDE = ("reader", "finder", "checker_of_voice")
_LABELS = {"fact": "biography", "goal": "quest", "decision": "choice", "over": "done"}
_LABELS |= {"place": "landmark"}


def is_reading(messages):
    starts = tuple(text for name, text in vars(WORDS).items() if name.startswith(_ASIDE))
    return (messages[0].get("content") or "").startswith(starts)


def _text_of(row):
    """Without its speaker, or the mark of an event."""
    return re.sub(r'^\[EVENT\] |^[^:]*: "(.*)"$|^[^:]*: ', r"\1", row, count=1)


class ScriptedReader:
    """`says` maps a line's text to its notes, such as "goal: find it", or to a bare kind.

    Any other line is chat. `ends` holds pairs of words from a note and words from the line that
    ends it. A claim is found true unless it holds one of `false`.
    `lines`, `pairs` and `claims` hold what was asked, each once.
    """

    def __init__(self, says=(), ends=(), false=()):
        self.says, self.ends, self.false = dict(says), list(ends), list(false)
        self.finds = "Hmm."  # which settles nothing, so the reply gets all the evidence
        self.lines, self.pairs, self.claims = [], [], []

    def __call__(self, request):
        messages = request["messages"] if isinstance(request, dict) else request.messages
        if messages[-1]["content"] == ".":  # The examples are only being read ahead.
            return "."
        questions = {WORDS.reader_of_claims: self._check, WORDS.reader_of_changes: self._compare}
        if messages[0]["content"].startswith((WORDS.finder, WORDS.finder_of_claims)):
            return self.finds
        if messages[0]["content"] in (WORDS.checker_of_voice, WORDS.finder_check):
            return "no" if any(x in messages[-1]["content"] for x in self.false) else "yes"
        answer = questions.get(messages[0]["content"], self._read)
        _, *batch = re.split(r"(?m)^(#\d+\n)", asked := messages[-1]["content"])
        if not batch:
            return answer(asked)
        numbered = zip(batch[::2], batch[1::2], strict=True)
        return "\n".join(number + answer(question.strip()) for number, question in numbered)

    def notes_on(self, name, text):
        return self.says.get(text, "chat")

    def is_ended(self, entry, text):
        return any(old in entry and new in text for old, new in self.ends)

    def _read(self, case):
        _record(self.lines, case)
        last = case.removesuffix("\nKind of line?").splitlines()[-1]
        notes = self.notes_on(last.partition(" says: ")[0], _text_of(last))
        return re.sub(r"(?m)^\w+", lambda kind: _LABELS.get(kind[0], kind[0]), notes)

    def _check(self, case):
        _record(self.claims, claim := _PAIR.fullmatch(case)[2])
        return "no" if any(words in claim for words in self.false) else "yes"

    def _compare(self, case):
        said, entry = _PAIR.fullmatch(case).groups()
        _record(self.pairs, (entry, text := _text_of(said)))
        return "no" if self.is_ended(entry, text) else "yes"


def _record(asked, case):
    if case not in asked:
        asked.append(case)
