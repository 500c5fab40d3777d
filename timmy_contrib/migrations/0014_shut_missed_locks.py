"""Shut the lore whose lock was passed over when it was read, as in `<!-- pinned, lock: … -->`.

It reads the files by itself, so that it does the same whatever becomes of Timmy's own readers.
Where it cannot tell which entries a lock was for, it shuts all that it may have been for.
"""

import json
import re
from base64 import b64decode
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unicodedata import normalize

import chardet
from django.conf import settings
from django.db import migrations
from markdown_it import MarkdownIt
from PIL.PngImagePlugin import PngImageFile

SHUT = "false()"
NOTES = (".md", ".markdown", ".txt")

LOCK = r"(?<![^\W_])lock(?:s|ed|strings?)?"
FUNCTIONS = (
    r"p?perm\w*|p?id|p?dbref|(?:obj)?(?:loc)?(?:attr\w*|tag)|holds|inside\w*|superuser|none|false"
)
LOCK_LIKE = re.compile(rf"""{LOCK}(?:[\s"'*`]*+[:=]|\W++\w++\()|\b(?:{FUNCTIONS})\(""", re.I)
LOCK_IN_PROSE = re.compile(
    rf"{LOCK}(?:\W*[:=]\W*+(?:\w++ ?: ?)?(?:not )?\w++|\W++(?:{FUNCTIONS}))\(", re.I
)
RESTRICTION = re.compile(
    r"(?:is |top )?(?:secret|private|hidden|spoiler|confidential|restricted|gm|dm)s?(?: notes?)?"
    r"|(?:\w+ ){1,3}only|only(?: \w+){1,3}|(?:visible|known|hidden|restricted) (?:to|by|from).*"
    r"|visibility|access|audience|permissions?|(?:\w+ )?filter.*"
    r"|(?:\w+ )?lock(?:s|ed|strings?)?|lock(?:s|ed)? .*"
)
UNRESTRICTED = ("", "false", "no", "none", "0", "public", "all", "everyone", '""', "[]")
# The marks as they were read: each on a line of its own, or between semicolons.
READ_LOCK = re.compile(r"\s*lock(?:s|ed)?(?:\s*[:=].*\(|\s+\w+\()", re.I)
READ_MARK = re.compile(r"\s*(?:keywords?|alias(?:es)?|pin(?:ned)?|aloud)\s*(?:[:=]|$)", re.I)
FRONT_MATTER = re.compile(
    r"\s*---[ \t]*\n(?=[^\n]*:|\s|#)(.*?\n)(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.S
)
COMMENT = re.compile(r"<!(?:--|[–—])(.*?)(?:-->|[–—]>|\Z)|%%(.*?)(?:%%|\Z)", re.S)
TAG_OR_CALLOUT = re.compile(r"(?:(?<!\S)#|> ?\[!)([\w-]++)")
MISSED = "\ue000"  # stands where a lock was passed over

Passage = tuple[str, bool]


def looks_like_lock(text: str) -> bool:
    return bool(LOCK_LIKE.search(normalize("NFKC", text)))


def restricts(name: str, value: Any = True) -> bool:
    words = re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name[:200]).lower())
    is_set = value and str(value).strip().lower() not in UNRESTRICTED
    return bool(is_set and RESTRICTION.fullmatch(" ".join(words)))


def words_of(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"[^\W\d_]+", normalize("NFKC", text).casefold()))


def was_missed(marks: str, *, between: str) -> bool:
    """Whether a comment, or front matter, has a lock that was not read as one."""
    parts = [part for part in re.split(between, marks) if not re.fullmatch(r"lock: *(\"\")?", part)]
    read = [part for part in parts if READ_LOCK.match(part)]
    others = [part for part in parts if part not in read]
    clauses = (each for part in others if not READ_MARK.match(part) for each in part.split(","))
    is_labelled = any(restricts(*re.split("[:=]", each, maxsplit=1)) for each in clauses)
    return any(map(looks_like_lock, others)) or (is_labelled and not read)


def front_matter_was_missed(text: str) -> bool:
    text = re.sub(r"\n[ \t]*- ", " ", text)  # a list, on its key's line
    locks = re.findall(r"(?im)^lock(?:s|ed)?:", text)
    tags = re.findall(r"[\w-]+", " ".join(re.findall(r"(?im)^tags:(.*)", text)))
    is_nested = any(map(looks_like_lock, re.findall(r"(?m)^[ \t].*", text)))
    is_tagged = any(map(restricts, tags)) and not locks
    is_twice = len({each.lower() for each in locks}) < len(locks)
    return bool(is_nested or is_tagged or is_twice or was_missed(text, between="\n"))


def marked_row(row: str) -> str:
    labels = TAG_OR_CALLOUT.findall(row)
    if not (LOCK_IN_PROSE.search(normalize("NFKC", row)) or any(map(restricts, labels))):
        return row
    return row + MISSED


def passages_of_note(text: str) -> Iterator[Passage]:
    """Yields each block, and whether a lock that was passed over may have been for it."""
    front = FRONT_MATTER.match(text)
    body = COMMENT.sub(
        lambda found: MISSED * was_missed(found[1] or found[2] or "", between="[;\n]"),
        text[front.end() :] if front else text,
    )
    rows = [marked_row(row) for row in body.split("\n")]
    tokens = MarkdownIt("commonmark", {"html": False}).enable("table").parse("\n".join(rows))
    tops = {token.map[0]: token for token in tokens if token.level == 0 and token.map}
    starts = [0, *list(tops)[1:]]
    blocks = [
        "\n".join(rows[a:b]).strip() for a, b in zip(starts, [*starts[1:], None], strict=True)
    ]
    levels = [int(top.tag[1]) if top.type == "heading_open" else 7 for top in tops.values()] or [7]
    # A mark on a line of its own may be for what stands before it or after it.
    alone = [bool(re.search(rf"(?m)^(?:\W|#\S+)*{MISSED}\W*$", block)) for block in blocks]
    is_for_all = bool(front and front_matter_was_missed(front[1])) or alone[0]
    is_for_all |= any(re.fullmatch(rf"\s*(?:#[^#\s]+\s*)+{MISSED}", row) for row in rows)
    section, is_led_in = 0, False  # the level of the heading that it was for
    for at, (block, level) in enumerate(zip(blocks, levels, strict=True)):
        is_marked = MISSED in block or any(alone[max(0, at - 1) : at + 2])
        if section and level <= section:
            section = 0
        if is_marked and level < 7 and not section:
            section = level
        is_marked |= is_led_in
        is_led_in = is_marked and block.rstrip(MISSED + " ").endswith((":", "：", "**", "__"))
        yield block, bool(is_for_all or section or is_marked)


def is_restricted(name: str, value: Any) -> bool:
    if isinstance(value, dict):
        return any(is_restricted(f"{name}.{key}", each) for key, each in value.items())
    if isinstance(value, list):
        return any(is_restricted(name, each) for each in value)
    return looks_like_lock(str(value)) or any(restricts(each, value) for each in name.split("."))


def lowered(value: Any) -> dict[str, Any]:
    return {key.lower(): each for key, each in value.items()} if isinstance(value, dict) else {}


def passages_of_book(value: Any, character: str) -> Iterator[Passage]:
    """Yields each entry's text, and whether it has a lock or filter that was passed over."""
    outer = lowered(value)
    book = outer | lowered(outer.get("data"))
    if "character_book" in book:
        book = {key: book[key] for key in book if "lock" in key} | lowered(book["character_book"])
    entries = book.get("entries") or []
    around = {key: book[key] for key in book.keys() - {"data", "entries", "originaldata"}}
    is_for_all = is_restricted("", around)
    for entry in entries.values() if isinstance(entries, dict) else entries:
        fields = lowered(entry)
        text = str(fields.get("content") or fields.get("text") or fields.get("entry"))
        read = {"content", "text", "entry", "lock"}
        if fields.get("lock") is None:
            lowered(fields.get("extensions")).get("timmy", {}).pop("lock", None)
        only = lowered(fields.get("characterfilter") or fields.get("character_filter"))
        names = [str(name).casefold() for name in only.get("names") or ()]
        is_met = names and character and (character in names) != bool(only.get("isexclude"))
        if (is_met or (not names and "isexclude" in only)) and not only.get("tags"):
            read |= {"characterfilter", "character_filter"}
        others = {key: each for key, each in entry.items() if key.lower() not in read}
        yield text, bool(is_for_all or LOCK_IN_PROSE.search(text) or is_restricted("", others))


def passages_of_file(path: Path, character: str) -> Iterator[Passage]:
    data = path.read_bytes()
    if data.startswith(b"\x89PNG"):
        with PngImageFile(path) as image:
            chunks = lowered(image.text)
        data = b64decode(f"{chunks.get('ccv3') or chunks['chara']}==")
    encodings = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=encodings)
    text = data.decode(found["encoding"] or "utf-8", "replace").lstrip("\ufeff")
    text = re.sub("\r+\n?", "\n", text)
    text = re.sub(r"(?s)\A```\w*\n(.*)\n```\s*\Z", r"\1", text)
    if re.match(r'\s*\{\s*"', text):
        return passages_of_book(json.loads(text, strict=False), character)
    return passages_of_note(text)


def passages_of(source: str, character: str) -> list[Passage]:
    path = Path(settings.GAME_DIR, source)
    if not path.is_dir():
        return list(passages_of_file(path, character))
    notes = (each for each in path.rglob("*") if each.suffix.lower() in NOTES and each.is_file())
    shown = (
        each for each in notes if not re.search(r"(?:^|/)\.", each.relative_to(path).as_posix())
    )
    return [passage for note in shown for passage in passages_of_file(note, character)]


def affected(rows: list[Any], passages: list[Passage]) -> Iterator[Any]:
    """Those with a line from a passage under a missed lock, or that the source no longer has."""
    secret = [words_of(text) for text, is_missed in passages if is_missed]
    known = frozenset().union(*(words_of(text) for text, is_missed in passages if not is_missed))
    for row in rows if secret else ():
        lines = list(map(words_of, (row.as_read or vars(row))["text"].split("\n")))
        lines = list(filter(None, lines)) or lines
        if any(not line <= known or any(map(line.issubset, secret)) for line in lines):
            yield row


def without_locks(keywords: list[str]) -> list[str]:
    return [word for word in keywords if not looks_like_lock(word)]


def shut(row: Any, *, is_files_fault: bool) -> None:
    """What the file said changes too, so that the mended file's lock takes this one's place."""
    has_staffs_lock = row.lock and row.as_read and row.lock != row.as_read["lock"]
    row.keywords = without_locks(row.keywords)
    if not has_staffs_lock:
        row.lock, row.aloud = SHUT, False
    if is_files_fault and row.as_read:
        row.as_read["keywords"] = without_locks(row.as_read["keywords"])
        if not has_staffs_lock:
            row.as_read.update(lock=SHUT, aloud=False)
    row.save()


def shut_missed_locks(apps: Any, schema_editor: Any) -> None:
    facts = apps.get_model("timmy_contrib", "Fact").objects.using(schema_editor.connection.alias)
    groups = defaultdict(list)
    for row in facts.filter(kind="lore").select_related("memory").order_by("pk"):
        groups[row.book, row.memory.name if row.memory else "", row.source].append(row)
    locked, unchecked = [], []
    for (book, npc, source), rows in groups.items():
        owner = f"the book {book}" if book else npc
        try:
            missed = set(affected(rows, passages_of(source, npc.casefold()))) if source else set()
        except Exception as error:  # No file, whatever has become of it, may stop an upgrade.
            missed = set()
            unchecked.append(f"  {source}, read by {owner} ({type(error).__name__})")
        for row in rows:
            as_read = row.as_read["keywords"] if row.as_read else []
            was_read_so = row in missed or any(map(looks_like_lock, as_read))
            if was_read_so or any(map(looks_like_lock, row.keywords)):
                shut(row, is_files_fault=was_read_so)
                locked.append(
                    f"  {owner}, lore {row.pk}, from {source or 'staff'}: {row.text!r:.60}"
                )
    if locked:
        print(
            "\nTimmy had passed over a lock or filter on this lore, which is now shut:",
            *locked,
            sep="\n",
        )
        print(
            "Read each file again with `evennia timmy lore`, which says what to mend, or set the lock in admin."
        )
    if unchecked:
        print(
            "\nTimmy could not check these sources of lore for locks that it passed over:",
            *unchecked,
            sep="\n",
        )
        print(
            "Their secrets may be open. Read each again with `evennia timmy lore` or `evennia timmy card`."
        )


class Migration(migrations.Migration):
    dependencies = (("timmy_contrib", "0013_disguise"),)

    operations = (migrations.RunPython(shut_missed_locks, migrations.RunPython.noop),)
