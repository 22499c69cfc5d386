"""/metrics and the log, from real servers."""

import json
import socket
import sys
import time
from contextlib import contextmanager
from subprocess import PIPE
from urllib.request import urlopen

from prometheus_client.parser import text_string_to_metric_families

import graphlore
from graphlore.metrics import timings
from graphlore.metrics.timings import Sample, time_hook
from tests.processes import Wire, http_server, process, run, stdio_server
from tests.server.test_http import call, request

CANARY = "canary-7f3a"


def scrape(server):
    """A function that sums the samples of one name that have the given labels."""
    with urlopen(f"{server.url}/metrics") as reply:
        text = reply.read().decode()
    assert CANARY not in text
    samples = [s for family in text_string_to_metric_families(text) for s in family.samples]
    return lambda name, **labels: sum(
        sample.value
        for sample in samples
        if sample.name == f"graphlore_{name}" and labels.items() <= sample.labels.items()
    )


@contextmanager
def no_neo4j():
    with socket.socket() as deaf:  # bound, so that nobody else listens there
        deaf.bind(("127.0.0.1", 0))
        uri = f"bolt://127.0.0.1:{deaf.getsockname()[1]}"
        yield {"GRAPHLORE_NEO4J_URI": uri, "GRAPHLORE_NEO4J_PASSWORD": CANARY}


def test_every_entry_point_is_counted_once_though_two_servers_share_the_home(home):
    with http_server() as first, http_server() as second:
        with stdio_server() as agent:
            agent.call("remember", text=CANARY, project=CANARY)
            agent.call("recall", query=CANARY, project=CANARY)
        assert run("retract", CANARY).returncode == 1
        time_hook(home, 0.02)
        timings.append(home, [Sample(int(time.time()), "hook", "verb", CANARY, 1)])
        timings.append(home, [Sample(int(time.time()), "cli", "verb", "receive", 1)])
        with graphlore.open(server=first.url) as remote:
            remote.recall(CANARY)
            in_status = {(row["door"], row["name"]) for row in remote.status()["timings"]}
        assert {("http", "recall"), ("stdio", "recall"), ("hook", "hook")} <= in_status

        for total in (scrape(first), scrape(first)):
            assert total("verb_seconds_count", verb="recall") == 2
            assert total("objective_seconds_count", door="stdio", objective="context") == 1
            assert total("lane_seconds_count", door="stdio", lane="keyword") > 0
            assert total("tokens_served_total", door="stdio", verb="recall") > 10
            assert total("errors_total") == total("errors_total", door="cli", kind="not_found") == 1
            assert total("verb_seconds_bucket", verb="hook", le="0.025") == 1
            assert total("verb_seconds_count", verb="other") == 1
            assert total("verb_seconds_count", verb="receive") == 1
        assert scrape(second)("verb_seconds_count") == 0


def test_a_dead_neo4j_shows_as_lag_retries_and_degraded_answers():
    with no_neo4j() as dead, http_server(**dead) as server:
        with graphlore.open(server=server.url) as memory:
            memory.remember("Kept in the log")
            scrape(server)
            assert "degraded" in memory.recall("kept", format="text")
        total = scrape(server)
    assert total("objective_seconds_count", outcome="complete") == 0
    assert total("objective_seconds_count", outcome="degraded") == 2
    assert total("degraded_answers_total", verb="recall") == 1
    assert total("retries_total") > 0
    assert total("projection_lag_events") == 2
    assert total("projection_lag_seconds") > 0


def test_a_call_that_reaches_no_verb_is_counted_too():
    with http_server() as server:
        assert request(server, "/api", {"verb": "recollect"})[0] == 400
        assert request(server, "/api", {"verb": "brief"}, **{"Content-Length": "9" * 9})[0] == 413
        assert "task_add: title" in call(server, "more", tool="task_add")
        assert scrape(server)("errors_total", kind="invalid") == 3


def test_a_log_that_cannot_be_read_is_an_error_and_the_scrape_goes_on(home):
    with http_server() as server:
        with graphlore.open(server=server.url) as memory:
            memory.remember("Kept in the log")
        (log,) = home.glob("projects/*/log")
        (log.parent / "restored").mkdir()  # where a file is looked for
        assert scrape(server)("errors_total", kind="log") == 1


# A server whose `link` has the kinds of bug that put their data into a message.
FAULTY = """
import logging, threading, warnings
from graphlore.cli import main
from graphlore.projection import decisions

def link(log, agent, text, *rest, **more):
    library = logging.getLogger("library")
    library.warning(f"formatted {text}")
    library.warning(f"formatted {text} %d", 1)
    library.warning("retried %d times on %r", 3, text)
    warnings.warn(text)
    thread = threading.Thread(target=int, args=[text])
    thread.start()
    thread.join()
    try:
        {}[text]
    except KeyError as error:
        raise RuntimeError(text) from error

decisions.link = link
main()
"""


def test_the_log_is_json_lines_without_text_queries_or_secrets(tmp_path, monkeypatch):
    monkeypatch.setenv("GRAPHLORE_LOG_LEVEL", "info")
    monkeypatch.chdir(tmp_path)  # in a checkout, a read also asks about new commits
    log = tmp_path / "stderr"
    with no_neo4j() as dead, log.open("wb") as stderr:
        for name, value in dead.items():
            monkeypatch.setenv(name, value)
        command = [sys.executable, "-c", FAULTY, "serve"]
        with process(command, stdin=PIPE, stdout=PIPE, stderr=stderr) as server:
            agent = Wire(server)
            server.stdin.write(f"{{not JSON {CANARY}\n".encode())
            agent.send(method="notifications/cancelled", params={"requestId": {CANARY: CANARY}})
            for id, (tool, arguments) in enumerate(
                [
                    ("remember", {"text": CANARY}),
                    ("recall", {"query": CANARY}),
                    ("recall", {"query": "x", "as_of": CANARY}),
                    ("recall", CANARY),
                    (CANARY, {}),
                    ("link", {"source": CANARY, "relation": CANARY, "target": "b"}),
                ],
                start=2,
            ):
                agent.send(
                    id=id, method="tools/call", params={"name": tool, "arguments": arguments}
                )
                next(line for line in server.stdout if json.loads(line).get("id") == id)
            server.stdin.close()
            server.wait()
    assert CANARY not in log.read_text()
    lines = [json.loads(line) for line in log.read_text().splitlines()]
    outcomes = [(line["verb"], line["outcome"]) for line in lines if line["message"] == "call"]
    assert outcomes[1:] == [("recall", "degraded"), ("recall", "invalid"), ("link", "bug")]
    messages = "\n".join(line["message"] for line in lines)
    assert "retried 3 times on (withheld)" in messages
    assert "is unreachable (connection refused)" in messages
    failures = {line["errors"][0]["type"]: line for line in lines if "errors" in line}
    assert "ValueError" in failures
    assert failures["RuntimeError"]["logger"].startswith("fastmcp")
    assert failures["RuntimeError"]["errors"][1]["stack"][-1].endswith(" link")
