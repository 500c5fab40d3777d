"""Telling what a file is, so that one of the wrong kind is refused by name and never misread."""

import re
from base64 import b64decode
from collections.abc import Sequence
from enum import Enum
from io import BytesIO
from pathlib import Path
from typing import Any, NoReturn

from PIL.PngImagePlugin import PngImageFile

from . import records
from .chat_logs import LIST_KEYS, is_header
from .textfiles import FileProblem, Warn, decode, fields_of, json_values, unfenced

# Of a card or a lorebook.
MAX_FILE_BYTES = 30_000_000
MAX_JSON_CHARACTERS = 10_000_000
HISTORY_FILE = "chat-history-summary.md"

_PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
MAX_PIXELS = 50_000_000  # in all its frames, which are decoded to reach the text after them

_CARD_CHUNKS = ("ccv3", "chara")  # the first wins


class FileKind(Enum):
    """Its name, and the subcommand that reads it."""

    EXPORT = "a Timmy export", "import"
    CHAT = "a chat log", "import"
    CARD = "a character card", "card"
    LOREBOOK = "a lorebook", "lore"
    MARKDOWN = "a Markdown text", "lore"
    FACTS = "an exported fact file", "import-files"


_REFUSED_SIGNATURES = {
    b"%PDF-": "a PDF",
    b"{\\rtf": "a rich text document",
    b"\xd0\xcf\x11\xe0": "a Word or Excel file",
    b"PK\x03\x04": "a ZIP archive, such as a Word, Excel or CHARX file",
    b"\x1f\x8b": "a gzip archive",
    b"\xff\xd8\xff": "a JPEG picture",
    b"GIF8": "a GIF picture",
    b"RIFF": "a WebP picture or a recording",
    b"SQLite format 3\0": "a database",
}
# Any text is valid Markdown, so only the name shows that these are something else.
_SUFFIXES = {
    **dict.fromkeys((".csv", ".tsv"), "a spreadsheet"),
    **dict.fromkeys((".html", ".htm"), "a web page"),
    **dict.fromkeys((".yaml", ".yml"), "YAML"),
    ".toml": "TOML",
    ".xml": "XML",
    ".py": "Python",
    ".ev": "a batch of commands",
}
_MARKUP = re.compile(r"\s*+<(?:!doctype|html|\?xml)", re.IGNORECASE)
# "{{char}}" and "[[a link]]" begin Markdown.
_JSON = re.compile(r"""\s*+(?://.*+\s*+)*+(?:\[\s*+)*+(?:\{\s*+["'}/]|(?<=\[)\s*+(?:"|\]\s*+\Z))""")
_FACTS_HEADER = re.compile(r"<!--\s*timmy memory:")
_COMMON_KEYS = {"name", "description"}  # A package.json has these too.
_CARD_KEYS = {
    "first_mes",
    "mes_example",
    "personality",
    "scenario",
    "char_persona",
    "char_name",
    "char_greeting",
}


def require(found: FileKind, *, name: str, wanted: Sequence[FileKind]) -> None:
    if found not in wanted:
        what, subcommand = found.value
        _refuse(name, what, wanted, f" Read it with `evennia timmy {subcommand}`.")


def _refuse(name: str, what: str, wanted: Sequence[FileKind], advice: str = "") -> NoReturn:
    *others, last = (kind.value[0] for kind in wanted)
    listed = f"{', '.join(others)} or {last}" if others else last
    raise FileProblem(f"{name} is {what}, not {listed}.{advice}")


def of_json(value: Any) -> FileKind | None:
    """Going by a file's first value, or the first item of that."""
    first = value[0] if isinstance(value, list) and value else value
    if not isinstance(first, dict):
        return None
    fields = fields_of(first)
    if any(isinstance(fields.get(key), list) for key in LIST_KEYS):
        return FileKind.CHAT
    if first.get("format") == records.FORMAT or first.get("type") in list(records.TYPES):
        return FileKind.EXPORT
    if fields.keys() & {"role", "mes", "from"} or is_header(fields):
        return FileKind.CHAT
    spec = str(fields.get("spec"))
    if spec.startswith("lorebook") or "entries" in fields:
        return FileKind.LOREBOOK
    texts = {key for key, each in fields.items() if not isinstance(each, dict)}
    has_card_keys = texts & _CARD_KEYS and len(texts & (_CARD_KEYS | _COMMON_KEYS)) > 1
    is_card = has_card_keys or fields.keys() == _COMMON_KEYS
    return FileKind.CARD if is_card or spec.startswith("chara_card") else None


def json_text(data: bytes, *, name: str, wanted: Sequence[FileKind], warn: Warn) -> str:
    """The text of a file that looks like JSON, left to the caller to parse."""
    text = _text(data, name, wanted, warn)
    if not _is_json(text, name):
        require(_of_prose(text, name, wanted), name=name, wanted=wanted)
    return text


def recognise(
    data: bytes, *, name: str, wanted: Sequence[FileKind], warn: Warn
) -> tuple[FileKind, Any]:
    """One of the `wanted` kinds, with its text if it is Markdown and else its JSON value."""
    text = _text(data, name, wanted, warn)
    if not _is_json(text, name):
        require(found := _of_prose(text, name, wanted), name=name, wanted=wanted)
        return found, text
    if len(text) > MAX_JSON_CHARACTERS:
        raise FileProblem(f"{name} has more than {MAX_JSON_CHARACTERS:,} characters of JSON.")
    values = json_values(text, name=name)
    _, value = next(values, (1, None))
    if (kind := of_json(value)) is None:
        _refuse(name, "JSON of another kind", wanted)
    require(kind, name=name, wanted=wanted)
    if isinstance(value, list) or next(values, None):
        raise FileProblem(f"{name} holds a list or several values. Give each a file of its own.")
    return kind, value


def _text(data: bytes, name: str, wanted: Sequence[FileKind], warn: Warn) -> str:
    for signature, what in _REFUSED_SIGNATURES.items():
        if data.startswith(signature):
            _refuse(name, what, wanted)
    if data.startswith(_PNG_SIGNATURE):
        data = card_in(data, name=name)
    text = unfenced(decode(data, name=name, warn=warn), "json", "jsonl", "markdown", "md")
    may_be_blank = FileKind.MARKDOWN in wanted and not _is_json(text, name)
    if not may_be_blank and (not text or text.isspace()):
        raise FileProblem(f"{name} is empty.")
    return text


def _is_json(text: str, name: str) -> bool:
    return bool(_JSON.match(text)) or Path(name).suffix.lower() in (".json", ".jsonl")


def _of_prose(text: str, name: str, wanted: Sequence[FileKind]) -> FileKind:
    if what := _SUFFIXES.get(Path(name).suffix.lower()):
        _refuse(name, what, wanted)
    if _MARKUP.match(text):
        _refuse(name, "a web page or XML", wanted)
    is_exported = _FACTS_HEADER.search(text) or Path(name).name == HISTORY_FILE
    return FileKind.FACTS if is_exported else FileKind.MARKDOWN


def card_in(data: bytes, *, name: str) -> bytes:
    """Raises `FileProblem`."""
    texts = {key.lower(): text for key, text in _texts(data, name).items()}
    if (encoded := next(filter(None, map(texts.get, _CARD_CHUNKS)), None)) is None:
        raise FileProblem(
            f"{name} is a picture with no character card in it. Image editors and chat sites "
            "remove the card, so use the file as it was exported."
        )
    try:
        return b64decode(f"{encoded}==")  # Some programs leave the padding off.
    except ValueError as error:
        raise FileProblem(f"{name}: the card in this picture is damaged.") from error


def _texts(data: bytes, name: str) -> dict[str, str]:
    try:
        with PngImageFile(BytesIO(data)) as image:
            image.verify()  # Loading checks no checksum after the pixels.
        with PngImageFile(BytesIO(data)) as image:
            if image.width * image.height * image.n_frames <= MAX_PIXELS:
                return dict(image.text)
    except (OSError, SyntaxError, ValueError, EOFError, IndexError) as error:
        raise FileProblem(f"{name} is a damaged PNG ({error}).") from error
    raise FileProblem(f"{name} has more than {MAX_PIXELS:,} pixels.")
