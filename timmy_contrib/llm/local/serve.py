"""llama.cpp's own OpenAI-compatible server, on loopback."""

import os
import socket
from pathlib import Path
from typing import Any

from . import LocalModelError

HOST = "127.0.0.1"
# A prompt that another one displaces is parked in RAM, so a summary being written does not cost
# the conversation its cache. 1,000 tokens take 80 MiB with Granite, 192 with SmolLM2-1.7B.
PROMPT_CACHE_MIB = 2048


def check_port(port: int) -> None:
    with socket.socket() as probe:
        if os.name == "posix":  # Where this means "ignore closed connections", as for the server.
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind((HOST, port))
        except OSError as error:
            raise LocalModelError(
                f"Cannot listen on port {port}: {error.strerror}. "
                "Stop what is using it, or choose another with --port."
            ) from error


def start(model: Path, *, port: int, context_tokens: int, threads: int | None) -> Any:
    """Return the server once it answers. It runs for as long as the result is kept."""
    # OpenMP reads this as it loads. Its default spins for so long that sharing a core with the
    # game cuts the speed to a third.
    os.environ.setdefault("GOMP_SPINCOUNT", "3000")
    import xllamacpp

    params = xllamacpp.CommonParams()
    params.model.path = str(model)
    params.model_alias = {model.stem}
    params.hostnames = [HOST]
    params.port = port
    params.n_ctx = context_tokens
    params.fit_params = False
    # A second slot would double the memory, and on a CPU only slow the first one down.
    params.n_parallel = 1
    params.cache_ram_mib = PROMPT_CACHE_MIB
    # The server notices that a client has given up only between batches.
    params.n_batch = params.n_ubatch = 64
    for cpu in (params.cpuparams, params.cpuparams_batch):
        cpu.poll = 0
        if threads := threads or _allowed_cores():
            cpu.n_threads = threads
    if all(device["name"] in ("CPU", "BLAS") for device in xllamacpp.get_device_info()):
        # On a CPU it reads a prompt a little faster, but writes the answer far slower.
        params.flash_attn_type = xllamacpp.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
    params.ui = False
    params.endpoint_slots = False  # It can show players' prompts.
    params.cors_origins = "localhost"
    params.verbosity = 1  # Errors only.
    try:
        return xllamacpp.Server(params)
    except RuntimeError as error:
        raise LocalModelError(
            f"llama.cpp could not serve {model}. The lines above give its reason. "
            "If memory is short, lower --context."
        ) from error


def _allowed_cores() -> int | None:
    """Only when confined to some of the cores: llama.cpp would count the whole machine's."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else None
    return None if allowed == os.cpu_count() else allowed
