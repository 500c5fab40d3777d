"""Players on telnet in a running `make demo`, with its real model. It leaves them in that game.

python -m benchmarks.demo visit phone  # half an hour of talk: the transcript, and the waits
python -m benchmarks.demo nonstop      # two players who never pause: does memory keep up?
python -m benchmarks.demo crowd 2 5 10 # so many players, each with a line every 30 s
"""

import argparse
import re
import secrets
import string
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from pathlib import Path
from statistics import median, quantiles
from threading import Event

from server.conf.demo import Demo
from server.demo.database import SUPERUSER
from tests.support.telnet import Telnet
from timmy_contrib.llm.speed import SECONDS_BETWEEN_LINES

SCRIPTS = Path(__file__).parent / "data" / "town"
VISITS = SCRIPTS / "visits"
TYPING_SECONDS = 7
CROWD_SECONDS = 150
PATIENCE_SECONDS = 600
FACT = "by the way, i keep bees for a living"
METER = "from benchmarks.support import meter"
MEET = (
    "py import evennia; [a], [b] = map(evennia.search_object, ('Nessa', '{}')); "
    "a.location == b.location or a.move_to(b.location)"
)

DEMO = Demo.load()


def staff() -> Telnet:
    return Telnet(DEMO.first_port).log_in(SUPERUSER, DEMO.password)


def count(admin: Telnet, expression: str) -> int:
    admin.send(f"py from timmy_contrib.models import *; me.msg('count %d' % ({expression}))")
    return int(admin.expect(re.compile(r"count \d+\s")).split()[-1])


def unread(admin: Telnet) -> int:
    return count(admin, "sum(each.unread for each in Conversation.objects.all())")


def new_name() -> str:
    return "".join(secrets.choice(string.ascii_lowercase) for _ in range(5)).title()


def new_player(name: str) -> Telnet:
    time.sleep(1)  # Evennia takes two connections a second.
    player, password = Telnet(DEMO.first_port), secrets.token_hex(8)
    player.expect("connect <username>")
    player.send(f"create {name} {password}")
    player.expect(re.compile(r"\[Y\]|Y/N", re.IGNORECASE))
    player.send("y")
    player.expect("created")
    player.send(f"connect {name} {password}")
    player.expect("You become")
    return player


def add_cottage(admin: Telnet, npc: str) -> None:
    """A room off the workshop, with an NPC who has no tools. Its exit is `to <npc>`."""
    admin.ask("teleport #2")
    admin.ask(f"dig/teleport {npc}'s cottage = to {npc}, out")
    admin.ask(f"create/drop {npc}:timmy_contrib.Timmy")
    admin.ask(f"set {npc}/persona = You are a weaver of Harrow.")
    admin.ask("out")


def wait_of(player: Telnet, npc: str, text: str) -> float:
    """Seconds from Enter to the NPC's first words."""
    began = time.monotonic()
    player.send(f"talk {npc} = {text}")
    player.expect(re.compile(rf"(?m)^{npc} (?!is thinking).*\n"), timeout=PATIENCE_SECONDS)
    return time.monotonic() - began


def summed_up(waits: list[float]) -> str:
    ninth = quantiles(waits, n=10, method="inclusive")[-1]
    spread = f"median {median(waits):.1f} s, nine in ten {ninth:.1f} s, longest {max(waits):.1f} s"
    return f"{len(waits)} lines, {spread}"


def rows_of(script: str, folder: Path = SCRIPTS) -> list[str]:
    return (folder / f"{script}.txt").read_text("utf-8").splitlines()


def visit(admin: Telnet, rows: list[str]) -> None:
    add_cottage(admin, "Hesta")
    admin.ask(f"py {METER}; meter.start()")
    player, waits = new_player("Nessa"), defaultdict[bool, list[float]](list)
    partner = ""
    for row in rows:
        npc, is_speech, text = row.partition(": ")
        shown = len(player.screen)
        if is_speech:
            if npc != partner:  # The script goes on even where a gate stayed shut.
                admin.ask(MEET.format(partner := npc))
            waits[npc != "Hesta"].append(wait := wait_of(player, npc, text))
            print(f"[{wait:.1f} s]", end=" ")
        else:
            player.send(row)
            partner = ""
        time.sleep(TYPING_SECONDS)
        player.drain()
        heard = re.findall(r"(?m)^(?:You say|\w+ (?!is thinking)[a-z]).*", player.screen[shown:])
        print("\n".join(x for x in heard if "not available" not in x) if is_speech else f"> {row}")
    print("Without tools:", summed_up(waits[False]))
    print("With tools:", summed_up(waits[True]))
    print("All:", summed_up(waits[False] + waits[True]))
    admin.send(f"py {METER}; me.msg(meter.report())")
    print(admin.expect(re.compile(r"Tokens read.*\n")).strip().rpartition("\n")[2])


def talkers(admin: Telnet, number: int) -> Iterator[tuple[Telnet, str]]:
    """Each with an NPC of their own."""
    for _ in range(number):
        add_cottage(admin, npc := new_name())
        player = new_player(new_name())
        player.ask(f"to {npc}")
        yield player, npc


def talk(player: Telnet, npc: str, *, start: int, every: float, over: Event) -> list[float]:
    waits = []
    for text in islice(cycle(rows_of("crowd")), start, None):
        waits.append(wait_of(player, npc, text))
        if over.wait(max(0, every - waits[-1])):
            break
        player.drain()
    return waits


def seconds_until(condition: Callable[[], object]) -> float:
    began = time.monotonic()
    while not condition():
        if time.monotonic() - began > PATIENCE_SECONDS:
            raise TimeoutError(f"Memory had not caught up after {PATIENCE_SECONDS} s.")
        time.sleep(2)
    return time.monotonic() - began


def nonstop(admin: Telnet) -> None:
    (first, npc), second = talkers(admin, 2)
    mine, over = f"memory__npc__db_key='{npc}'", Event()
    with ThreadPoolExecutor() as pool:
        jobs = [pool.submit(talk, *second, start=10, every=0, over=over)]
        try:
            for text in ("hello", "nice place", FACT):
                wait_of(first, npc, text)
            jobs.append(pool.submit(talk, first, npc, start=0, every=0, over=over))
            facts = f"Entry.objects.filter({mine}, text__icontains='bees').count()"
            print(f"The fact is stored after {seconds_until(lambda: count(admin, facts)):.0f} s.")
            this = f"Conversation.objects.get({mine})"
            seconds_until(lambda: count(admin, f"{this}.uncompressed().count()") > 8)
            covered = count(admin, f"{this}.covered_through")
            admin.ask(f"timmy/compress {npc}")
            done = f"{this}.covered_through > {covered} and not {this}.compress_requested"
            print(
                f"The compression is done after {seconds_until(lambda: count(admin, done)):.0f} s."
            )
        finally:
            over.set()
    print(summed_up([x for job in jobs for x in job.result()]), f"; {unread(admin)} lines unread")


def crowd(admin: Telnet, sizes: list[int]) -> None:
    everyone = list(talkers(admin, max(sizes)))
    for size in sizes:
        seconds_until(lambda: not unread(admin))
        jobs, over, every = [], Event(), SECONDS_BETWEEN_LINES
        with ThreadPoolExecutor(size) as pool:
            for at, each in enumerate(everyone[:size]):
                jobs.append(pool.submit(talk, *each, start=3 * at + size, every=every, over=over))
                time.sleep(every / size)
            time.sleep(CROWD_SECONDS - every)
            behind = unread(admin)
            over.set()
        waits = [wait for job in jobs for wait in job.result()]
        print(f"{size} players: {summed_up(waits)}; {behind} lines unread at the end")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parts = parser.add_subparsers(dest="part", required=True)
    scripts = sorted(each.stem for each in VISITS.glob("*.txt"))
    parts.add_parser("visit").add_argument("script", choices=scripts)
    parts.add_parser("nonstop")
    parts.add_parser("crowd").add_argument("sizes", type=int, nargs="*", default=[2, 5, 10])
    options = parser.parse_args()
    with staff() as admin:
        if options.part == "crowd":
            crowd(admin, options.sizes)
        elif options.part == "visit":
            visit(admin, rows_of(options.script, VISITS))
        else:
            nonstop(admin)


if __name__ == "__main__":
    main()
