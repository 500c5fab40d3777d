"""Reading text and JSON within a size limit, and writing files whole or not at all."""

import json
import os
import re
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import chardet
from pydantic import ValidationError

from ..text.text import printable
from ..validation import reasons

_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_OTHER_SCRIPTS = (
    *("cp1251", "koi8-r", "cp866", "cp1253", "cp1255", "cp1256", "cp874"),
    *("gb18030", "big5hkscs", "cp932", "euc_jis_2004", "cp949"),
)
_CONTROL = re.compile("[\x00-\x08\x0e-\x19\x1c-\x1f]")
_FENCE = re.compile(r"```(?:jsonl?|markdown|md)?[ \t]*(?=\n)")
_FOREIGN_WORD = re.compile(rb"(?<!\w)\w*+[\x80-\xff][\w\x80-\xff]*+")
_NOT_SPACE = re.compile(r"\S")

Warn = Callable[[str], object]


class FileProblem(ValueError):
    """The message names the file, the line where there is one, and what to do."""


class LineProblem(ValueError):
    """A fault in a text whose file is not known yet."""

    def __init__(self, line: int, reason: str) -> None:
        super().__init__(f"line {line}: {reason}")


@contextmanager
def at_line(line: int) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise LineProblem(line, str(error)) from error


@contextmanager
def blaming(place: str) -> Iterator[None]:
    """Turn a `ValueError` into a `FileProblem` that begins with `place`."""
    try:
        yield
    except FileProblem:
        raise
    except ValidationError as error:
        field, reason = next(iter(reasons(error).items()))
        raise FileProblem(printable(f'{place}: "{field:.60}": {reason}.')) from error
    except ValueError as error:
        between = "," if isinstance(error, LineProblem) else ":"
        raise FileProblem(printable(f"{place}{between} {error}")) from error


def read_bytes(
    path: str | os.PathLike[str], *, max_bytes: int, if_larger: str = "Split it up."
) -> bytes:
    path = Path(path)
    try:
        if path.is_dir():
            raise FileProblem(f"{path} is a directory, not a file.")
        size = path.stat().st_size
        if size <= max_bytes:
            with path.open("rb") as file:
                data = file.read(max_bytes + 1)  # a pipe's size shows only by reading it
            size = len(data)
    except OSError as error:
        raise FileProblem(f"Cannot read {path}: {error.strerror}.") from error
    if size > max_bytes:
        raise FileProblem(f"{path} is larger than the limit of {max_bytes:,} bytes. {if_larger}")
    return data


def unfenced(text: str) -> str:
    """Remove a code fence around the whole text, keeping the line numbers."""
    opening = _FENCE.match(text)
    if opening and (body := text.rstrip()).endswith("\n```") and body.count("\n```") == 1:
        return body[opening.end() : -3]
    return text


def write_text(path: Path, pieces: Iterable[str], *, overwrite: bool) -> None:
    """The file appears whole or not at all, and only its owner can read it."""
    check_writable(path, overwrite=overwrite)
    try:
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".timmy") as scratch:
            draft = Path(scratch, path.name)
            draft.touch(mode=0o600)
            with draft.open("w", encoding="utf-8", newline="\n") as file:
                file.writelines(pieces)
            draft.replace(path)
    except OSError as error:
        raise FileProblem(f"Cannot write {path}: {error.strerror}.") from error


def check_writable(path: Path, *, overwrite: bool) -> None:
    if os.path.exists(path) and not os.path.isfile(path):
        raise FileProblem(f"{path} is not a plain file. Give the name of one.")
    if os.path.exists(path) and not overwrite:
        raise FileProblem(f"{path} exists. To replace it, add --overwrite.")


def decode(data: bytes, *, name: str, warn: Warn) -> str:
    """Unicode, or with a warning Windows-1252. Other code pages are too easily confused."""
    found = chardet.detect(
        data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS, compat_names=False
    )
    encoding = found["encoding"] or "utf-8"
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding, "replace").count("\n") + 1
        raise FileProblem(
            f"{name}, line {line}: this cannot be read as text. Save the file as UTF-8."
        ) from error
    # Files joined end to end have a byte order mark at each seam; DOS editors add a Ctrl-Z.
    text = re.sub("\r(?:\r{0,2}\n)?", "\n", text).rstrip("\x1a")
    text = re.sub("\n\ufeff+", "\n", text.lstrip("\ufeff"))
    if control := _CONTROL.search(text):
        line = text.count("\n", 0, control.start()) + 1
        raise FileProblem(f"{name}, line {line}: this is not text. Save the file as plain UTF-8.")
    if encoding == "cp1252" and (accent := re.search(r"[^\x00-\x7f]\S{0,20}", text)):
        line = text.count("\n", 0, accent.start()) + 1
        if other := _other_script(data):
            raise FileProblem(
                f"{name}, line {line}: this is in a legacy encoding, probably {other}. "
                "Save the file as UTF-8."
            )
        warn(
            f"Warning: {name} is not UTF-8, and was read as Windows-1252. If {accent[0]!r} on "
            f"line {line} is wrong, save the file as UTF-8 and import it again."
        )
    return text


def _other_script(data: bytes) -> str | None:
    """Only words outside ASCII are judged: among English or JSON, chardet overlooks a few."""
    words = b" ".join(word[0] for word in islice(_FOREIGN_WORD.finditer(data), 10_000))
    found = chardet.detect(words, include_encodings=("cp1252", *_OTHER_SCRIPTS), compat_names=False)
    # On a few words chardet is unsure. Western accents and dashes mostly stand singly.
    runs = list(map(len, re.findall(rb"[\x80-\xff]+", words)))
    is_likely = found["confidence"] > 0.1 or sum(runs) > 2 * runs.count(1)
    return found["encoding"] if is_likely and found["encoding"] != "cp1252" else None


def json_values(text: str, *, name: str) -> Iterator[tuple[int, Any]]:
    """Each value, after the number of the line on which it starts. Raises `FileProblem`."""
    # Not strict: a tab or a line break typed into a string can only mean itself.
    decoder = json.JSONDecoder(object_pairs_hook=_with_each_key_once, strict=False)
    line, start, end = 1, 0, 0
    while found := _NOT_SPACE.search(text, end):
        line, start = line + text.count("\n", start, found.start()), found.start()
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            begun = f", in what begins on line {line}" if error.lineno != line else ""
            raise FileProblem(
                f"{name}, line {error.lineno}, column {error.colno}: this is not valid JSON "
                f"({_cause(error)}{begun})."
            ) from error
        except (RecursionError, ValueError) as error:
            reason = error if isinstance(error, ValueError) else "this is nested too deeply"
            raise FileProblem(f"{name}, line {line}: {reason}.") from error
        yield line, value


def fields_of(value: Any) -> dict[str, Any]:
    """An object's members, under keys in lower case. Raises `ValueError`."""
    if not isinstance(value, dict):
        raise ValueError(f"expected an object in braces, not {value!r:.40}.")
    return {key.strip().lower(): each for key, each in value.items()}


def _with_each_key_once(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        [(twice, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"the key {twice!r:.40} is given twice")
    return found


def _cause(error: json.JSONDecodeError) -> str:
    before = error.doc[max(0, error.pos - 200) : error.pos].rstrip()
    if error.doc.startswith(("//", "/*", "#"), error.pos):
        return "JSON has no comments"
    if "trailing comma" in error.msg or (
        before.endswith(",") and error.doc.startswith(("]", "}"), error.pos)
    ):
        return "no comma may follow the last item"
    return error.msg.removesuffix(" at")
