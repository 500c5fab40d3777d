"""A second look at a reply to a question about a player.

Among many lines, a small model invents the detail that is missing, and now and then denies one
that is there. Shown only the nearest two, it can tell whether they hold the answer.
"""

from collections.abc import Iterator

from ..language import cues
from ..language.clauses import tokens
from ..language.grammar import parts_in
from ..language.sentences import only_asks
from ..language.terms import terms
from .budget import Budget
from .chat import ChatModel, ModelError
from .lines import Line, speech
from .prompt import Prompt
from .reader.asking import Task, ask
from .reader.examples import Examples
from .recall.render import excerpt
from .snapshot import Snapshot, Verdict

CERTAIN = 0.95  # to overrule the reply, whose prompt showed far more
ROWS = 2
ROW_BYTES = 200
GENERAL = "general"
_NO_EVIDENCE = ("examples", "new line")

EXAMPLES: Examples = tuple(
    (f"Notes:\n{rows}\nQuestion from {question}", answer)
    for rows, question, answer in (
        ("Odo: my goat is called Pip", "Odo: how old is my goat?", Verdict.UNTOLD),
        ("Kit: nuts give me a rash", "Kit: what cant i eat?", Verdict.TOLD),
        ("Odo: i bought a tent", "Odo: what do i need to light a fire?", GENERAL),
        ("Kit: my uncle Bram lives in Dunby", "Kit: where does my aunt live?", Verdict.UNTOLD),
        ("Odo: I won the race yesterday!", "Kit: When did Odo win a race?", Verdict.TOLD),
        ("Kit: we sailed to Spain once", "Kit: what is the capital of Spain?", GENERAL),
        (
            "Odo: the cart cost me 9 silver\nOdo: got a new mule too",
            "Odo: what did i pay for the mule?",
            Verdict.UNTOLD,
        ),
        ("Kit: been shoeing horses for years", "Kit: whats my trade?", Verdict.TOLD),
        ("Odo: my boots leak", "Odo: where should i go next?", GENERAL),
    )
)


def overruled(
    reply: str, snapshot: Snapshot, prompt: Prompt, *, model: ChatModel, budget: Budget
) -> Verdict | None:
    """What the model is certain of, if the reply says otherwise."""
    line = snapshot.line
    # Elsewhere the question would be billed, or push the conversation out of the server's cache.
    if not (line and prompt.asks_of_a_player and model.hints and model.keeps_several_prompts):
        return None
    task = Task(snapshot.config.words.answer_check, EXAMPLES, answer_tokens=8)
    notes = "\n".join(_nearest_rows(reply, line, prompt)) or "(none)"
    question = f"Notes:\n{notes}\nQuestion from {speech(f'{line.name}: {line.text}')}"
    try:
        [response] = ask(task, [question], model=model, budget=budget)
    except ModelError:
        return None  # an unchecked reply is better than none
    contrary = Verdict.TOLD if "not" in parts_in(tokens(reply)) else Verdict.UNTOLD
    return contrary if response.odds and response.chance_of([contrary]) >= CERTAIN else None


def _nearest_rows(reply: str, line: Line, prompt: Prompt) -> list[str]:
    """Those of the prompt that share the most with the question and the reply."""
    sought = frozenset(terms(f"{line.text} {reply}")) - set(terms(line.name))
    rows = list(dict.fromkeys(_rows(prompt, dated=bool(cues.ASKING_WHEN.search(line.text)))))
    shared = {row: len(sought.intersection(terms(row))) for row in rows}
    # Of equals the later wins, as the prompt puts the likeliest nearest to the question.
    nearest = sorted(filter(shared.__getitem__, rows), key=shared.__getitem__)[-ROWS:]
    return [_shortened(row, sought) for row in nearest]


def _rows(prompt: Prompt, *, dated: bool) -> Iterator[str]:
    for part in prompt.parts:
        date = ""
        for row in part.text.splitlines() if part.name not in _NO_EVIDENCE else ():
            if row.startswith("[") and row.endswith("]"):
                date = f"{row} " if dated else ""
            elif not (row.endswith(":") or only_asks(row.rpartition(": ")[2])):
                yield date + row.removeprefix("user: ")


def _shortened(row: str, sought: frozenset[str]) -> str:
    if len(row.encode()) <= ROW_BYTES:
        return row
    speaker, colon, _ = row[: ROW_BYTES // 2].partition(": ")
    label = speaker + colon if colon else ""
    return label + excerpt(row.removeprefix(label), sought, max_bytes=ROW_BYTES)
