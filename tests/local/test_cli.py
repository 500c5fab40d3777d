import socket
from pathlib import Path

import pytest

from tests.local.checkpoint import write_checkpoint
from timmy_contrib import cli
from timmy_contrib.llm.local import DEFAULT_MODEL, MODELS, REVISIONS, fetch, fetch_file

pytestmark = pytest.mark.usefixtures("hub")


def failure(capsys, *argv):
    assert cli.main(argv) == 1
    return capsys.readouterr().err


def fetched(capsys, *options):
    assert cli.main(["fetch-model", *options]) == 0
    return Path(capsys.readouterr().out.strip())


def publish(hub, name, content):
    (hub.folder / name).parent.mkdir(parents=True)
    (hub.folder / name).write_bytes(content)


def test_the_extra_is_missing(capsys, monkeypatch):
    monkeypatch.setattr(cli, "find_spec", lambda module: None)
    assert "[local]" in failure(capsys, "serve-model")


def test_a_port_in_use_is_found_before_any_download(capsys, hub):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        assert f"Cannot listen on port {port}" in failure(capsys, "serve-model", "--port", port)
    assert not hub.requests


@pytest.mark.parametrize("sharded", [True, False])
def test_the_default_model_is_downloaded_and_converted_once(capsys, hub, sharded):
    model = MODELS[DEFAULT_MODEL]
    write_checkpoint(hub.folder / model.repository, "granite", sharded=sharded)
    path = fetched(capsys)
    assert (path.name, path.read_bytes()[:4]) == (model.file_name, b"GGUF")
    hub.requests.clear()
    assert fetched(capsys) == path
    assert not hub.requests


@pytest.mark.parametrize("choice", MODELS)
def test_every_file_comes_from_one_pinned_commit(capsys, hub, choice):
    repository = MODELS[choice].repository
    write_checkpoint(hub.folder / repository, "llama", sharded=True)
    fetched(capsys, "--model", choice)
    (revision,) = {path.split("/")[4] for path in hub.requests}
    assert revision == REVISIONS[repository] and len(bytes.fromhex(revision)) == 20
    hub.requests.clear()
    assert fetch_file(repository, "tokenizer.json").exists() and not hub.requests


@pytest.mark.parametrize(
    ("choice", "file_name"),
    [
        ("1.7B", "SmolLM2-1.7B-Instruct-Q4_0-v1.gguf"),
        ("360m", "SmolLM2-360M-Instruct-Q8_0-v1.gguf"),
        ("SmolLM2-135M-Instruct", "SmolLM2-135M-Instruct-Q8_0-v1.gguf"),
        ("HuggingFaceTB/SmolLM2-135M-Instruct", "SmolLM2-135M-Instruct-Q8_0-v1.gguf"),
        ("Granite", "granite-3.3-2b-instruct-Q4_0-v1.gguf"),
        ("smollm3", "SmolLM3-3B-Q4_0-v1.gguf"),
    ],
)
def test_a_name_finds_the_file_converted_earlier(capsys, tmp_path, choice, file_name):
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache" / file_name).touch()
    assert fetched(capsys, "--model", choice) == tmp_path / "cache" / file_name


def test_a_failed_download(capsys):
    assert "Could not download" in failure(capsys, "fetch-model")


def test_a_full_disk_leaves_no_file(capsys, hub, monkeypatch, tmp_path):
    def fill_the_disk(source, target, model):
        target.write_bytes(b"GGUF, but half")
        raise OSError(28, "No space left on device")

    write_checkpoint(hub.folder / MODELS["135M"].repository, "llama", sharded=False)
    monkeypatch.setattr(fetch, "convert", fill_the_disk)
    assert "No space left" in failure(capsys, "fetch-model", "--model", "135m")
    assert not list((tmp_path / "cache").iterdir())


def test_a_shard_cut_short_leaves_no_file(capsys, hub, tmp_path):
    folder = hub.folder / MODELS["granite"].repository
    write_checkpoint(folder, "granite", sharded=True)
    shard = folder / "model-1.safetensors"
    shard.write_bytes(shard.read_bytes()[:-100])
    assert "is damaged" in failure(capsys, "fetch-model", "--model", "granite")
    assert not list((tmp_path / "cache").iterdir())


def test_any_gguf_file_is_taken_and_nothing_else(capsys, tmp_path):
    path = tmp_path / "model.gguf"
    assert "1.7B, 360M, 135M" in failure(capsys, "fetch-model", "--model", str(path))
    path.write_text("<html>")
    assert "not a GGUF file" in failure(capsys, "fetch-model", "--model", str(path))
    path.write_bytes(b"GGUF")
    assert fetched(capsys, "--model", str(path)) == path


@pytest.mark.parametrize("name", ["ana/tiny-GGUF/tiny.Q4_0.gguf", "ana/tiny/q4/tiny.gguf"])
def test_a_gguf_file_on_the_hub_is_downloaded_once(capsys, hub, name):
    publish(hub, name, b"GGUF from the hub")
    path = fetched(capsys, "--model", name)
    assert (path.name, path.read_bytes()) == (Path(name).name, b"GGUF from the hub")
    hub.requests.clear()
    assert fetched(capsys, "--model", name) == path
    assert not hub.requests


def test_a_file_on_the_hub_is_missing_or_no_gguf(capsys, hub):
    publish(hub, "ana/tiny/page.gguf", b"<html>")
    assert "not a GGUF file" in failure(capsys, "fetch-model", "--model", "ana/tiny/page.gguf")
    for name in ("ana/tiny/gone.gguf", "ana/ti--ny/refused.gguf"):
        assert f"Could not download {name}" in failure(capsys, "fetch-model", "--model", name)


def test_a_path_is_never_sent_to_the_hub(capsys, hub, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    Path("models/small").mkdir(parents=True)
    Path("models/small/a.gguf").write_bytes(b"GGUF")
    assert fetched(capsys, "--model", "models/small/a.gguf") == Path("models/small/a.gguf")
    for name in ("models/small/b.gguf", "./a/b/c.gguf", "a/b/../c.gguf", "a/b", "", "x" * 5000):
        assert "Cannot read" in failure(capsys, "fetch-model", "--model", name)
    assert not hub.requests
