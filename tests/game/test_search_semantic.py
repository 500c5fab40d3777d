import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.support.archives import add_lines, make_conversation
from tests.support.model_server import Reply, ScriptedServer
from timmy_contrib import search
from timmy_contrib.agent.recall.query import Query
from timmy_contrib.engine.runtime import runtime
from timmy_contrib.models import LineVector
from timmy_contrib.search import calibration, embedding_service, semantic

pytestmark = pytest.mark.django_db

FEAR = "Spiders give me the shivers."
QUESTION = Query("what frightens me?", None)


class Embeddings(BaseHTTPRequestHandler):
    """Knows one meaning: fear."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.texts += request["input"]
        self.server.headers = self.headers
        fearful = ["shivers" in text or "frightens" in text for text in request["input"]]
        data = [{"index": i, "embedding": [f, 1 - f, 0.1]} for i, f in enumerate(map(int, fearful))]
        status, body = self.server.fault or (200, {"data": data})
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *args):
        pass


@pytest.fixture
def endpoint(configure, monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Embeddings) as http:
        http.texts, http.fault = [], None
        http.setting = {"base_url": f"http://127.0.0.1:{http.server_port}/v1", "model": "one"}
        configure(EMBEDDINGS=http.setting)
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        yield http
        http.shutdown()


@pytest.fixture
def talk():
    conversation = make_conversation()
    add_lines(conversation, [FEAR, *(f"Crate {number} has arrived." for number in range(70))])
    return conversation


def similar(talk, query=QUESTION):
    return semantic.similar(query, [talk.pk])


def best(talk, query=QUESTION):
    found = search.find(query, [talk.pk], max_tokens=1000, similar=similar(talk, query))
    return found[0].line.text if found else None


def embed_all(talk):
    while semantic.embed_pending(talk.pk):
        pass


def test_off_by_default(talk):
    assert similar(talk) is None
    assert semantic.embed_pending(talk.pk) is False


def test_lines_not_yet_stored_are_found_without_a_write(endpoint, talk):
    assert best(talk) == FEAR
    assert not LineVector.objects.exists()


def test_stored_lines_are_not_embedded_again(endpoint, talk):
    assert semantic.embed_pending(talk.pk) is True
    assert semantic.embed_pending(talk.pk) is False
    runtime.embedding_services.clear()
    endpoint.texts.clear()
    assert best(talk) == FEAR
    assert endpoint.texts == [QUESTION.text, *calibration.SAMPLE_TEXTS]


def test_the_shortlist_follows_the_archive(endpoint, talk, monkeypatch):
    monkeypatch.setattr(semantic, "SHORTLIST_LINES", 3)
    monkeypatch.setattr(embedding_service, "PAGE_LINES", 16)
    embed_all(talk)
    assert best(talk) == FEAR
    talk.lines.filter(number__in=[1, talk.last_number]).delete()
    assert best(talk) is None
    add_lines(talk, ["Heights give me the shivers."])
    embed_all(talk)
    assert best(talk) == "Heights give me the shivers."


def test_small_talk_costs_no_request(endpoint, talk):
    assert similar(talk, Query("hello!", None)) is None
    assert endpoint.texts == []


def test_a_new_model_embeds_everything_again(endpoint, talk, configure):
    embed_all(talk)
    configure(EMBEDDINGS=endpoint.setting | {"model": "two"})
    assert best(talk) == FEAR
    embed_all(talk)
    assert list(LineVector.objects.values_list("model", flat=True)) == ["two"] * 71


@pytest.mark.parametrize("fault", [(500, {}), (200, {"error": "busy"}), (200, {"data": []})])
def test_a_lost_model_leaves_words_and_one_warning(endpoint, talk, monkeypatch, fault):
    warnings = []
    monkeypatch.setattr(embedding_service.logger, "log_warn", warnings.append)
    monkeypatch.setattr(embedding_service, "RETRY_SECONDS", 0)
    endpoint.fault = fault
    assert semantic.embed_pending(talk.pk) is False
    assert best(talk, Query("what about spiders?", None)) == FEAR
    assert len(warnings) == 1
    endpoint.fault = None
    assert best(talk) == FEAR


def test_a_line_erased_while_it_is_embedded_is_not_stored(endpoint, talk, monkeypatch):
    service = embedding_service.current_service()
    embed = service.embed

    def erase_after(texts):
        result = embed(texts)
        talk.lines.filter(number=1).delete()
        talk.lines.filter(number=2).update(redacted=True)
        return result

    monkeypatch.setattr(service, "embed", erase_after)
    semantic.embed_pending(talk.pk)
    assert min(LineVector.objects.values_list("number", flat=True)) == 3


def test_only_the_named_key_is_sent(endpoint, talk, configure, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, "for-someone-else")
    monkeypatch.setenv("EMBEDDING_KEY", "for-this-server")
    similar(talk)
    assert "for-someone-else" not in str(endpoint.headers)
    configure(EMBEDDINGS=endpoint.setting | {"api_key_env": "EMBEDDING_KEY"})
    similar(talk)
    assert endpoint.headers["Authorization"] == "Bearer for-this-server"


def test_a_model_whose_cosines_are_all_high_recalls_only_what_is_near(talk, configure, monkeypatch):
    """As with E5: any two texts are at 0.8 or more."""
    topics, places = [*calibration.SAMPLES, (QUESTION.text, FEAR)], {}

    def vector(text):
        topic = [0.3 * (text in pair) for pair in topics]
        place = places.setdefault(text, len(places))
        own = [(0.4 if any(topic) else 0.5) * (place == i) for i in range(100)]
        return [1.0, *topic, *own]

    def embed(request):
        return Reply(body={"data": [{"embedding": vector(text)} for text in request["input"]]})

    with ScriptedServer(routes={"/v1/embeddings": embed}) as server:
        configure(EMBEDDINGS=server.endpoint())
        assert best(talk) == FEAR
        assert best(talk, Query("which colour is the castle?", None)) is None


@pytest.mark.external
def test_the_scale_is_minilms():
    service = embedding_service.EmbeddingService(embedding_service.embedder_for("local"))
    scale = calibration.measure(service.embed(calibration.SAMPLE_TEXTS))
    assert vars(scale) == pytest.approx(vars(calibration.Scale()), abs=0.02)


@pytest.mark.external
def test_local_minilm(talk, configure):
    configure(EMBEDDINGS="local")
    add_lines(talk, ["长" * 3000])
    embed_all(talk)
    assert LineVector.objects.count() == 72
    assert best(talk) == FEAR
