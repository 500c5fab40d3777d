"""A scripted OpenAI-compatible server on loopback.

with ScriptedServer(lambda request: "Hello.", window=4096) as server:
    settings.TIMMY = {"ENDPOINTS": [server.endpoint()]}
    ...
    assert server.requests[-1]["messages"][-1]["role"] == "user"
"""

import contextlib
import json
import re
import socket
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.reader import ScriptedReader, is_reading

LLAMA_CPP = {"/props": {"default_generation_settings": {"n_ctx": 8192}, "total_slots": 1}}


@dataclass(frozen=True)
class Reply:
    text: str | None = ""
    tool_calls: tuple = ()  # (name, arguments) pairs; arguments are a dict, or raw text
    finish_reason: str | None = None
    reasoning: str | None = None
    prompt_tokens: int | None = None  # Unset: the server's own count.
    delay: float = 0.0  # Seconds; cut short when the server stops.
    status: int = 200  # Any other status sends `text` as the error's message.
    body: object = None  # Sent as it is, in place of the above: JSON data, or bytes.
    headers: dict = field(default_factory=dict)
    hang_up: bool = False
    raw: object = None  # In place of HTTP: pieces of bytes, with `pause` seconds after each.
    pause: float = 0.0


def streamed(*pieces):
    """An answer as server-sent events."""
    choices = [*({"delta": {"content": piece}} for piece in pieces), {"finish_reason": "stop"}]
    events = (f"data: {json.dumps({'choices': [each]})}\n\n".encode() for each in choices)
    head = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nConnection: close\r\n\r\n"
    return Reply(raw=[head, *events, b"data: [DONE]\n\n"])


def rough_count(text):
    return len(re.findall(r"[A-Za-z]{1,8}|\S", text))


class ScriptedServer:
    """`respond` is a str, a Reply, or a function from the request's JSON to either.

    With `window`, a request that does not fit is refused as llama.cpp does it, and kept in
    `overflows`. `tells_window` adds /props and `tokenizes` adds /tokenize, which uses `count`.
    `routes` maps any other path to its JSON, or to a function from the request to a Reply.
    `requests` holds the chat requests, `headers` their headers, and `paths` every path asked for.
    `tls` is a server's `SSLContext`.

    The reader's questions go to `read`, of the same kinds as `respond`, and into `readings`.
    """

    def __init__(
        self,
        respond="Hello.",
        *,
        window=None,
        count=rough_count,
        tells_window=False,
        tokenizes=False,
        routes=None,
        port=0,
        tls=None,
    ):
        self.respond, self.window, self.count = respond, window, count
        self.tells_window, self.tokenizes, self.routes = tells_window, tokenizes, routes or {}
        self.requests, self.headers, self.paths, self.overflows = [], [], [], []
        self.read, self.readings = ScriptedReader(), []
        self.stopping = threading.Event()
        self.connections = set()
        self._arrived = threading.Condition()
        self._http = _Server(("127.0.0.1", port), _Handler)
        self._http.script = self
        self.port = self._http.server_address[1]
        if tls:
            self._http.socket = tls.wrap_socket(self._http.socket, server_side=True)
        self.base_url = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}/v1"

    def endpoint(self, **settings):
        return {"base_url": self.base_url, "model": "scripted", **settings}

    def start(self):
        threading.Thread(target=self._http.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def stop(self):
        if self.stopping.is_set():
            return
        self.stopping.set()
        self._http.shutdown()
        self._http.server_close()
        for connection in list(self.connections):
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    def wait_for_requests(self, number, timeout=30):
        with self._arrived:
            arrived = self._arrived.wait_for(lambda: len(self.requests) >= number, timeout)
        assert arrived, f"{len(self.requests)} of {number} requests arrived"

    def prompt_tokens(self, request):
        texts = [message.get("content") or "" for message in request["messages"]]
        texts += [json.dumps(m["tool_calls"]) for m in request["messages"] if m.get("tool_calls")]
        texts += [json.dumps(tool) for tool in request.get("tools", ())]
        return 3 + sum(5 + self.count(text) for text in texts)

    def answer(self, path, request, headers):
        self.paths.append(path)
        if path in self.routes:
            route = self.routes[path]
            return route(request) if callable(route) else Reply(body=route)
        if path.endswith("/v1/chat/completions"):
            return self._chat(request, headers)
        if path == "/v1/models":
            return Reply(body={"object": "list", "data": [{"id": "scripted", "object": "model"}]})
        if path == "/props" and self.tells_window:
            return Reply(body={"default_generation_settings": {"n_ctx": self.window}})
        if path == "/tokenize" and self.tokenizes:
            return Reply(body={"tokens": [0] * self.count(request["content"])})
        return Reply(status=404, body={"error": {"message": "Not found"}})

    def _chat(self, request, headers):
        reads = is_reading(request["messages"])
        with self._arrived:
            (self.readings if reads else self.requests).append(request)
            self.headers += [] if reads else [headers]
            number = len(self.requests)
            self._arrived.notify_all()
        tokens = self.prompt_tokens(request)
        cap = request.get("max_tokens") or request.get("max_completion_tokens") or 0
        if self.window and tokens + cap > self.window:
            self.overflows.append(request)
            error = {
                "message": "the request exceeds the available context size",
                "type": "exceed_context_size_error",
                "n_prompt_tokens": tokens,
                "n_ctx": self.window,
            }
            return Reply(status=400, body={"error": error})
        respond = self.read if reads else self.respond
        reply = respond(request) if callable(respond) else respond
        reply = Reply(reply) if isinstance(reply, str) else reply
        self.stopping.wait(reply.delay)
        if reply.body is not None or reply.hang_up or reply.raw:
            return reply
        body = (
            self._completion(reply, tokens, number)
            if reply.status == 200
            else {"error": {"message": reply.text or "Scripted failure"}}
        )
        return Reply(status=reply.status, body=body, headers=reply.headers)

    def _completion(self, reply, prompt_tokens, number):
        message = {"role": "assistant", "content": reply.text}
        if reply.reasoning:
            message["reasoning_content"] = reply.reasoning
        for index, (name, arguments) in enumerate(reply.tool_calls):
            raw = arguments if isinstance(arguments, str) else json.dumps(arguments)
            call = {"id": f"call_{number}_{index}", "type": "function"}
            call["function"] = {"name": name, "arguments": raw}
            message.setdefault("tool_calls", []).append(call)
        finish = reply.finish_reason or ("tool_calls" if reply.tool_calls else "stop")
        if reply.prompt_tokens is not None:
            prompt_tokens = reply.prompt_tokens
        return {
            "object": "chat.completion",
            "choices": [{"index": 0, "message": message, "finish_reason": finish}],
            "usage": {
                "prompt_tokens": prompt_tokens,
                "completion_tokens": self.count(reply.text or ""),
            },
        }


class _Server(ThreadingHTTPServer):
    request_queue_size = 256


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.server.script.connections.add(self.connection)
        try:
            with contextlib.suppress(ConnectionError):  # Clients time out and get killed.
                super().handle()
        finally:
            self.server.script.connections.discard(self.connection)

    def do_POST(self):
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        reply = self.server.script.answer(self.path, json.loads(raw or "{}"), headers)
        for piece in reply.raw or ():
            self.wfile.write(piece)
            if self.server.script.stopping.wait(reply.pause):
                break
        if reply.hang_up or reply.raw:
            self.close_connection = True
            return
        body = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        self.send_response(reply.status)
        for name, value in {"Content-Type": "application/json", **reply.headers}.items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST

    def log_message(self, *_):
        pass
