"""Reading text, JSON and YAML within a size limit, and writing files whole or not at all."""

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
import yaml
from pydantic import ValidationError

from ..text.text import printable
from ..validation import reasons

_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_OTHER_SCRIPTS = (
    *("cp1251", "koi8-r", "cp866", "cp1253", "cp1255", "cp1256", "cp874"),
    *("gb18030", "big5hkscs", "cp932", "euc_jis_2004", "cp949"),
)
_FOREIGN_WORD = re.compile(rb"(?<!\w)\w*+[\x80-\xff][\w\x80-\xff]*+")
_CONTROL = re.compile("[\x00-\x08\x0e-\x19\x1c-\x1f]")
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


def unfenced(text: str, *languages: str) -> str:
    """Remove a code fence around the whole text, keeping the line numbers."""
    opening = re.match(rf"```(?:{'|'.join(languages)})?[ \t]*(?=\n)", text)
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

    def refusal(before: str, reason: str) -> FileProblem:
        return FileProblem(f"{name}, line {_line_after(before)}: {reason}. Save the file as UTF-8.")

    found = chardet.detect(
        data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS, compat_names=False
    )
    encoding = found["encoding"] or "utf-8"
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        before = data[: error.start].decode(encoding, "replace")
        raise refusal(before, "this cannot be read as text") from error
    # Files joined end to end have a byte order mark at each seam; DOS editors add a Ctrl-Z.
    text = re.sub("\r(?:\r{0,2}\n)?", "\n", text).rstrip("\x1a")
    text = re.sub("\n\ufeff+", "\n", text.lstrip("\ufeff"))
    if control := _CONTROL.search(text):
        raise refusal(text[: control.start()], "this is not text")
    if encoding == "cp1252" and (accent := re.search(r"[^\x00-\x7f]\S{0,20}", text)):
        before = text[: accent.start()]
        if other := _other_script(data):
            raise refusal(before, f"this is in a legacy encoding, probably {other}")
        warn(
            f"Warning: {name} is not UTF-8, and was read as Windows-1252. If {accent[0]!r} on "
            f"line {_line_after(before)} is wrong, save the file as UTF-8 and import it again."
        )
    return text


def _line_after(text: str) -> int:
    return text.count("\n") + 1


def _other_script(data: bytes) -> str | None:
    """Only words outside ASCII are judged: among English or JSON, chardet overlooks a few."""
    words = b" ".join(word[0] for word in islice(_FOREIGN_WORD.finditer(data), 10_000))
    found = chardet.detect(words, include_encodings=("cp1252", *_OTHER_SCRIPTS), compat_names=False)
    # On a few words chardet is unsure. Western accents and dashes mostly stand singly.
    runs = list(map(len, re.findall(rb"[\x80-\xff]+", words)))
    is_likely = found["confidence"] > 0.1 or sum(runs) > 2 * runs.count(1)
    return found["encoding"] if is_likely and found["encoding"] != "cp1252" else None


class PlainLoader(yaml.BaseLoader):
    """It makes nothing but text, lists and mappings, so "no" stays a word."""

    def compose_node(self, parent: Any, index: Any) -> Any:
        if self.check_event(yaml.AliasEvent):  # A few of them can stand for billions of values.
            mark = self.peek_event().start_mark
            raise yaml.MarkedYAMLError(problem="a value cannot begin with *", problem_mark=mark)
        return super().compose_node(parent, index)


def yaml_values(
    text: str, *, what: str, line: int = 1, loader: type[PlainLoader] = PlainLoader
) -> list[Any]:
    """Each document of a text that begins on `line`. Raises `LineProblem`."""
    try:
        # Editors and web pages put these for spaces, and YAML takes neither.
        return list(yaml.load_all(text.expandtabs(2).replace("\xa0", " "), loader))
    except (yaml.YAMLError, RecursionError) as error:
        mark, cause = getattr(error, "problem_mark", None), getattr(error, "problem", "")
        raise LineProblem(
            line + (mark.line if mark else 0),
            f"{what} is not valid YAML ({cause or 'it cannot be read'}). "
            "A value with a colon or braces in it needs quotation marks.",
        ) from error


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
