"""Reading and checking a whole file, before anything is written."""

from collections.abc import Iterator, Sequence
from itertools import chain
from os import PathLike
from typing import Any

from django.utils import timezone

from . import file_kinds, records
from .chat_logs import DateReader, MessageReader, messages_in
from .contents import Contents
from .file_kinds import FileKind
from .marks import SHUT
from .message_log import arrange
from .textfiles import FileProblem, blaming, json_values, read_bytes

MAX_MEGABYTES = 100
# A parsed value takes memory however short its text, so the limit bounds their number too.
VALUES_PER_MEGABYTE = 100_000
Values = Iterator[tuple[int, Any]]

_WANTED = (FileKind.EXPORT, FileKind.CHAT)


def read_file(
    path: str | PathLike[str],
    *,
    kind: str = "shared",
    npc_names: Sequence[str] = (),
    date_order: str | None = None,
    max_megabytes: int = MAX_MEGABYTES,
) -> Contents:
    """An export, or a chat log for conversations of this `kind`.

    `npc_names` tell the NPC from other characters in a log. Raises `FileProblem`.
    """
    name, dates = str(path), DateReader(date_order)
    advice = "If the machine has memory to spare, raise it with --max-megabytes."
    warnings: list[str] = []
    text = file_kinds.json_text(
        read_bytes(path, max_bytes=max_megabytes * 10**6, if_larger=advice),
        name=name,
        wanted=_WANTED,
        warn=warnings.append,
    )
    if sum(map(text.count, "{[,")) > (most := max_megabytes * VALUES_PER_MEGABYTE):
        raise FileProblem(f"{name} has more than the limit of {most:,} JSON values. {advice}")
    values = json_values(text, name=name)
    line, value = first = next(values)
    found = file_kinds.of_json(value)
    file_kinds.require(found or FileKind.CHAT, name=name, wanted=_WANTED)
    if found is FileKind.EXPORT:
        if isinstance(value, list):  # an export as one list, as `jq --slurp` leaves it
            first, values = (line, value[0]), chain(((line, each) for each in value[1:]), values)
        contents = _read_export(name, first, values, dates)
    else:
        reader = _read_messages(name, chain([first], values), dates)
        with blaming(name):
            contents = arrange(reader, kind=kind, npc_names=npc_names)
    contents.remarks += warnings
    if dates.zoneless:
        zone = timezone.get_current_timezone_name()
        contents.remarks.append(f"Dates with no time zone, read as {zone}: {dates.zoneless}.")
    return contents


def _read_export(name: str, first: tuple[int, Any], rest: Values, dates: DateReader) -> Contents:
    line, value = first
    with blaming(f"{name}, line {line}"):
        contents = Contents(_header(value, dates))
    has_ended, successors = False, {}
    for line, value in rest:
        with blaming(f"{name}, line {line}"):
            record = _record(value, dates)
            if has_ended or isinstance(record, records.Header):
                raise ValueError("a file holds one export, and this is past its end.")
            has_ended = isinstance(record, records.End)
            if not has_ended:
                contents.add(record)
            if isinstance(record, records.Fact | records.Entry) and record.replaced_by:
                successors[line] = record.replaced_by
    if not has_ended:
        raise FileProblem(
            f'{name}, line {line}: the file is cut short. An export ends with {{"type": "end"}}.'
        )
    for line, fact in successors.items():
        if not contents.has("fact", fact):
            raise FileProblem(f"{name}, line {line}: it is replaced by fact {fact}, which is gone.")
    lore = chain(contents.all(records.Fact), contents.all(records.BookEntry))
    if shut := sum(entry.lock == SHUT for entry in lore):
        contents.remarks.append(f"Lore that is shut to all until its lock is mended: {shut}.")
    return contents


def _header(value: dict[str, Any], dates: DateReader) -> records.Header:
    if (value.get("type"), value.get("format")) != (records.Header.type, records.FORMAT):
        raise ValueError(f'an export begins with {{"type": "memory", "format": "{records.FORMAT}".')
    # A newer header may have fields that this one lacks, so the version is judged first.
    version = records.Header.model_validate({"version": value.get("version")}).version
    if version > records.VERSION:
        raise ValueError(
            f"this is {records.FORMAT} version {version}, and this Timmy reads up to version "
            f"{records.VERSION}. Upgrade evennia-timmy."
        )
    header: records.Header = _record(value, dates)
    return header


def _record(value: Any, dates: DateReader) -> Any:
    if not isinstance(value, dict) or value.get("type") not in list(records.TYPES):
        raise ValueError(f'a record is an object whose "type" is {", ".join(records.TYPES)}.')
    return records.TYPES[value.pop("type")].model_validate(value, context=dates)


def _read_messages(name: str, values: Values, dates: DateReader) -> MessageReader:
    reader = MessageReader(dates)
    for line, value in values:
        with blaming(f"{name}, line {line}"):
            for within, message in messages_in(value):
                with blaming(f"{name}, {within}line {line}"):
                    reader.add(message)
    if not reader.said:
        raise FileProblem(f"{name} has no message from a user or an assistant.")
    return reader
