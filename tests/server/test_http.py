"""What a server offers over HTTP besides the tools, and whom it refuses."""

import json
import os
import socket
from contextlib import ExitStack, closing
from http.client import HTTPConnection

import pytest
from prometheus_client.parser import text_string_to_metric_families

import graphlore
from tests import disk
from tests.processes import eventually, http_server, run

LAG = "graphlore_projection_lag_events"


def request(server, path, body=None, **headers):
    connection = HTTPConnection(server.url.removeprefix("http://"), timeout=60)
    headers |= {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    connection.request("POST" if body else "GET", path, body and json.dumps(body), headers)
    with connection.getresponse() as response:
        answer = response.status, response.read().decode()
    connection.close()
    return answer


def call(server, tool, /, **arguments):
    params = {"name": tool, "arguments": arguments}
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    return json.loads(request(server, "/mcp", message)[1])["result"]["content"][0]["text"]


def scrape(server):
    families = text_string_to_metric_families(request(server, "/metrics")[1])
    samples = [sample for family in families for sample in family.samples]
    own = [sample for sample in samples if sample.labels.pop("door", "http") == "http"]
    own = [sample for sample in own if sample.labels.pop("outcome", None) != "degraded"]
    return {(sample.name, *sample.labels.values()): sample.value for sample in own}


def test_metrics_count_each_objective_and_lane(model):
    objectives = {"upsert": "0.1", "hybrid": "0.2", "context": "0.3"}
    counts = [("graphlore_objective_seconds_count", name) for name in objectives]
    lanes = ("exact", "keyword", "vector", "traversal")
    counts += [("graphlore_lane_seconds_count", lane) for lane in lanes]
    with http_server() as server:
        before = scrape(server)
        assert [before[count] for count in counts] == [0] * len(counts)
        for name, bound in objectives.items():
            bucket = {"graphlore_objective_seconds_bucket", name, bound}
            assert bucket in map(set, before)
        call(server, "remember", text="Tokens are checked in src/auth/jwt.py.")
        call(server, "link", source="src/auth/jwt.py", relation="uses", target="PyJWT")

        @eventually
        def every_count_moves():
            call(server, "recall", query="What does src/auth/jwt.py check?")
            after = scrape(server)
            assert [count for count in counts if not after[count]] == []
            assert after[LAG,] == 0


def test_the_lag_clears_after_another_process_writes():
    with http_server() as server, graphlore.open() as memory:
        memory.remember("Written beside the server.")

        @eventually
        def it_is_clear():
            assert scrape(server)[LAG,] == 0


def test_with_the_store_down_a_server_is_healthy_and_its_lag_grows():
    with socket.socket() as reserved:  # bound and not listening, so connections are refused
        reserved.bind(("127.0.0.1", 0))
        uri = f"bolt://127.0.0.1:{reserved.getsockname()[1]}"
        with http_server(GRAPHLORE_NEO4J_URI=uri) as server:
            before = scrape(server)[LAG,]
            assert call(server, "remember", text="Kept all the same.").startswith("Remembered")
            assert "degraded:" in call(server, "recall", query="kept")
            assert scrape(server)[LAG,] == before + 1
            status, health = request(server, "/healthz")
            assert (status, json.loads(health)) == (200, {"ok": True, "lag": before + 1})


def test_a_server_whose_calls_all_wait_can_still_be_watched():
    write = json.dumps({"verb": "remember", "arguments": {"text": "Waits for the lock."}})
    with http_server() as server, ExitStack() as stack:
        call(server, "status")
        address = server.url.removeprefix("http://")
        writers = [stack.enter_context(closing(HTTPConnection(address))) for _ in range(45)]
        with disk.open_chain().lock.held():
            for writer in writers:  # more than it has threads for
                writer.request("POST", "/api", write, {"Content-Type": "application/json"})
            for path in ("/healthz", "/metrics") * 3:
                assert request(server, path)[0] == 200
        assert {writer.getresponse().status for writer in writers} == {200}


def test_only_known_hosts_and_origins_are_answered():
    with http_server(GRAPHLORE_ALLOWED_HOSTS="graphlore, memory.test") as server:
        for path in ("/mcp", "/metrics", "/healthz"):
            assert request(server, path, Host="other.test")[0] == 421
        assert request(server, "/mcp", {"id": 1}, Origin="http://other.test")[0] == 403
        for host in ("localhost:8000", "graphlore:8000", "memory.test"):
            assert request(server, "/healthz", Host=host)[0] == 200

        taken = run("serve", "--http", server.url.removeprefix("http://"))
        assert taken.returncode == 1 and "cannot listen" in taken.stderr
        server.terminate()
        assert server.wait(60) == 0 or os.name != "posix"


@pytest.mark.parametrize(
    ("address", "advice"), [("0.0.0.0:0", "leave out --no-key"), ("localhost", "HOST:PORT")]
)
def test_an_unsafe_or_malformed_address_is_refused(address, advice):
    done = run("serve", "--no-key", "--http", address)
    assert done.returncode == 1 and advice in done.stderr
