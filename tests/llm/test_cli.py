import socket

import pytest

from timmy_contrib import cli


@pytest.fixture
def fetch(tmp_path, monkeypatch):
    monkeypatch.setenv("TIMMY_CACHE_DIR", str(tmp_path / "cache"))
    pytest.importorskip("xllamacpp")
    return pytest.importorskip("timmy_contrib.local.fetch")


def failure(capsys, *argv):
    assert cli.main(argv) == 1
    return capsys.readouterr().err


def test_the_extra_is_missing(capsys, monkeypatch):
    monkeypatch.setattr(cli, "find_spec", lambda module: None)
    assert "[local]" in failure(capsys, "serve-model")


def test_a_port_in_use_is_found_before_any_download(capsys, fetch, monkeypatch):
    monkeypatch.delattr(fetch, "hf_hub_download")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        assert f"Cannot listen on port {port}" in failure(capsys, "serve-model", "--port", port)


def test_a_failed_download(capsys, fetch, monkeypatch):
    def offline(*args):
        raise OSError("No route to host")

    monkeypatch.setattr(fetch, "hf_hub_download", offline)
    assert "Could not download" in failure(capsys, "fetch-model")


def test_a_broken_conversion_leaves_no_file(capsys, fetch, monkeypatch, tmp_path):
    def fill_the_disk(source, target, **options):
        target.write_bytes(b"GGUF, but half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(fetch, "hf_hub_download", lambda repository, name: tmp_path / name)
    monkeypatch.setattr(fetch, "convert", fill_the_disk)
    assert "No space left" in failure(capsys, "fetch-model", "--model", "135m")
    assert not list((tmp_path / "cache").iterdir())


def test_any_gguf_file_is_taken_and_nothing_else(capsys, fetch, tmp_path):
    path = tmp_path / "model.gguf"
    assert "1.7B, 360M, 135M" in failure(capsys, "fetch-model", "--model", str(path))
    path.write_text("<html>")
    assert "not a GGUF file" in failure(capsys, "fetch-model", "--model", str(path))
    path.write_bytes(b"GGUF")
    assert cli.main(["fetch-model", "--model", str(path)]) == 0
    assert capsys.readouterr().out.strip() == str(path)
