"""The `timmy` command: fetch and serve the embedded model."""

import argparse
import signal
import sys
import time
from collections.abc import Callable, Sequence
from importlib.util import find_spec

from .llm.local import DEFAULT_MODEL, MODELS, LocalModelError

LOCAL_EXTRA = ("gguf", "huggingface_hub", "joblib", "platformdirs", "xllamacpp")


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    try:
        _require_local_extra()
        arguments.run(arguments)
    except LocalModelError as error:
        print(f"timmy: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="timmy", description="Run Timmy's embedded model.")
    commands = parser.add_subparsers(required=True, metavar="command")
    serve = commands.add_parser("serve-model", help="serve a model on loopback, fetching it first")
    fetch = commands.add_parser("fetch-model", help="download and convert a model; print its path")
    serve.set_defaults(run=_serve)
    fetch.set_defaults(run=_fetch)
    for command in (serve, fetch):
        command.add_argument(
            "--model",
            default=DEFAULT_MODEL,
            help=f"{', '.join(MODELS)}; the path of a GGUF file; or owner/repository/file.gguf "
            "on Hugging Face (default: %(default)s)",
        )
    fetch.add_argument("--check", action="store_true", help="stop if this machine cannot serve it")
    serve.add_argument("--port", type=_between(1, 65535), default=8080, help="default: 8080")
    serve.add_argument(
        "--context",
        type=_between(256, 2**24),
        default=8192,
        metavar="TOKENS",
        help="the context window (default: 8192)",
    )
    serve.add_argument("--threads", type=_between(1, 512), help="default: one for each core")
    return parser


def _between(low: int, high: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if not low <= int(text) <= high:
            raise argparse.ArgumentTypeError(f"must be from {low} to {high}")
        return int(text)

    return number


def _require_local_extra() -> None:
    if missing := [module for module in LOCAL_EXTRA if find_spec(module) is None]:
        raise LocalModelError(
            f"The embedded model needs {', '.join(missing)}. "
            "Install Timmy with its extra `local`; in a checkout: pip install '.[local]'"
        )


def _fetch(arguments: argparse.Namespace) -> None:
    from .llm.local.fetch import fetch
    from .llm.local.serve import check_machine

    if arguments.check:
        check_machine()
    print(fetch(arguments.model))


def _serve(arguments: argparse.Namespace) -> None:
    from .llm.local.fetch import fetch
    from .llm.local.serve import check_machine, check_port, start

    # Before a download that may take minutes.
    check_port(arguments.port)
    check_machine()
    model = fetch(arguments.model)
    server = start(
        model, port=arguments.port, context_tokens=arguments.context, threads=arguments.threads
    )
    # There is nothing to save, and an orderly shutdown would wait for the reply in progress.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.SIG_DFL)
    print(f"Serving {model.stem} at {server.listening_address}/v1. Ctrl-C stops it.", flush=True)
    while True:
        time.sleep(3600)


if __name__ == "__main__":
    sys.exit(main())
