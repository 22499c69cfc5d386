"""The rules and the dashboard, with promtool and with a real Prometheus."""

import json
import math
import re
import shutil
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import urlencode, urlsplit
from urllib.request import Request, urlopen

import pytest
import yaml

from conftest import require
from graphlore.metrics import OBJECTIVES
from tests.processes import eventually, http_server, process

ROOT = Path(__file__).parent.parent
RULES = ROOT / "dashboards/prometheus"
DASHBOARD = json.loads((ROOT / "dashboards/grafana/dashboards/graphlore.json").read_text())
CLIENTS = 8


def program(name):
    require(not shutil.which(name) and f"{name} is not installed; Debian's prometheus has it")
    return name


@pytest.mark.parametrize("check", ["check config prometheus.yml", "test rules alerts.test.yml"])
def test_promtool_passes(check):
    command = [program("promtool"), *check.split()]
    done = subprocess.run(command, cwd=RULES, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_each_alert_has_a_case_and_a_runbook_entry():
    manual = (ROOT / "docs/operations.md").read_text(encoding="utf-8")
    (group,) = yaml.safe_load((RULES / "alerts.yml").read_text())["groups"]
    for rule in group["rules"]:
        link = f"docs/operations.md#{rule['alert'].lower()}"
        assert rule["annotations"]["runbook"] == link
        assert f"\n### {rule['alert']}\n" in manual
        assert link in (RULES / "alerts.test.yml").read_text()


def test_the_rules_hold_the_objectives_of_the_code():
    edges = re.findall(r'objective="(\w+)", le="(.+?)"', (RULES / "recording.yml").read_text())
    assert {name: float(edge) for name, edge in edges} == OBJECTIVES


@contextmanager
def prometheus(folder, target):
    """With the project's own configuration, at a quicker pace. Yields a function that queries."""
    config = yaml.safe_load((RULES / "prometheus.yml").read_text())
    # A scrape may take no longer than its interval, and a busy machine needs over a second.
    config["global"] = {"scrape_interval": "2s", "evaluation_interval": "1s"}
    config["rule_files"] = [str(RULES / name) for name in config["rule_files"]]
    config["scrape_configs"][0]["static_configs"] = [{"targets": [target]}]
    (folder / "prometheus.yml").write_text(yaml.safe_dump(config))
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"

    def query(expression):
        try:
            with urlopen(f"http://{address}/api/v1/query?{urlencode({'query': expression})}") as r:
                found = json.load(r)["data"]["result"]
        except OSError as error:  # it may still be starting
            raise AssertionError(f"{expression}: {error}") from error
        return [series["metric"] for series in found if math.isfinite(float(series["value"][1]))]

    # Debian's build would otherwise use the system's configuration and data.
    places = [f"--config.file={folder}/prometheus.yml", f"--storage.tsdb.path={folder}/samples"]
    with process([program("prometheus"), f"--web.listen-address={address}", *places]):
        yield query


def call(url, tool, **arguments):
    params = {"name": tool, "arguments": arguments | {"format": "json"}}
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
    headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    with urlopen(Request(f"{url}/mcp", body.encode(), headers)) as reply:
        result = json.load(reply)["result"]
    assert not result.get("isError"), result
    return json.loads(result["content"][0]["text"])


@contextmanager
def load(url, clients):
    stop, numbers = threading.Event(), count()

    def agent():
        while not stop.wait(0.3):
            n = next(numbers)
            call(url, "remember", text=f"Job {n} retries its upload", about=[f"jobs/{n % 5}.py"])
            call(url, "recall", query=f"What does jobs/{n % 5}.py do when an upload fails?")

    with ThreadPoolExecutor(clients) as pool:
        running = [pool.submit(agent) for _ in range(clients)]
        try:
            yield
        finally:
            stop.set()
    for client in running:
        client.result()


def assert_every_panel_has_data(query):
    for panel in DASHBOARD["panels"]:
        for target in panel["targets"]:
            expression = target["expr"].replace("$__rate_interval", "1m")
            if "process_" not in expression or Path("/proc").is_dir():
                assert query(expression.replace("$door", "(http|stdio)")), panel["title"]


def test_a_real_prometheus_sees_calls_wait_and_be_refused(tmp_path):
    def write(n):
        with suppress(HTTPError):
            call(server.url, "remember", text=f"Note {n}")

    limits = {"GRAPHLORE_CALLS_AT_ONCE": "1", "GRAPHLORE_MAX_WAIT": "0.2"}
    with (
        http_server(**limits) as server,
        prometheus(tmp_path, urlsplit(server.url).netloc) as query,
        ThreadPoolExecutor(30) as pool,
    ):

        @eventually
        def it_is_scraped():
            assert query("up == 1")

        @eventually
        def both_alerts_are_pending():
            list(pool.map(write, range(30)))
            for alert in ("GraphloreRefusingCalls", "GraphloreCallsWaiting"):
                assert query(f'ALERTS{{alertname="{alert}"}}')


@pytest.mark.one_release
@pytest.mark.slow
def test_a_real_prometheus_sees_a_slow_and_then_a_frozen_neo4j(neo4j, proxy, tmp_path):
    with (
        http_server() as server,
        prometheus(tmp_path, urlsplit(server.url).netloc) as query,
    ):

        def expect(expression, series=1):
            def check():
                assert len(query(expression)) == series, expression

            eventually(check)

        # An alert is listed as soon as its condition holds, while it waits out its `for`.
        expect("up == 1")
        with load(server.url, 1):
            eventually(lambda: assert_every_panel_has_data(query))

        proxy.delay = 0.2
        with load(server.url, CLIENTS):
            expect('ALERTS{alertname="GraphloreFastBurn"}', len(OBJECTIVES))

        proxy.delay = 0
        expect("graphlore_projection_lag_events == 0")
        proxy.flowing.clear()
        call(server.url, "remember", text="Written while Neo4j was frozen")
        assert call(server.url, "recall", query="frozen")["degraded"]
        expect('graphlore_objective_seconds_count{objective="context", outcome="degraded"} > 0')
        expect('ALERTS{alertname="GraphloreStoreStuck"}')

        proxy.flowing.set()
        expect('ALERTS{alertname="GraphloreStoreStuck"}', 0)
        expect("graphlore_projection_lag_events == 0")
