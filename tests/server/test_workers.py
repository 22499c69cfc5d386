"""`serve --workers`: several processes that behave as one server."""

import json
import os
import re
import signal
import socket
import time
from contextlib import ExitStack, closing, contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path

import pytest

from tests.console.site import Visitor, words
from tests.metrics.test_exposition import scrape
from tests.processes import eventually, run
from tests.remote.team_server import Server

pytestmark = pytest.mark.skipif(not Path("/proc").is_dir(), reason="finds workers in /proc")


def workers_of(server):
    children = Path(f"/proc/{server.process.pid}/task/{server.process.pid}/children").read_text()
    commands = {int(pid): Path(f"/proc/{pid}/cmdline").read_bytes() for pid in children.split()}
    return [pid for pid, command in commands.items() if b"spawn_main" in command]


@contextmanager
def without(worker):
    """Freeze one worker, so that the other takes every new connection."""
    os.kill(worker, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(worker, signal.SIGCONT)


def is_listening(server):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", server.port)) == 0


def test_workers_share_writes_metrics_keys_rate_limits_and_sessions(tmp_path):
    options = {"rate_limit": 0.001}  # one call for each key
    with Server(tmp_path, "--workers", 2, **options) as server:
        first, second = workers_of(server)
        alice, bob, carol = (server.key(user) for user in ("alice", "bob", "carol"))
        asking = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
        asking["params"] = {"name": "recall", "arguments": {"query": "walrus"}}
        with without(first), server.open(alice) as memory:
            memory.remember("The walrus is asleep.")
        with without(second):
            assert server.request("/mcp", asking, alice)[0] == 429
            assert "The walrus is asleep." in server.request("/mcp", asking, bob)[1]
            total = scrape(server)
            assert total("verb_seconds_count", verb="remember") == 1
            assert total("verb_seconds_count", verb="recall") == 1
            assert total("errors_total", kind="rate_limited") == 1
        assert run("key", "revoke", "carol", GRAPHLORE_HOME=str(server.home)).returncode == 0
        for worker in (first, second):
            with without(worker):
                assert server.request("/mcp", asking, carol)[0] == 401

        os.kill(first, signal.SIGKILL)

        @eventually
        def it_is_replaced_and_nothing_is_uncounted():
            assert len(set(workers_of(server)) - {first}) == 2
            total = scrape(server)
            assert (total("workers"), total("verb_seconds_count", verb="recall")) == (2, 1)

        server.process.terminate()
        assert server.process.wait(120) == 0
        assert not is_listening(server)


@pytest.mark.slow
def test_a_console_session_holds_at_every_worker_and_a_killed_server_leaves_none(tmp_path):
    with Server(tmp_path, "--workers", 2, "--no-key") as server:
        first, second = workers_of(server)
        link = re.search(r"/enter\S+", (tmp_path / "server.log").read_text())[0]
        with server.open("") as memory:
            id = memory.remember("The walrus is asleep.")["id"]
        with Visitor(server.url) as visitor, Visitor(server.url) as stranger:
            visitor.headers["Connection"] = "close"
            visitor.follow_redirects = False
            with without(first):
                assert visitor.get(link).status_code == 303
                page = f"/memories/{id}"
                assert visitor.submit(f"{page}/pin", page).status_code == 303
            with without(second):
                assert stranger.get(link).status_code == 401
                with_notice, after = (words(visitor.get(page)) for _ in range(2))
                assert "walrus" in after and len(with_notice) > len(after)
                form = {"csrf": visitor.csrf, "once": "a double click", "text": "It is awake."}
                corrected = visitor.post(f"{page}/correct", data=form).headers["location"]
            with without(first):
                assert visitor.post(f"{page}/correct", data=form).headers["location"] == corrected
        server.kill()

        @eventually
        def the_port_is_free():
            assert not is_listening(server)


@pytest.mark.slow
def test_ctrl_c_lets_a_worker_finish_its_calls(tmp_path):
    with Server(tmp_path, "--workers", 2, "--no-key") as server, ExitStack() as stack:
        slow_sender = stack.enter_context(closing(HTTPConnection("127.0.0.1", server.port)))
        slow_sender.request("GET", "/healthz")
        slow_sender.getresponse().read()
        body = json.dumps({"verb": "status", "arguments": {}}).encode()
        headers = {"Content-Type": "application/json", "Content-Length": str(len(body))}
        slow_sender.request("POST", "/api", body[:1], headers)
        workers = workers_of(server)
        time.sleep(1)
        for pid in (server.process.pid, *workers):  # as a terminal does, in the worst order
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGINT)
            time.sleep(0.3)
        slow_sender.send(body[1:])
        assert slow_sender.getresponse().status == 200
        assert server.process.wait(120) == 0
    assert '"error"' not in (tmp_path / "server.log").read_text()


def test_workers_need_http():
    assert "--workers needs --http" in run("serve", "--workers", "2").stderr
