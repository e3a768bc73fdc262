"""The ways in which OpenAI-compatible servers differ and fail."""

import json
import logging
import threading
import time
from contextlib import closing

import pytest

from benchmarks.chat_server import MODEL, ChatServer, Response, refusal, said
from pith.engine.assistant import client
from pith.engine.assistant.client import HELLO, Server
from pith.engine.assistant.connection import Connection, address
from pith.engine.assistant.prompts import BadReplyError, Prompt
from pith.engine.errors import InputError
from tests.assistants import KEY, capable

ASKING = Prompt("Reply", {"some": "data"}, HELLO.reply)


@pytest.fixture
def server(chat):
    with closing(Server(Connection(chat.url, MODEL, KEY))) as opened:
        yield opened


def fault_of(connection):
    with closing(Server(connection)) as server, pytest.raises(InputError) as raised:
        server.check()
    assert "\n" not in str(raised.value)
    return str(raised.value)


def posts(chat):
    return [asked for asked in chat.asked if asked.body]


def test_a_wrong_key_is_named_and_never_repeated(chat, caplog):
    caplog.set_level(logging.DEBUG)
    assert "did not accept the key" in fault_of(Connection(chat.url, MODEL, "sk-wrong-4321"))
    assert "wants a key" in fault_of(Connection(chat.url, MODEL))
    chat.reply = lambda asked: refusal(402, f"No credit\non {KEY}")
    assert "No credit on [key]" in fault_of(Connection(chat.url, MODEL, KEY))
    assert "sk-" not in caplog.text + repr(Connection(chat.url, MODEL, KEY))


def test_a_wrong_model_gets_the_servers_list(chat):
    assert "has no model gpt. The server lists: another, stand-in." in fault_of(
        Connection(chat.url, "gpt", KEY)
    )
    chat.models = ["only.gguf"]  # such a server would answer to any name
    assert "lists: only.gguf" in fault_of(Connection(chat.url, "gpt", KEY))
    assert "/v1" in fault_of(Connection(chat.url.removesuffix("/v1"), MODEL, KEY))


def test_a_dead_server():
    with ChatServer(capable) as gone:
        pass
    assert "cannot be reached" in fault_of(Connection(gone.url, MODEL))


def test_a_request_that_times_out_is_not_paid_for_again(chat, monkeypatch):
    monkeypatch.setenv("PITH_ASSISTANT_TIMEOUT", "1")
    over = threading.Event()
    chat.reply = lambda asked: over.wait(30)
    assert "did not reply within 1 seconds" in fault_of(Connection(chat.url, MODEL, KEY))
    over.set()
    assert len(posts(chat)) == 1


def test_retry_after_holds_every_request_back(chat, server):
    replies = iter([refusal(429, "slow down", Retry_After="1")])
    chat.reply = lambda asked: next(replies, None) or capable(asked)
    first = threading.Thread(target=server.ask, args=(ASKING,))
    first.start()
    while not server._client._client._not_before:
        time.sleep(0.01)
    server.ask(ASKING)
    first.join()
    refused, *later = chat.asked
    assert len(later) == 2
    assert min(asked.time for asked in later) - refused.time >= 1


def test_a_long_retry_after_ends_the_work(chat):
    chat.reply = lambda asked: refusal(429, "Quota spent", Retry_After="3600")
    assert "no more requests for now: Quota spent" in fault_of(Connection(chat.url, MODEL, KEY))
    assert len(posts(chat)) == 1


def test_a_passing_fault_is_waited_out(chat, server):
    replies = iter([refusal(503, "Loading model", Retry_After="0.01")] * client.RETRIES)
    chat.reply = lambda asked: next(replies, None) or capable(asked)
    assert json.loads(server.ask(ASKING)) == {"ready": True}


@pytest.mark.parametrize("names_them", [True, False])
def test_options_that_are_refused_are_left_out(chat, server, names_them):
    def reasoning(asked):
        for option in {"temperature", "max_tokens"} & set(asked.body):
            return refusal(400, f"Unsupported parameter: '{option}'" if names_them else "No")
        return capable(asked)

    chat.reply = reasoning
    server.check()
    before = len(chat.asked)
    server.ask(ASKING)
    assert len(chat.asked) == before + 1
    assert ("response_format" in chat.asked[-1].body) == names_them


def test_empty_content_under_a_schema(chat, server):
    chat.reply = lambda asked: said("", reasoning_content='{"ready": true}')
    assert server.ask(ASKING) == '{"ready": true}'
    chat.reply = lambda asked: said("" if "response_format" in asked.body else "{}")
    server.check()
    assert server.ask(ASKING) == "{}"


@pytest.mark.parametrize(
    ("response", "words"),
    [
        (said('{"rea', "length"), "cut off"),
        (said(None), "empty"),
        (refusal(400, "the request exceeds the available context size"), "context size"),
        (Response(200, {"choices": []}), "OpenAI-compatible"),
        (Response(200, "<html>", {"Content-Type": "text/html"}), "OpenAI-compatible"),
    ],
)
def test_replies_that_a_smaller_request_may_mend(chat, server, response, words):
    chat.reply = lambda asked: response
    with pytest.raises(BadReplyError, match=words):
        server.ask(ASKING)


def test_nothing_follows_a_redirect_or_a_proxy(chat, monkeypatch):
    with ChatServer(capable) as other:
        for name in ("HTTP_PROXY", "http_proxy"):
            monkeypatch.setenv(name, other.url.removesuffix("/v1"))
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        chat.reply = lambda asked: Response(307, {}, {"Location": f"{other.url}/chat/completions"})
        assert "(307)" in fault_of(Connection(chat.url, MODEL, KEY))
    assert not other.asked


def test_what_was_set_for_openai_goes_to_no_other_server(chat, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "theirs")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: theirs\nX-Gateway: theirs")
    chat.key = ""
    with closing(Server(Connection(chat.url, MODEL))) as server:
        server.check()
    assert len(chat.asked) == 2
    assert not any("theirs" in str(asked.headers) for asked in chat.asked)


@pytest.mark.parametrize(
    "typed",
    ["localhost:11434", "ftp://a/v1", "http://me:pw@a/v1", "http://a/v1?key=pw", "http://[a"],
)
def test_an_address_is_whole_and_holds_no_secret(typed):
    with pytest.raises(InputError, match="address") as raised:
        address(typed)
    assert "pw" not in str(raised.value)


def test_an_address_as_people_copy_it():
    assert address(" https://a.example/v1/chat/completions/ ") == "https://a.example/v1"
    assert Connection("http://a/v1", "/home/me/small.gguf").name == "small.gguf"
    assert Connection("http://a/v1", "maker/model").name == "maker/model"
