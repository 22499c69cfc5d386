"""How long a client waits for a team server that is frozen, slow or busy."""

import json
import os
import signal
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from hypothesis import given
from hypothesis import strategies as st

import graphlore
from graphlore import StoreUnavailable
from graphlore.errors import ServerBusy
from graphlore.remote import transport
from graphlore.remote.retry_after import seconds_in
from graphlore.reply import Reply
from tests.remote.team_server import texts


@pytest.mark.skipif(os.name != "posix", reason="freezes a process")
def test_a_frozen_server_is_noticed_long_before_a_call_times_out(server):
    token = server.key("alice")
    server.process.send_signal(signal.SIGSTOP)
    with server.open(token, server_timeout=5) as memory:
        with pytest.raises(StoreUnavailable, match="does not answer"):  # and not "timed out"
            memory.recall("walrus")
        assert "does not answer" in memory.remember("The walrus is asleep.")["degraded"][0]
    server.process.send_signal(signal.SIGCONT)
    with server.open(token) as memory:
        assert texts(memory, "walrus") == ["The walrus is asleep."]


@contextmanager
def stand_in(answer, check_seconds=0):
    """A server that is alive, and answers each call with `answer()`. Yields its address."""

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            time.sleep(check_seconds)
            self.send_response(200)
            self.end_headers()

        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            status, headers, body = answer()
            self.send_response(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


DONE = 200, {}, Reply({"seq": 2}, "Done.").as_json()


@pytest.mark.parametrize(("slowdown", "check_seconds"), [(1, 0), (20, 2)], ids=["slow", "starved"])
def test_a_server_that_is_slow_but_alive_is_waited_for(monkeypatch, slowdown, check_seconds):
    def slowly():
        time.sleep(2.5)  # longer than a frozen one is given
        return DONE

    monkeypatch.setattr(transport, "slowdown", lambda: slowdown)
    with (
        stand_in(slowly, check_seconds) as url,
        graphlore.open(server=url, server_timeout=5) as memory,
    ):
        assert memory.whoami()["seq"] == 2


def test_a_busy_server_is_asked_again_only_when_it_said():
    asked = []

    def busy_once():
        asked.append(time.monotonic())
        return DONE if asked[1:] else (503, {"Retry-After": "1"}, "from a proxy")

    with stand_in(busy_once) as url, graphlore.open(server=url) as memory:
        assert memory.remember("Sent twice.")["seq"] == 2
    assert asked[1] - asked[0] >= 1


def test_the_spool_and_other_processes_leave_a_busy_server_alone(home):
    asked = []

    def busy():
        asked.append(True)
        return 503, {"Retry-After": "60"}, {"error": "ServerBusy", "message": "busy"}

    with stand_in(busy) as url:
        for text in ("One.", "Two."):
            with graphlore.open(server=url, server_timeout=5) as memory:
                assert "is busy" in memory.remember(text)["degraded"][0]
                with pytest.raises(ServerBusy, match="try again in"):
                    memory.whoami()
    assert (len(asked), len(list(home.glob("spool/*/*.json")))) == (1, 2)


@given(st.none() | st.text() | st.integers().map(str))
def test_any_retry_after_gives_a_wait_within_reason(header):
    assert 1 <= seconds_in(header) <= 60
