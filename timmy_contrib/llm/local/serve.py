"""llama.cpp's own OpenAI-compatible server, on loopback."""

import os
import re
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from joblib import cpu_count

from . import LocalModelError

HOST = "127.0.0.1"
# A prompt that another one displaces is parked in RAM, so a summary being written does not cost
# the conversation its cache. 1,000 tokens take 80 MiB with Granite, 192 with SmolLM2-1.7B.
PROMPT_CACHE_MIB = 2048
CPU_BATCH_TOKENS = 16
CPUINFO = Path("/proc/cpuinfo")


def check_machine() -> None:
    """Load llama.cpp in a child process, since a missing instruction would kill this one."""
    code = "import xllamacpp; print(xllamacpp.get_system_info())"
    child = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    if child.returncode not in (0, -signal.SIGILL):
        reason = child.stderr.strip().rpartition("\n")[2] or f"exit status {child.returncode}"
        raise LocalModelError(
            f"llama.cpp does not load: {reason}\nInstall any library named there. libgomp is in "
            "the package libgomp1 on Debian and Ubuntu, and libgomp on Fedora."
        )
    if lacking := "an instruction" if child.returncode else _missing_instructions(child.stdout):
        raise LocalModelError(
            f"This processor lacks {lacking}, which this build of llama.cpp needs. In a virtual "
            "machine, pass the host's processor through. Or build xllamacpp from its source, "
            "or use another server."
        )


def _missing_instructions(system_info: str) -> str:
    """The x86 extensions that llama.cpp was built with and Linux does not list."""
    listed = CPUINFO.exists() and re.search(r"^flags\s*:(.*)", CPUINFO.read_text(), re.MULTILINE)
    built_with = re.findall(r"\b(AVX2?|FMA|F16C|BMI2) = 1", system_info)
    return ", ".join(
        name for name in built_with if listed and name.lower() not in listed[1].split()
    )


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
    # Left to itself, llama.cpp counts the whole machine's cores, even in a container.
    threads = threads or (cpu_count() if cpu_count() != os.cpu_count() else None)
    for cpu in (params.cpuparams, params.cpuparams_batch):
        cpu.poll = 0
        cpu.n_threads = threads or cpu.n_threads
    if all(device["name"] in ("CPU", "BLAS") for device in xllamacpp.get_device_info()):
        # The server notices that a client has given up only between batches, which are slow here.
        params.n_batch = params.n_ubatch = CPU_BATCH_TOKENS
        # It would read a prompt a little faster, but write the answer far slower.
        params.flash_attn_type = xllamacpp.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
    with suppress(OSError):  # In a read-only folder, each start reads the examples again.
        (prompts := model.with_suffix(".prompts")).mkdir(exist_ok=True)
        params.slot_save_path = f"{prompts}{os.sep}"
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
