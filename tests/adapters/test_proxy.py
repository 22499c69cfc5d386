import json
import threading
from contextlib import contextmanager
from http.client import HTTPConnection

import httpx2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphlore import InvalidInput
from graphlore.adapters import chat_formats
from graphlore.adapters.conversation import TURN_CHARS, ConversationMemory
from graphlore.adapters.proxy import Proxy, endpoint, listen
from tests.adapters.helpers import ASKED, QUESTION, example, turns
from tests.adapters.model_server import ANSWER, ModelServer
from tests.remote.team_server import files_holding

CHAT = "/v1/chat/completions"


@contextmanager
def proxied(memory, url):
    """On leaving, every turn has been recorded."""
    target = endpoint(url)
    with listen(0, target) as listener:
        server = Proxy(target, ConversationMemory(memory)).server()
        base_url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        serving = threading.Thread(target=server.run, args=([listener],))
        serving.start()
        try:
            with httpx2.Client(base_url=base_url, timeout=60) as client:
                yield client
        finally:
            server.should_exit = True
            serving.join()


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("path", [CHAT, "/v1/responses", "/v1/messages"])
def test_traffic_is_unchanged_and_the_turn_is_kept(knowing, upstream, path, stream):
    upstream.compresses = path == CHAT
    body = {"input" if "responses" in path else "messages": ASKED, "stream": stream}
    content, target = json.dumps(body, indent=3).encode(), f"{path}?v=a%2Fb"
    with (
        proxied(knowing, f"{upstream.url}/base/") as client,
        client.stream("POST", target, content=content, headers={"X-Mine": "1"}) as reply,
    ):
        assert [b"".join(reply.iter_raw())] == upstream.sent
    (seen,) = upstream.seen
    assert (seen.path, seen.content) == (f"/base{target}", content)
    sent = dict(reply.request.headers) | {"host": upstream.url.removeprefix("http://")}
    assert seen.headers == {name: sent[name] for name in sent if name != "connection"}
    assert reply.headers["x-request-id"] == "r1"
    assert turns(knowing) == [QUESTION, ANSWER]
    assert len(knowing.kept(origin="captured")["memories"]) == 2


def test_a_stream_is_passed_on_as_it_comes(knowing, upstream):
    upstream.may_finish.clear()
    with (
        proxied(knowing, upstream.url) as client,
        client.stream("POST", CHAT, json={"messages": ASKED, "stream": True}) as reply,
    ):
        assert "assistant" in next(reply.iter_lines())
    assert turns(knowing) == [QUESTION]


def test_an_answer_that_breaks_off_does_so_for_the_client_too(knowing, upstream):
    upstream.breaks_off = True
    with proxied(knowing, upstream.url) as client, pytest.raises(httpx2.TransportError):
        client.post(CHAT, json={"messages": ASKED, "stream": True})
    assert turns(knowing) == [QUESTION]


def test_turns_are_bounded_and_hold_no_key(knowing, upstream, home):
    (home / ".graphloreignore").write_text("payroll/\n")
    upstream.say = lambda body: "word " * 10_000
    prompt = "Try opensesame on postgres://app:hunter2hunter2@db/x for payroll/june.csv \ud83d"
    messages = [{"role": "system", "content": "canary"}, {"role": "user", "content": prompt}]
    with proxied(knowing, upstream.url) as client:
        for _ in range(2):
            body = json.dumps({"messages": messages})
            client.post(CHAT, content=body, headers={"Authorization": "Bearer opensesame"})
    asked, answer = knowing.kept(kind="turn")["memories"][::-1]
    assert asked["text"].startswith("Try [REDACTED] on postgres://app:")
    assert len(knowing.show(answer["id"])["text"]) == TURN_CHARS
    for word in ("opensesame", "hunter2", "canary", "june.csv"):
        assert not files_holding(home, word)


def test_an_injected_memory_is_not_recorded_again(knowing, upstream, home):
    context = ConversationMemory(knowing).context(QUESTION, "s")
    chat = chat_formats.read_chat(CHAT, json.dumps({"messages": ASKED}).encode())
    with proxied(knowing, upstream.url) as client:
        client.post(CHAT, content=chat.with_context(context))
    assert turns(knowing) == [QUESTION, ANSWER]


def test_errors_other_paths_and_a_pause_leave_nothing(knowing, upstream):
    with proxied(knowing, upstream.url) as client:
        assert client.get("/v1/models").json()["object"] == "list"
        upstream.say = lambda body: 401
        assert client.post(CHAT, json={"messages": ASKED}).status_code == 401
        upstream.say = lambda body: ANSWER
        knowing.pause()
        assert client.post(CHAT, json={"messages": ASKED}).status_code == 200
    assert turns(knowing) == []


def test_it_serves_no_web_page_and_no_other_endpoint(knowing, upstream):
    with ModelServer() as other, proxied(knowing, f"{upstream.url}/base") as client:
        assert client.get("/", headers={"Origin": other.url}).status_code == 403
        assert client.get("/", headers={"Host": "elsewhere.test"}).status_code == 421
        connection = HTTPConnection("127.0.0.1", client.base_url.port)
        connection.request("GET", "/%2e%2e/admin")
        assert connection.getresponse().status == 400
        connection.close()
        client.get("/v1/models", headers={"Host": other.url.removeprefix("http://")})
    assert [seen.path for seen in upstream.seen + other.seen] == ["/base/v1/models"]


def test_an_unreachable_endpoint_is_named(knowing):
    with ModelServer() as stopped:
        pass
    with proxied(knowing, stopped.url) as client:
        reply = client.post(CHAT, json={"messages": ASKED})
    assert reply.status_code == 502 and "out of reach" in reply.text


@pytest.mark.parametrize(
    "url", ["localhost:1", "ftp://a.test", "https://u:p@a.test", "http://a.test"]
)
def test_a_bad_endpoint_is_refused(url):
    with pytest.raises(InvalidInput):
        endpoint(url)


NAMES = st.sampled_from(["messages", "role", "content", "type", "text", "choices", "delta", "user"])
VALUES = st.recursive(
    st.none() | st.integers() | NAMES,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(NAMES, inner, max_size=3),
    max_leaves=8,
)


@given(VALUES)
def test_any_json_is_read_or_passed_over(value):
    chat = chat_formats.read_chat(CHAT, json.dumps({"messages": [value, *ASKED]}).encode())
    assert chat.prompt == QUESTION
    assert json.loads(chat.with_context("context"))["messages"][0] == value
    assert isinstance(chat_formats.whole_answer(json.dumps(value).encode()), str)
    assert not chat_formats.streamed_answer([json.dumps(value), "[DONE]"])[1]


@pytest.mark.slow
def test_the_documented_example_runs(upstream):
    assert f"assistant: {ANSWER}" in example("proxy", upstream.url, "m")
