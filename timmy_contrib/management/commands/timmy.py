"""The arguments of `evennia timmy`, and getting Evennia ready for them."""

import signal
import sys
import threading
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import evennia
from django.core.management.base import BaseCommand, CommandError
from django.db import OperationalError

from ... import conf
from ...files.textfiles import FileProblem
from .. import doctor, installation


class Command(BaseCommand):
    help = "Check Timmy's installation, and move memory into and out of the game."
    # A fault in settings is for doctor to explain, and must not stand in the way of an export.
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        # Evennia's launcher keeps --help for itself.
        parser.epilog = "For the options of one: evennia timmy help <subcommand>"
        subcommands = parser.add_subparsers(dest="subcommand", metavar="subcommand")
        self._parsers = {"": parser}

        def add(name: str, summary: str, *, path: str = "", npc: bool = True) -> Any:
            added = subcommands.add_parser(name, help=summary, description=summary)
            if npc:
                added.add_argument("npc", help="its name, id or memory key")
            if path:
                added.add_argument("path", type=_absolute, help=path)
            self._parsers[name] = added
            return added.add_argument

        add("doctor", "check the installation, and say how to mend it", npc=False)

        option = add("export", "write an NPC's whole memory as JSON Lines", path="the file to make")
        option("--no-whispers", action="store_true", help="leave out all that was whispered")
        option("--overwrite", action="store_true", help="replace the file if it exists")

        option = add("import", "read an export, or a chat log", path="the file")
        option("--replace", action="store_true", help="erase the memory that the NPC has")
        option(
            "--speaker",
            action="append",
            type=_pairing,
            default=[],
            metavar="NAME=ID",
            help="say which character a speaker in the file is; may be repeated",
        )
        option("--npc-name", metavar="NAME", help="what the NPC is called in a group chat")
        option("--whispered", action="store_true", help="take a list of messages for whispers")
        option("--date-order", choices=("dmy", "mdy"), help="how to read 01/02/2025")
        option("--max-megabytes", type=int, metavar="N", help="the largest file (default: 100)")

        option = add("convert", "turn stock LLMNPCs into Timmys, with their memory", npc=False)
        option("npc", nargs="?", help="its name or id")
        option("--all", action="store_true", help="every stock LLMNPC in the game")
        option("--typeclass", help="a class of your own, with TimmyMixin")

        option = add("export-files", "write an NPC's facts as Markdown", path="a directory")
        option("--whispers", action="store_true", help="include what was whispered")
        option("--overwrite", action="store_true", help="replace files that exist")

        option = add("import-files", "show or apply edits to those files", path="directory or file")
        option("--apply", action="store_true", help="save the changes; without it, a dry run")

        option = add(
            "lore",
            "teach an NPC, or put in a shared book, what notes or a lorebook say",
            path="Markdown, a folder of notes, a lorebook or a card",
        )
        option("--book", action="store_true", help="the name is a book's, not an NPC's")
        option("--source", default="", help="replace what was read from this other path")
        option("--dry-run", action="store_true", help="show what would change")

        option = add("card", "give an NPC a character card", path="the card, as JSON or PNG")
        option("--dry-run", action="store_true", help="show what would change")

        option = add("consolidate", "merge an NPC's duplicate facts, and retire stale ones")
        option("--undo", action="store_true", help="take back the latest consolidation")

        option = add("player", "show, export or erase all that is held on one player", npc=False)
        option("player", help="a whole name, a character's id, or speaker:ID as a refusal lists it")
        option("--export", type=_absolute, metavar="FILE", help="write it as JSON Lines")
        option("--forget", action="store_true", help="erase it for good, and list what stays")
        option("--no-whispers", action="store_true", help="show and export no whispers")
        option("--overwrite", action="store_true", help="replace the file if it exists")

        add("rehearse", "play scenes against an NPC, and change nothing", path="the YAML file")

        add("reindex", "make the search index of every line and fact anew", npc=False)

        option = add("help", "show a subcommand's options", npc=False)
        option("topic", nargs="?", choices=list(filter(None, self._parsers)), metavar="subcommand")

    def handle(self, *args: Any, subcommand: str | None, **options: Any) -> None:
        try:
            if subcommand in (None, "help"):
                self.stdout.write(self._parsers[options.get("topic") or ""].format_help())
            elif subcommand == "doctor":
                doctor.report(self._print)
            else:
                self._act(str(subcommand), options)
        except FileProblem as problem:
            raise CommandError(f"{problem} Nothing was changed.") from problem
        except OperationalError as error:
            raise CommandError(
                f"The database failed: {error}. If the game is busy, try again or stop it first."
            ) from error

    def _act(self, subcommand: str, options: dict[str, Any]) -> None:
        if installation.pending_migrations():
            raise CommandError("The database is not up to date. Run `evennia migrate` first.")
        for problem in conf.problems():
            self.stderr.write(f"Warning: {problem}")
        # The launcher does this only for commands that it knows, and typeclasses need it.
        evennia._init()
        from ..subcommands import SUBCOMMANDS

        with _cleaning_up_if_terminated():
            for row in SUBCOMMANDS[subcommand](options):
                self._print(row)

    def _print(self, text: str) -> None:
        """Output sent to a file on Windows cannot hold every character."""
        encoding = getattr(self.stdout, "encoding", None) or "utf-8"
        self.stdout.write(text.encode(encoding, "backslashreplace").decode(encoding))


@contextmanager
def _cleaning_up_if_terminated() -> Iterator[None]:
    """Turn `kill` and a closed terminal into SystemExit, so a half-written file is removed."""
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    # Only the main thread may set handlers, and `nohup` or the game may have set their own.
    is_main = threading.current_thread() is threading.main_thread()
    taken = [each for each in numbers if is_main and signal.getsignal(each) is signal.SIG_DFL]
    for each in taken:
        signal.signal(each, lambda number, frame: sys.exit(128 + number))
    try:
        yield
    finally:
        for each in taken:
            signal.signal(each, signal.SIG_DFL)


def _absolute(text: str) -> Path:
    return Path(text).absolute()


def _pairing(text: str) -> tuple[str, int]:
    name, _, character_id = text.rpartition("=")
    pk = installation.as_id(character_id)
    if not name.strip() or pk is None:
        raise ArgumentTypeError("give a name in the file and a character's id, such as Ana=12")
    return name.strip(), pk
