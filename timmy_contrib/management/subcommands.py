"""What each subcommand does. Each takes the parsed options, and yields the rows to print."""

from collections.abc import Callable, Iterator
from contextlib import nullcontext
from typing import Any

from django.core.management.base import CommandError
from django.db import transaction
from evennia.objects.models import ObjectDB
from tqdm import tqdm

from .. import files
from ..files import conversion, fact_files
from ..files.cards import apply_card, read_card
from ..files.conversion import is_stock
from ..files.file_kinds import MAX_FILE_BYTES
from ..files.lore import import_lore
from ..files.scenes import read_scenes
from ..files.textfiles import blaming, read_bytes, write_text
from ..memory import consolidation
from ..memory.context import is_timmy, memory_of, plain_name, scope_of
from ..memory.lore import book_name
from ..models import Memory
from ..search import reindexing
from . import rehearsal
from .installation import as_id, game_is_running
from .player import player

Options = dict[str, Any]


def export(options: Options) -> Iterator[str]:
    memory, path = find_memory(options["npc"]), options["path"]
    lines = files.export_lines(memory, whispers=not options["no_whispers"])
    write_text(path, lines, overwrite=options["overwrite"])
    yield f"Exported {memory} to {path}."


def rehearse(options: Options) -> Iterator[str]:
    warnings: list[str] = []
    scenes = read_scenes(options["path"], warn=warnings.append)
    yield from warnings
    yield from rehearsal.report(find_timmy(options["npc"]), scenes)


def import_(options: Options) -> Iterator[str]:
    _require_stopped_game("Run `evennia stop`, import, then `evennia start`.")
    npc = find_timmy(options["npc"])
    scope = scope_of(memory_of(npc, create=False), npc)
    names = [options["npc_name"]] if options["npc_name"] else [npc.key, *npc.aliases.all()]
    yield f"Checking {options['path']} ..."
    contents = files.read_file(
        options["path"],
        kind="whisper" if options["whispered"] else scope,
        npc_names=list(map(plain_name, names)),
        date_order=options["date_order"],
        max_megabytes=options["max_megabytes"] or files.MAX_MEGABYTES,
    )
    # With `disable=None` the bar is drawn on a terminal only, and stays out of logs.
    with tqdm(
        total=len(contents), desc="Importing", unit=" records", disable=None, leave=False
    ) as bar:
        report = files.import_memory(
            npc,
            contents,
            replace=options["replace"],
            speakers=dict(options["speaker"]),
            progress=bar.update,
        )
        bar.leave = True  # After a refusal it is cleared.
    yield from report


def convert(options: Options) -> Iterator[str]:
    name = options["npc"]
    if options["all"] == bool(name):
        raise CommandError("Name one NPC, or give --all.")
    _require_stopped_game("Use `timmy/convert` in the game, or run `evennia stop` first.")
    npcs = all_stock() if options["all"] else [_only(_named(name, is_stock), name, "stock LLMNPC")]
    if not npcs:
        yield "There is no stock LLMNPC in the game."
    failures = []
    for npc in npcs:
        try:
            yield from conversion.convert(npc, typeclass=options["typeclass"])
        except ValueError as error:
            failures.append(f"{plain_name(npc.key)} (#{npc.pk}) was left as it is. {error}")
    if failures:
        raise CommandError("\n".join(failures))


def export_files(options: Options) -> Iterator[str]:
    paths = fact_files.export_files(
        find_memory(options["npc"]),
        options["path"],
        whispers=options["whispers"],
        overwrite=options["overwrite"],
    )
    yield f"Wrote to {options['path']}: {', '.join(path.name for path in paths)}."


def import_files(options: Options) -> Iterator[str]:
    memory = find_memory(options["npc"], create=options["apply"])
    report = fact_files.import_files(
        memory, options["path"], dry_run=not options["apply"], game_is_running=game_is_running()
    )
    yield str(report)
    if report.dry_run and report.total:
        yield "To save these changes, add --apply."


def lore(options: Options) -> Iterator[str]:
    path = options["path"]
    how = {"dry_run": options["dry_run"], "game_is_running": game_is_running()}
    if options["book"]:
        with blaming("--book"):
            book = book_name(options["npc"])
        yield str(import_lore(book, path, source=options["source"], **how))
        yield f'An NPC reads this book if its db.lore_books holds "{book}".'
        return
    memory = find_memory(options["npc"], create=not options["dry_run"])
    if path.name == "LORE.md" and not options["source"]:  # It may be an exported one.
        yield str(fact_files.import_files(memory, path, **how))
    else:
        yield str(import_lore(memory, path, source=options["source"], **how))


def card(options: Options) -> Iterator[str]:
    path, dry_run = options["path"], options["dry_run"]
    if not dry_run:
        _require_stopped_game("Upload the card on the NPC's page in admin, or run `evennia stop`.")
    npc = find_timmy(options["npc"])
    data = read_bytes(path, max_bytes=MAX_FILE_BYTES, if_larger="Use the card's JSON export.")
    read = read_card(data, name=str(path))
    with nullcontext() if dry_run else transaction.atomic():
        report = apply_card(npc, read, dry_run=dry_run, game_is_running=False)
    yield from report


def consolidate(options: Options) -> Iterator[str]:
    memory = find_memory(options["npc"])
    if not options["undo"]:
        yield f"Consolidated: {consolidation.consolidate(memory)}."
    elif run := consolidation.undo_consolidation(memory):
        yield f"Undone: {run}."
    else:
        yield "There is no consolidation to undo."


def reindex(options: Options) -> Iterator[str]:
    reindexing.start_over()
    if game_is_running():
        yield "The game will rebuild the index in the background, beginning within a minute."
        return
    with tqdm(desc="Indexing", unit=" rows", disable=None) as bar:
        for rows in reindexing.rebuild():
            bar.update(rows)
    yield "The index is rebuilt."


def _require_stopped_game(advice: str) -> None:
    """For whatever writes Attributes or a typeclass. Timmy's own tables are never cached."""
    if game_is_running():
        raise CommandError(
            f"The game is running, and would go on using the NPC as it has it cached. {advice}"
        )


SUBCOMMANDS: dict[str, Callable[[Options], Iterator[str]]] = {
    "export": export,
    "import": import_,
    "convert": convert,
    "export-files": export_files,
    "import-files": import_files,
    "lore": lore,
    "card": card,
    "consolidate": consolidate,
    "player": player,
    "rehearse": rehearse,
    "reindex": reindex,
}


def find_timmy(name: str) -> Any:
    found = _named(name, is_timmy)
    if not found and (memory := Memory.objects.filter(key=name).first()):
        if not is_timmy(memory.npc):
            raise CommandError(f"No NPC has the memory key {name} now. Spawn one first.")
        return memory.npc
    return _only(found, name, "Timmy")


def find_memory(name: str, *, create: bool = True) -> Memory:
    """One that belongs to a key needs no NPC."""
    found = _named(name, is_timmy)
    if not found and (keyed := Memory.objects.filter(key=name).first()):
        return keyed
    return memory_of(_only(found, name, "Timmy"), create=create)


def all_stock() -> list[Any]:
    """One object of each typeclass is loaded, to learn which of them are stock NPCs."""
    rows = ObjectDB.objects.all()
    paths = set(rows.order_by().values_list("db_typeclass_path", flat=True).distinct())
    stock = [path for path in paths if is_stock(rows.filter(db_typeclass_path=path).first())]
    return list(rows.filter(db_typeclass_path__in=stock).order_by("pk"))


def _named(name: str, accepts: Callable[[Any], bool]) -> list[Any]:
    pk = as_id(name)
    found = ObjectDB.objects.filter(pk=pk) if pk else ObjectDB.objects.search_object(name)
    return list(filter(accepts, found))


def _only(found: list[Any], name: str, what: str) -> Any:
    if not found:
        raise CommandError(f"There is no {what} called {name}. Give its whole name, or its id.")
    if len(found) > 1:
        choices = ", ".join(f"{plain_name(each.key)} ({each.pk})" for each in found[:20])
        raise CommandError(f"Say which, by id: {choices}.")
    return found[0]
