"""Starting and stopping the game and the embedded model, both of which run in the background."""

import contextlib
import fcntl
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from http.client import HTTPConnection, HTTPException
from pathlib import Path

import psutil

from server.conf.demo import Demo, DemoError
from timmy_contrib.llm import small_models

LOGS = Path("server/logs")
MODEL_PID_FILE = Path("server/model.pid")
PORTAL_PID_FILE = Path("server/portal.pid")
SERVER_PID_FILE = Path("server/server.pid")
TIMMY = (sys.executable, "-m", "timmy_contrib.cli")
PATIENCE_SECONDS = 180
SHUTDOWN_SECONDS = 20


def check_ports(demo: Demo) -> None:
    for name, port in demo.ports.items():
        if not _is_free(port):
            raise DemoError(
                f"Port {port}, the demo's {name} port, is in use. Stop what is using it, or move "
                f"the demo: TIMMY_PORT={demo.first_port + 100} make demo"
            )


def fetch_model(demo: Demo) -> None:
    command = [*TIMMY, "fetch-model", "--check", "--model", demo.model]
    if subprocess.run(command, stdout=subprocess.DEVNULL).returncode:
        raise DemoError(
            "The model could not be fetched. Run `make demo` again, or use another server: "
            "TIMMY_BASE_URL=<url> TIMMY_MODEL=<name> make demo"
        )


def fetch_small_models() -> str:
    """So that the first player does not wait for them. Returns what went wrong, if anything."""
    try:
        small_models.load()
    except small_models.SmallModelError as error:
        return str(error)
    return ""


def start_model(demo: Demo) -> None:
    port, log_path = demo.ports["model"], LOGS / "model.log"
    options = ["--model", demo.model, "--port", str(port), "--context", str(demo.context_window)]
    with log_path.open("w") as log, MODEL_PID_FILE.open("w") as pid_file:
        # The model inherits this lock, which tells its id from a stale one that has been reused.
        fcntl.flock(pid_file, fcntl.LOCK_EX)
        model = subprocess.Popen(
            [*TIMMY, "serve-model", *options],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            pass_fds=[pid_file.fileno()],
            start_new_session=True,
        )
        pid_file.write(str(model.pid))
    _wait(lambda: model.poll() is not None or _answers(port, "/health"))
    if not _answers(port, "/health"):
        raise DemoError(f"The model did not start:\n{log_path.read_text()}")


def stop_model() -> None:
    if _model_is_running():
        os.kill(int(MODEL_PID_FILE.read_text()), signal.SIGTERM)
        _wait(lambda: not _model_is_running())
        if port := Demo.load().ports.get("model"):
            _wait(lambda: _is_free(port), SHUTDOWN_SECONDS)
    MODEL_PID_FILE.unlink(missing_ok=True)


def start_game(demo: Demo) -> None:
    PORTAL_PID_FILE.unlink(missing_ok=True)  # Left by a crash.
    # The launcher gives the Portal ten seconds, which a busy machine can miss.
    if "timed out" in _evennia("start") and _wait(PORTAL_PID_FILE.exists):
        _evennia("start")
    if not (PORTAL_PID_FILE.exists() and _wait(lambda: _answers(demo.ports["web"], "/"))):
        raise DemoError(f"The game did not start. The reason is in {LOGS}/.")


def stop_game() -> None:
    """Goes by the processes: on a busy machine the launcher can take a game for stopped."""
    if not _game_processes():
        return
    # After a crash, another Evennia game may have taken the port that `stop` talks to.
    if _processes_with(PORTAL_PID_FILE):
        _evennia("stop")
    if not _wait(lambda: not _game_processes(), SHUTDOWN_SECONDS):
        for process in _game_processes():
            with contextlib.suppress(psutil.NoSuchProcess):
                process.terminate()
    ports = [port for name, port in Demo.load().ports.items() if name != "model"]
    if not _wait(lambda: not _game_processes()):
        left = ", ".join(str(process.pid) for process in _game_processes())
        raise DemoError(f"The game did not stop. Its processes: {left}.")
    _wait(lambda: all(map(_is_free, ports)), SHUTDOWN_SECONDS)


def _game_processes() -> list[psutil.Process]:
    return _processes_with(PORTAL_PID_FILE) + _processes_with(SERVER_PID_FILE)


def _processes_with(pid_file: Path) -> list[psutil.Process]:
    argument = f"--pidfile={pid_file.resolve()}"
    return [p for p in psutil.process_iter(["cmdline"]) if argument in (p.info["cmdline"] or ())]


def _evennia(command: str) -> str:
    programs = Path(sys.executable).parent
    log_path = LOGS / f"evennia-{command}.log"  # A pipe would be held open by the daemons.
    with log_path.open("w") as log:
        try:
            subprocess.run(
                [programs / "evennia", command],
                env={**os.environ, "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                timeout=PATIENCE_SECONDS,
            )
        except subprocess.TimeoutExpired as error:
            raise DemoError(f"`evennia {command}` hangs. The reason is in {LOGS}/.") from error
    return log_path.read_text()


def _model_is_running() -> bool:
    with contextlib.suppress(FileNotFoundError), MODEL_PID_FILE.open() as pid_file:
        try:
            fcntl.flock(pid_file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def _is_free(port: int) -> bool:
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError:
        return False
    return True


def _answers(port: int, path: str) -> bool:
    with contextlib.closing(HTTPConnection("127.0.0.1", port, timeout=30)) as connection:
        try:
            connection.request("GET", path)
            return connection.getresponse().status == 200
        except (OSError, HTTPException):
            return False


def _wait(condition: Callable[[], bool], seconds: float = PATIENCE_SECONDS) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.25)
    return True
