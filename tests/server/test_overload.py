"""A server with more calls than it can answer, and its readiness."""

import asyncio
import json
import os
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection

import pytest
from fastmcp import Client

import graphlore
from graphlore.errors import ServerBusy
from graphlore.server.turns import MOST_RUNNING
from tests import disk
from tests.metrics.test_exposition import no_neo4j, scrape
from tests.processes import eventually, http_server, texts
from tests.server.test_http import call, request


def post(server, stack, verb, **arguments):
    """Send a call without waiting for its answer."""
    connection = stack.enter_context(closing(HTTPConnection(server.url.removeprefix("http://"))))
    body = json.dumps({"verb": verb, "arguments": arguments})
    connection.request("POST", "/api", body, {"Content-Type": "application/json"})
    return connection


@contextmanager
def all_threads_taken(server):
    call(server, "status")
    with ExitStack() as stack:
        with disk.open_chain().lock.held():
            writers = [post(server, stack, "remember", text="Waits.") for _ in range(MOST_RUNNING)]

            @eventually
            def they_all_run():
                assert scrape(server)("calls_running") == MOST_RUNNING

            yield stack
        assert {writer.getresponse().status for writer in writers} == {200}


def test_the_wait_for_a_turn_counts_against_the_objectives():
    with http_server(GRAPHLORE_CALLS_AT_ONCE="40") as server, ThreadPoolExecutor() as pool:
        with all_threads_taken(server):
            asking = pool.submit(call, server, "recall", query="anything")

            @eventually
            def it_waits():
                assert scrape(server)("calls_waiting") == 1

            time.sleep(1)
        asking.result()
        total = scrape(server)
    assert total("wait_seconds_sum", turn="admitted") > 1
    assert total("verb_seconds_sum", verb="recall") > 1
    for objective in ("hybrid", "context"):
        assert total("objective_seconds_sum", objective=objective) > 1


def test_past_capacity_calls_are_refused_and_no_write_is_lost():
    async def over_mcp():
        async with Client(f"{server.url}/mcp") as client:
            assert await client.list_tools()
            with pytest.raises(Exception, match="server is busy"):
                await client.call_tool("recall", {"query": "anything"})

    limits = {"GRAPHLORE_CALLS_AT_ONCE": "40", "GRAPHLORE_MAX_WAIT": "0.05"}
    with http_server(**limits) as server:
        with all_threads_taken(server) as stack:
            refused = post(server, stack, "remember", text="Refused walrus.").getresponse()
            assert (refused.status, refused.headers["Retry-After"]) == (503, "1")
            asyncio.run(over_mcp())
            with graphlore.open(server=server.url, server_timeout=1) as memory:
                spooled = memory.remember("Spooled walrus.")
                assert spooled["seq"] is None
                with pytest.raises((ServerBusy, graphlore.StoreUnavailable)):
                    memory.recall("walrus")
            total = scrape(server)
            assert total("errors_total", kind="busy") >= 2
            assert total("wait_seconds_count", turn="refused") >= 2
        with graphlore.open(server=server.url) as memory:
            assert texts(memory.recall("walrus")) == ["Spooled walrus."]


def expect_problems(server, *problems):
    @eventually
    def it_says_so():
        status, answer = request(server, "/readyz")
        assert json.loads(answer)["problems"] == list(problems)
        assert status == (503 if problems else 200)


def test_readiness_names_what_keeps_calls_from_working_until_it_is_mended(home):
    with http_server() as server:
        expect_problems(server)
        (home / "keys.json").write_text("{")
        expect_problems(server, "the keys cannot be read")
        assert request(server, "/healthz")[0] == 200
        (home / "keys.json").unlink()
        expect_problems(server)


def test_a_server_is_not_ready_while_its_store_is_down():
    with no_neo4j() as dead, http_server(**dead) as server:
        expect_problems(server, "the store does not answer")


@pytest.mark.skipif(not shutil.which("prlimit"), reason="limits a running process")
@pytest.mark.parametrize(
    ("limit", "problem"),
    [
        ("--fsize=0:", "the home cannot be written to"),
        ("--nofile={}:", "the server is running out of file descriptors"),
    ],
)
def test_a_server_is_not_ready_without_room_or_descriptors(limit, problem):
    with http_server() as server:
        expect_problems(server)
        in_use = len(os.listdir(f"/proc/{server.pid}/fd"))  # noqa: PTH208
        subprocess.run(["prlimit", f"--pid={server.pid}", limit.format(in_use + 2)], check=True)

        @eventually
        def it_says_so():
            assert problem in json.loads(request(server, "/readyz")[1])["problems"]
