import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.util import find_spec

import pytest

from timmy_contrib.cli import LOCAL_EXTRA

if not all(map(find_spec, LOCAL_EXTRA)):
    collect_ignore_glob = ["*.py"]


class HubFiles(BaseHTTPRequestHandler):
    """Answers as Hugging Face does, from `folder/owner/repository/`."""

    def do_HEAD(self):
        self.server.requests.append(self.path)
        owner, repository, _, revision, name = self.path[1:].split("/", 4)
        file = self.server.folder / owner / repository / name
        body = file.read_bytes() if file.is_file() else b""
        self.send_response(200 if file.is_file() else 404)
        if not file.is_file():
            self.send_header("X-Error-Code", "EntryNotFound")
        self.send_header("X-Repo-Commit", "c" * 40 if revision == "main" else revision)
        self.send_header("ETag", hashlib.sha256(body).hexdigest())
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        return body

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """An empty hub on loopback for the real client to talk to, and empty caches."""
    from huggingface_hub import constants

    with ThreadingHTTPServer(("127.0.0.1", 0), HubFiles) as server:
        server.folder, server.requests = tmp_path / "hub", []
        url = f"http://127.0.0.1:{server.server_port}"
        for name, value in {
            "ENDPOINT": url,
            "HUGGINGFACE_CO_URL_TEMPLATE": url + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_CACHE": str(tmp_path / "downloads"),
            "HF_HUB_OFFLINE": False,
            "HF_HUB_DISABLE_TELEMETRY": True,
            "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
        }.items():
            monkeypatch.setattr(constants, name, value)
        monkeypatch.setenv("TIMMY_CACHE_DIR", str(tmp_path / "cache"))
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
