"""The disk, the clock, a rival and the log itself go wrong under a working server."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager, suppress

import pytest

from conftest import require
from integration.load import Refused, agent_at_server
from tests import disk
from tests.processes import run_json, texts

A_DAY_BEHIND = """
import sys
from datetime import datetime, timedelta
import graphlore.log.chain, graphlore.index.journal, runpy

class Behind(datetime):
    @classmethod
    def now(cls, tz=None):
        return datetime.now(tz) - timedelta(days=1)
    fromisoformat = datetime.fromisoformat

for name, module in list(sys.modules.items()):
    is_of_the_log = name.startswith(("graphlore.log.", "graphlore.index."))
    if is_of_the_log and getattr(module, "datetime", None) is datetime:
        module.datetime = Behind
assert graphlore.log.chain.datetime is Behind
runpy.run_module("graphlore", run_name="__main__")
"""

NOTE = {"text": "poison", "kind": "note"}
POISONS = [
    ("memory.recorded", {}, {"kind": "note"}),
    ("memory.recorded", {}, {"text": "poison"}),
    ("memory.recorded", {}, NOTE | {"about": 7}),
    ("memory.recorded", {}, NOTE | {"session": {"a": 1}}),
    ("memory.recorded", {}, NOTE | {"importance": "high"}),
    ("memory.recorded", {"valid_from": "soon"}, NOTE),
    ("memory.recorded", {"expires_at": "2030-01-01"}, NOTE),
    ("memory.recorded", {"valid_to": "2030-01-01T00:00:00Z"}, NOTE),
    ("memory.recorded", [], NOTE),
    ("link.recorded", {}, NOTE),
    ("memory.retracted", {}, {}),
    ("memory.forgotten", {"erases": 7}, {}),
    ("log.forked", {"scope": None}, {}),
]


@pytest.fixture
def full_disk(home):
    """Gives a context in which a server finds the disk full: a tmpfs, or else a limit."""
    require(None if sys.platform == "linux" else "filling a disk needs Linux")
    home.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=16m,mode=700", "tmpfs", home]
    if shutil.which("mount") and subprocess.run(mount, capture_output=True).returncode == 0:
        yield lambda server: filled(home / "ballast")
        subprocess.run(["umount", "--lazy", home], check=True)
    else:
        yield lambda server: limited(server.pid, disk.segment().stat().st_size + 2000)


@contextmanager
def filled(ballast):
    with suppress(OSError), ballast.open("wb", buffering=0) as file:
        while True:
            file.write(os.urandom(1 << 20))
    yield
    ballast.unlink()


@contextmanager
def limited(pid, size):
    import resource  # which Windows lacks

    before = resource.prlimit(pid, resource.RLIMIT_FSIZE)
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (size, before[1]))
    yield
    resource.prlimit(pid, resource.RLIMIT_FSIZE, before)


def test_a_full_disk(store, full_disk):
    with agent_at_server() as agent:
        agent.work()
        agent.assert_heals()
        with full_disk(agent.server):
            # The first may fit in the log's last block, and then find no room in the index.
            with pytest.raises(Refused, match=r"nothing was written.*(full|space|large|I/O)"):
                agent.work(50)
            with pytest.raises(Refused, match="nothing was written"):
                agent.write(" and more" * 1000)
            assert "Note on ada1x" in texts(agent.call("recall", query="ada1x"))
            for word in agent.acknowledged:
                assert "damaged" not in agent.ask(word)
            assert agent.call("status")["memories"] >= 3
        agent.work()
        agent.assert_heals()
        assert agent.call("status")["memories"] == len(agent.acknowledged)


def test_two_servers_project_one_log_and_one_clock_is_set_back(store):
    behind = [sys.executable, "-c", A_DAY_BEHIND]
    with agent_at_server("ada") as ada, agent_at_server("bo", behind) as bo:
        old = ada.call("remember", text="walrus old", key="walrus")
        with ada.working():
            bo.work(10)
            new = bo.call("remember", text="walrus new", key="walrus")
        assert new["superseded"] == [old["id"]]
        with bo.working():
            ada.work()
            ada.server.kill()
        bo.assert_heals(ada)
        assert texts(bo.call("recall", query="walrus")) == ["walrus new"]

    types = [json.loads(line)["type"] for line in disk.lines()]
    assert 0 < types.count("log.redated") < 12, "the two clocks go on correcting each other"
    if store == "neo4j":
        rows = run_json("cypher", "MATCH (m:Memory {scope: $scope}) RETURN m.id AS id")["rows"]
        written = [old["id"], new["id"], *ada.acknowledged.values(), *bo.acknowledged.values()]
        assert sorted(row["id"] for row in rows) == sorted(written)


def test_poisoned_events_are_passed_over_and_named(store, home):
    with agent_at_server() as agent:
        first = agent.acknowledged[agent.write()]
        with agent.working(), disk.open_chain().appending() as batch:
            secret = batch.add("memory.recorded", "bo", {}, {"text": ["zqcanary"], "kind": "note"})
            for type, links, body in POISONS:
                batch.add(type, "bo", links, body)
            batch.add("memory.recorded", "bo", {}, NOTE, id=first)
        assert all(f"passed over: {secret.seq}, " in lacks for lacks in agent.work())

        agent.call("forget", id=secret.id)
        assert disk.files_holding(home, b"zqcanary") == []
        five = ", ".join(str(secret.seq + n) for n in range(1, 6))
        named = f"malformed events are passed over: {five} and {len(POISONS) + 1 - 5} more"
        agent.assert_heals(lacking=named)
        assert agent.call("recall", query="poison")["hits"] == []
        assert agent.call("brief")["degraded"] == [named]
        assert run_json("rebuild")["degraded"] == [named]
        agent.assert_heals(lacking=named)
