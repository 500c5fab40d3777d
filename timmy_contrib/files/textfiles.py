"""Reading text files within a size limit, and writing them whole or not at all."""

import os
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import chardet
from pydantic import ValidationError

from ..text.text import printable
from ..validation import reasons

# With more code pages to choose from, chardet takes short Western files for one of the others.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_CONTROL = re.compile("[\x00-\x08\x0e-\x19\x1c-\x1f]")
_FENCE = re.compile(r"```(?:jsonl?|markdown|md)?[ \t]*(?=\n)")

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
    """`warn` is told when the encoding is a guess, since any legacy file passes for Western."""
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
        warn(
            f"Warning: {name} is not UTF-8, and was read as Windows-1252. If {accent[0]!r} on "
            f"line {line} is wrong, save the file as UTF-8 and import it again."
        )
    return text
