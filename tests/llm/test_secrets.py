import traceback

import pytest

from tests.llm.asking import ask
from tests.support.model_server import Reply
from timmy_contrib.agent.chat import ModelError
from timmy_contrib.llm import Endpoint, diagnose

KEY = "gsk_Zq81xVery9Kw47"


def test_openai_variables_reach_no_endpoint_that_did_not_name_them(serve, client_of, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, KEY)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"Authorization: {KEY}\nX-Token: {KEY}")
    monkeypatch.delenv("UNSET_KEY", raising=False)
    server = serve()
    ask(client_of(server))
    ask(client_of(server.endpoint(api_key_env="UNSET_KEY")))
    assert len(server.headers) == 2
    assert KEY not in str(server.headers)


def test_the_named_key_is_sent(serve, client_of, monkeypatch):
    monkeypatch.setenv("MODEL_KEY", f"{KEY}\n")
    server = serve()
    ask(client_of(server.endpoint(api_key_env="MODEL_KEY")))
    assert server.headers[0]["authorization"] == f"Bearer {KEY}"


def test_a_redirect_is_not_followed(serve, client_of):
    elsewhere = serve()
    location = {"Location": f"{elsewhere.base_url}/chat/completions"}
    with pytest.raises(ModelError, match="307"):
        ask(client_of(serve(Reply(status=307, headers=location))))
    assert not elsewhere.paths


@pytest.mark.parametrize("fault", ["echo", "down", "unsendable key"])
def test_no_key_or_address_is_shown(serve, client_of, problems, monkeypatch, fault):
    monkeypatch.setenv("MODEL_KEY", KEY + "é" * (fault == "unsendable key"))
    server = serve()
    server.respond = Reply(f"Bad key {KEY} (gsk_****Kw47) at {server.base_url}", status=401)
    if fault == "down":
        server.stop()
    settings = server.endpoint(api_key_env="MODEL_KEY")
    client, endpoint = client_of(settings), Endpoint.from_settings(settings)
    with pytest.raises(ModelError) as error:
        ask(client)
    trace = "".join(traceback.format_exception(error.value))
    shown = repr([trace, problems, client.health(), endpoint, diagnose(endpoint)])
    assert problems
    for secret in ("Kw47", "127.0.0.1", f":{server.port}"):
        assert secret not in shown


def test_a_missing_key_is_pointed_out(serve, client_of):
    with pytest.raises(ModelError, match="no key was sent"):
        ask(client_of(serve(Reply("Unauthorized", status=401))))
