"""Turning a list of chat messages into the records that an export would have."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from django.utils import timezone

from ..agent import working_memory
from ..agent.lines import Line, Role
from . import records
from .chat_logs import UNNAMED_PLAYER, MessageReader
from .contents import Contents

# Working memory is about the task at hand, and a model would be slow to read a whole log.
NOTED_LINES = 100


def arrange(reader: MessageReader, *, kind: str, npc_names: Sequence[str]) -> Contents:
    """Raises `ValueError`."""
    # Its notes are plain, as in an export without entries.
    header = records.Header(version=2, persona="\n\n".join(reader.opening))
    contents = Contents(header)
    others = _other_characters(reader, npc_names, contents.remarks)
    players = [said.name for said in reader.said if said.role is Role.PLAYER] or [UNNAMED_PLAYER]
    speakers = {name: number for number, name in enumerate(dict.fromkeys(players + others), 1)}
    for name, number in speakers.items():
        contents.add(records.Speaker(id=number, name=name))
    conversations = _by_owner(reader, speakers, set(others), kind)
    for number, (owner, lines) in enumerate(conversations.items(), 1):
        contents.add(_conversation(number, kind, owner, lines))
        for line in lines:
            fields = {name: value for name, value in vars(line).items() if name != "id"}
            contents.add(records.Line(**{**fields, "conversation": number}))
    undated = sum(said.at is None for said in reader.said)
    counts = {
        "Messages with no text, left out": reader.empty,
        "Comments and notices, left out": reader.hidden,
        "Messages with no date, given the nearest one or now": undated,
    }
    contents.remarks += [f"{what}: {count}." for what, count in counts.items() if count]
    return contents


def _other_characters(
    reader: MessageReader, npc_names: Sequence[str], remarks: list[str]
) -> list[str]:
    """In a group chat the model speaks for several characters, and only one is this NPC."""
    names = list(dict.fromkeys(said.name for said in reader.said if said.role is Role.NPC))

    def called(*wanted: str) -> list[str]:
        keys = set(map(_name_key, wanted))
        return [name for name in names if _name_key(name) in keys]

    own = called("", *npc_names)
    if names and not own:
        own = called(reader.character) or called(names[0])
        if not called(reader.character) and len(own) < len(names):
            raise ValueError(
                f"several characters speak in it: {', '.join(names[:30])}. "
                "Say which of them is this NPC with --npc-name."
            )
        remarks.append(f"The lines of {own[0]} were taken for the NPC's.")
    others = [name for name in names if name not in own]
    if others:
        remarks.append(f"Other characters keep their own lines: {', '.join(others[:30])}.")
    return others


def _name_key(name: str) -> str:
    return name.casefold().replace("_", " ")  # OpenAI allows no space in a name.


def _by_owner(
    reader: MessageReader, speakers: dict[str, int], others: set[str], kind: str
) -> dict[int | None, list[Line]]:
    """Whatever follows a player's line is part of their exchange."""
    at = next((said.at for said in reader.said if said.at), timezone.now())
    player = 1
    conversations: dict[int | None, list[Line]] = defaultdict(list)
    for said in reader.said:
        at, role, speaker, name, tool = said.at or at, said.role, player, "", ""
        if role is Role.PLAYER:
            player = speaker = speakers[said.name]
            name = said.name
        elif role is Role.NPC and said.name in others:
            role, speaker, name = Role.PLAYER, speakers[said.name], said.name
        elif role is Role.TOOL:
            tool = said.name or "a tool"
        lines = conversations[None if kind == "shared" else player]
        number = len(lines) + 1
        lines.append(Line(number, role, name, said.text, at, speaker, 0, 0, tool, said.arguments))
    return conversations


def _conversation(number: int, kind: str, owner: int | None, lines: list[Line]) -> Any:
    notes: Any = ()
    for line in lines[-NOTED_LINES:]:
        notes = working_memory.observe(notes, line)
    return records.Conversation.model_validate(
        {
            "id": number,
            "kind": kind,
            "speaker": owner,
            "last_number": len(lines),
            "last_at": lines[-1].at,
            "notes": [
                {name: getattr(n, name) for name in records.Note.model_fields} for n in notes
            ],
            "noted_through": max(0, len(lines) - NOTED_LINES),
        }
    )
