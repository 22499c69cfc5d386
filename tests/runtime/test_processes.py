"""Several processes on one project, and processes that die."""

import os
import random
import sys
import time
from contextlib import ExitStack
from subprocess import PIPE

import pytest

import graphlore
from tests.processes import process, run_json, stdio_server

# Each prints an id once its write is acknowledged. All start on a line of input, at one moment.
WRITER = """
import sys, graphlore
with graphlore.open() as memory:
    print("ready", flush=True)
    sys.stdin.readline()
    for number in range(int(sys.argv[2])):
        print(memory.remember(sys.argv[1].format(number, writer=sys.argv[3]))["id"], flush=True)
"""
# The server inherits stderr, so that pipe ends only when the server has.
CLIENT = """
import time
from tests.processes import stdio_server
with stdio_server() as wire:
    print(wire.call("remember", text="A client was here.")["id"], flush=True)
    wire.send(id=2, method="tools/call", params={"name": "recall", "arguments": {"query": "here"}})
    time.sleep(600)
"""


def start_writers(stack, count, text, writes):
    command = [sys.executable, "-c", WRITER, text, str(writes)]
    writers = [
        stack.enter_context(process([*command, str(writer)], stdin=PIPE, stdout=PIPE, text=True))
        for writer in range(count)
    ]
    assert [writer.stdout.readline() for writer in writers] == ["ready\n"] * count
    for writer in writers:
        writer.stdin.close()
    return writers


def written_at_once(count, text, writes):
    with ExitStack() as stack:
        writers = start_writers(stack, count, text, writes)
        ids = [id for writer in writers for id in writer.stdout.read().split()]
        assert [writer.wait() for writer in writers] == [0] * count
    return ids


def mentioning(memory, entity):
    return {node["id"] for node in memory.show(entity)["neighbours"]}


def test_eight_processes_make_one_entity(store):
    ids = written_at_once(8, "Sessions are signed as JWT.", 1)
    with graphlore.open() as memory:
        assert mentioning(memory, "JWT") == set(ids) and len(ids) == 8
        if store == "neo4j":
            named = memory.cypher("MATCH (e:Entity {scope: $scope, name: 'JWT'}) RETURN e.id")
            assert len(named["rows"]) == 1
        languages = {name: memory.remember("A language", about=name) for name in ("C", "C++", "C#")}
        for name, written in languages.items():
            assert mentioning(memory, name) == {written["id"]}


def test_four_processes_write_one_chain(store):
    ids = written_at_once(4, "Note {} of writer {writer}", 50)  # repeats would share a place
    with graphlore.open() as memory:
        assert len(set(ids)) == memory.status()["memories"] == 200
        assert {hit["id"] for hit in memory.recall("note", limit=200)["hits"]} == set(ids)
        assert memory.verify()["ok"]


def test_twenty_kills_lose_no_acknowledged_memory(store):
    acknowledged, chance = {}, random.Random(12)
    for round in range(20):
        with ExitStack() as stack:
            (writer,) = start_writers(stack, 1, f"Note about topic{round}x{{}}", 10_000)
            first = writer.stdout.readline()
            assert first, "the writer did not recover from the last kill"
            time.sleep(chance.uniform(0, 0.05))
            writer.kill()
            for number, id in enumerate((first + writer.stdout.read()).split()):
                acknowledged[id] = f"topic{round}x{number}"

    with graphlore.open() as memory:
        assert memory.verify()["ok"]
        for id, topic in acknowledged.items():
            assert id in [hit["id"] for hit in memory.recall(topic)["hits"]]


def test_servers_and_commands_share_a_project(store):
    with stdio_server() as first, stdio_server() as second:
        first.call("remember", text="Lantern one")
        run_json("remember", "Lantern two")
        assert len(second.call("recall", query="lantern")["hits"]) == 2
        run_json("rebuild")
        first.server.kill()
        second.call("remember", text="Lantern three")
        assert len(second.call("recall", query="lantern")["hits"]) == 3
        assert len(run_json("recall", "lantern")["hits"]) == 3


def test_questions_make_no_memories(memory):
    memory.remember("Jobs use Celery.")
    before = memory.status()
    for number in range(50):
        memory.recall(f"Does zeppelin {number} use Celery?")
    assert memory.verify()["activity_events"] >= 50
    after = memory.status()
    assert (after["memories"], after["events"]) == (1, before["events"])
    assert memory.recall("zeppelin")["hits"] == []


@pytest.mark.parametrize("clients", [2, pytest.param(20, marks=pytest.mark.slow)])
def test_a_server_ends_with_its_killed_client(clients, model, pytestconfig):
    path = os.pathsep.join([str(pytestconfig.rootpath), os.getenv("PYTHONPATH", "")])
    options = {"stdout": PIPE, "stderr": PIPE, "env": os.environ | {"PYTHONPATH": path}}
    for _ in range(clients):
        with process([sys.executable, "-c", CLIENT], **options) as client:
            assert client.stdout.readline()
            client.kill()
            _, complaints = client.communicate(timeout=60)
            assert b"Traceback" not in complaints, complaints.decode()
