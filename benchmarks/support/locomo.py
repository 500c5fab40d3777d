"""LoCoMo: long conversations between two people, with questions and the lines that answer them.

Maharana, Lee, Tulyakov, Bansal, Barbieri and Fang, ACL 2024; github.com/snap-research/locomo.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import Any

# Category 5 is questions that the conversation does not answer.
CATEGORIES = {1: "several lines", 2: "time", 3: "inference", 4: "one line"}

_LINE_ID = re.compile(r"D:?(\d+):(\d+)")


@dataclass(frozen=True)
class Turn:
    id: str
    speaker: str
    text: str
    at: datetime


@dataclass(frozen=True)
class Question:
    text: str
    answer: str
    category: int
    evidence: tuple[Turn, ...]


@dataclass(frozen=True)
class Dialogue:
    name: str
    speakers: tuple[str, str]
    turns: tuple[Turn, ...]
    questions: tuple[Question, ...]  # only those with evidence that names a line


def load(path: Path) -> list[Dialogue]:
    """From a folder of JSON files, one such file, or the combined `locomo10.json`."""
    files = sorted(path.glob("*.json")) if path.is_dir() else [path]
    if not files or not files[0].is_file():
        raise SystemExit(f"No LoCoMo JSON files at {path}.")
    dialogues = []
    for file in files:
        data = json.loads(file.read_text(encoding="utf-8"))
        for sample in data if isinstance(data, list) else [data]:
            dialogues.append(_dialogue(sample.get("sample_id", file.stem), sample))
    return dialogues


def _dialogue(name: str, sample: dict[str, Any]) -> Dialogue:
    talk = sample.get("conversation", sample)
    turns = {turn.id: turn for turn in _turns(talk)}
    questions = []
    for asked in sample["qa"]:
        named = _LINE_ID.findall(" ".join(asked["evidence"]))
        ids = dict.fromkeys(f"D{int(sitting)}:{int(line)}" for sitting, line in named)
        evidence = tuple(turns[line_id] for line_id in ids if line_id in turns)
        if evidence and asked["category"] in CATEGORIES:
            answer = str(asked["answer"])
            questions.append(Question(asked["question"], answer, asked["category"], evidence))
    speakers = (talk["speaker_a"], talk["speaker_b"])
    return Dialogue(name, speakers, tuple(turns.values()), tuple(questions))


def _turns(talk: dict[str, Any]) -> Iterator[Turn]:
    """Speech only: the captions of shared photos are left out."""
    for sitting in count(1):
        if f"session_{sitting}" not in talk:
            return
        written = talk[f"session_{sitting}_date_time"]
        at = datetime.strptime(written, "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
        for line in talk[f"session_{sitting}"]:
            yield Turn(line["dia_id"], line["speaker"], line["text"], at)
