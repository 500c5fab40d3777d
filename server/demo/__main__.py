"""Run from the repository's root: python -m server.demo start|stop"""

import argparse
import os
import sys
from functools import partial

from server.conf.demo import Demo, DemoError
from server.demo import database, processes

WELCOME = """
Timmy's workshop is open.

  Browser   http://127.0.0.1:{web}/webclient/
  Telnet    telnet 127.0.0.1 {telnet}
  Admin     http://127.0.0.1:{web}/admin/

  Log in    connect {superuser} {password}
            or, as a player: create <name> <password>
  Then      talk timmy = Hello! I need my lantern mended.
            recall
            history
            east      (to the town, and a ten-minute adventure)

  Stop      make stop
"""

say = partial(print, flush=True)


def start() -> None:
    demo = Demo.load().chosen_by(os.environ)
    stop()
    processes.check_ports(demo)
    demo.save()
    if not demo.base_url:
        say(f"Getting the model ({demo.model}) ...")
        processes.fetch_model(demo)
    say("Getting the small models ...")
    if problem := processes.fetch_small_models():
        say(f"The demo goes on without them: {problem}")
    say("Preparing the database ...")
    password = demo.password if database.prepare(demo.password) else "<the password you set>"
    try:
        if not demo.base_url:
            say("Starting the model ...")
            processes.start_model(demo)
        say("Starting the game ...")
        processes.start_game(demo)
    except (DemoError, KeyboardInterrupt):
        stop()
        raise
    say(WELCOME.format(superuser=database.SUPERUSER, password=password, **demo.ports))


def stop() -> None:
    try:
        processes.stop_game()
    finally:
        processes.stop_model()


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m server.demo")
    parser.add_argument("command", choices=["start", "stop"])
    command = parser.parse_args().command
    processes.LOGS.mkdir(exist_ok=True)
    try:
        if command == "start":
            start()
        else:
            stop()
            say("The demo is stopped. `make demo` opens it again, with its memory as it was.")
    except DemoError as error:
        sys.exit(f"\n{error}")
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
