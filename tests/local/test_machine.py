"""Fitting the embedded server to machines that are simulated."""

import builtins
import io
import os

import pytest

from tests.support.waiting import free_ports
from timmy_contrib import cli
from timmy_contrib.llm.local import serve

BUILT_WITH = "def get_system_info(): return 'CPU : AVX = 1 | AVX2 = 1 | FMA = 1 | OPENMP = 1 |'"
NO_LIBRARY = "raise ImportError('libgomp.so.1: cannot open shared object file')"
ILLEGAL = """import os, resource, signal
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
os.kill(os.getpid(), signal.SIGILL)"""


@pytest.fixture
def machine(tmp_path, monkeypatch):
    def simulate(xllamacpp, cpuinfo="flags\t\t: sse2 avx avx2 fma"):
        (tmp_path / "xllamacpp.py").write_text(xllamacpp)
        monkeypatch.setenv("PYTHONPATH", str(tmp_path))
        monkeypatch.setattr(serve, "CPUINFO", tmp_path / "cpuinfo")
        serve.CPUINFO.write_text(f"processor: 0\n{cpuinfo}\n")

    return simulate


@pytest.mark.parametrize("serving", [True, False])
@pytest.mark.parametrize(
    ("facts", "told"),
    [
        ([NO_LIBRARY], ["libgomp.so.1", "libgomp1"]),
        ([BUILT_WITH, "flags\t: sse2 avx"], ["lacks AVX2, FMA", "from its source"]),
        ([ILLEGAL], ["lacks an instruction", "from its source"]),
    ],
)
def test_an_unfit_machine_is_found_before_any_download(capsys, hub, machine, serving, facts, told):
    machine(*facts)
    (port,) = free_ports(1)
    assert (
        cli.main(["serve-model", f"--port={port}"] if serving else ["fetch-model", "--check"]) == 1
    )
    said = capsys.readouterr().err
    assert all(words in said for words in told) and "Traceback" not in said
    assert not hub.requests


@pytest.mark.parametrize(
    "facts",
    [
        [BUILT_WITH],
        [BUILT_WITH, "Features\t: fp asimd"],
        [BUILT_WITH.replace("AVX2 = 1 | FMA = 1", ""), "flags\t: avx"],
    ],
    ids=["fit", "not x86", "built for an old processor"],
)
def test_a_fit_machine_goes_on_to_the_download(capsys, hub, machine, facts):
    machine(*facts)
    cli.main(["fetch-model", "--check"])
    assert hub.requests


@pytest.fixture
def params_for(monkeypatch, tmp_path):
    import xllamacpp

    def start(devices=("CPU",), threads=None):
        monkeypatch.setattr(xllamacpp, "get_device_info", lambda: [{"name": n} for n in devices])
        monkeypatch.setattr(xllamacpp, "Server", lambda params: params)
        return serve.start(tmp_path / "a.gguf", port=1, context_tokens=512, threads=threads)

    monkeypatch.setenv("GOMP_SPINCOUNT", "3000")  # so that the one `start` sets is undone
    return start


def test_only_a_cpu_gets_small_batches(params_for):
    assert params_for(["CPU"]).n_ubatch == 16
    assert params_for(["CUDA0", "CPU"]).n_ubatch >= 512


def test_a_containers_quota_sets_the_threads(params_for, monkeypatch):
    quota, exists, real_open = "/sys/fs/cgroup/cpu.max", os.path.exists, open

    def open_quota(path, *args, **kwargs):
        return io.StringIO("300000 100000") if path == quota else real_open(path, *args, **kwargs)

    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: range(64), raising=False)
    monkeypatch.setattr(os.path, "exists", lambda path: path == quota or exists(path))
    monkeypatch.setattr(builtins, "open", open_quota)
    params = params_for()
    assert (params.cpuparams.n_threads, params.cpuparams_batch.n_threads) == (3, 3)
    assert params_for(threads=5).cpuparams.n_threads == 5
