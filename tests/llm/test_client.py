import gzip
import itertools
import ssl

import pytest
import trustme

from tests.llm.asking import ask, in_turn
from tests.support.model_server import Reply
from timmy_contrib.agent.chat import ModelError
from timmy_contrib.llm.embeddings import embedder_for

OK = b"HTTP/1.1 200 OK\r\n"
VECTOR = {"/v1/embeddings": {"data": [{"index": 0, "embedding": [1, 0]}]}}


def endless(start, piece):
    return itertools.chain([start], itertools.repeat(piece, 6000))


def test_chat_and_embeddings_go_through_the_openai_package(serve, client_of, monkeypatch):
    import openai

    paths, post = [], openai.OpenAI.post

    def spy(client, path, **options):
        paths.append(path)
        return post(client, path, **options)

    monkeypatch.setattr(openai.OpenAI, "post", spy)
    server = serve(routes=VECTOR)
    assert ask(client_of(server)).text == "Hello."
    assert embedder_for(server.endpoint()).embed(["a\ud800"]) == [[1, 0]]
    assert paths == ["/chat/completions", "/embeddings"]


def test_only_known_headers_are_sent(serve, client_of, monkeypatch):
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "User-Agent: other\nHost: other")
    server = serve(Reply("Hello.", headers={"Set-Cookie": "visitor=1"}))
    for _ in range(2):
        ask(client_of(server))
    assert server.headers[1] == {
        "host": f"127.0.0.1:{server.port}",
        "accept": "application/json",
        "user-agent": "evennia-timmy",
        "content-type": "application/json",
        "content-length": server.headers[1]["content-length"],
    }


def test_a_password_in_the_address_is_sent(serve, client_of):
    server = serve()
    ask(client_of(server.endpoint(base_url=server.base_url.replace("//", "//ana:p%40ss@"))))
    assert server.headers[0]["authorization"] == "Basic YW5hOnBAc3M="


def test_one_connection_serves_call_after_call(serve, client_of):
    server = serve()
    ask(client_of(server))
    (connection,) = server.connections
    ask(client_of(server))
    assert server.connections == {connection}


@pytest.mark.parametrize(
    "start",
    [
        OK + b"X-Wait: ",
        OK + b"Content-Length: 9000\r\n\r\n",
        OK + b"\r\n",
        b"HTTP/1.1 400 No\r\n\r\n",
    ],
    ids=["headers", "body", "body of untold length", "error"],
)
def test_an_answer_that_trickles_meets_the_deadline(serve, client_of, start):
    server = serve()
    client = client_of(server.endpoint(timeout=1))
    ask(client)  # The deadline must also hold on a connection that is used again.
    server.respond = Reply(raw=endless(start, b"a"), pause=0.05)
    with pytest.raises(ModelError, match="timed out"):
        ask(client)


@pytest.mark.parametrize(
    "reply",
    [
        Reply(raw=[OK + b"Content-Length: 15000000\r\n\r\n"], pause=60),
        Reply(raw=endless(OK + b"\r\n", b" " * 4096)),
        Reply(raw=endless(b"HTTP/1.1 400 No\r\n\r\n", b" " * 4096)),
        Reply(body=gzip.compress(b" " * 2**20), headers={"Content-Encoding": "gzip"}),
    ],
    ids=["announced", "unannounced", "error", "compressed"],
)
def test_a_huge_answer_is_refused_and_the_next_is_read(serve, client_of, reply):
    client = client_of(serve(in_turn(reply, "Small.")))
    with pytest.raises(ModelError, match="too large"):
        ask(client)
    assert ask(client).text == "Small."


def test_https_on_loopback_trusts_ssl_cert_file(serve, client_of, monkeypatch, tmp_path):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    server = serve(tls=tls)
    with pytest.raises(ModelError, match="certificate"):
        ask(client_of(server.endpoint(name="untrusted")))
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    assert ask(client_of(server)).text == "Hello."


def test_a_proxy_is_not_used_for_loopback(serve, client_of, monkeypatch):
    proxy = serve()
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", proxy.base_url.removesuffix("/v1"))
    assert ask(client_of(serve())).text == "Hello."
    assert not proxy.paths
