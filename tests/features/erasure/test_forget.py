"""What is forgotten is nowhere, and stays so."""

import hashlib

import pytest

import graphlore
from graphlore import NotFound
from graphlore.embed.embedder import Embedder
from graphlore.settings import DEFAULT_EMBEDDER
from tests import disk
from tests.disk import texts

CANARY = "zqcanary"
SHORT = f"The {CANARY} password opens src/{CANARY}.py"


def whole_graph(memory):
    queries = ["MATCH (x {scope: $scope})", "MATCH ({scope: $scope})-[x]->()"]
    # As pairs, since a whole node is shown without its search terms.
    pairs = "RETURN [name IN keys(x) | [name, x[name]]]"
    return str([memory.cypher(f"{query} {pairs}")["rows"] for query in queries]).lower()


def test_a_forgotten_canary_is_in_no_file_node_or_relationship(home, model, memory, store):
    names = {name: f"{CANARY}-{name}" for name in ("key", "ref", "session", "speaker", "kind")}
    kept = memory.remember("The walrus password is public")["id"]
    ids = [
        memory.remember(SHORT, about=[CANARY], meta={CANARY: CANARY}, **names)["id"],
        memory.remember(f"A long story of the {CANARY} and its password. " * 60)["id"],
        memory.link(kept, f"{CANARY}-relation", f"{CANARY}-target")["id"],
    ]
    memory.retract(ids[1], f"it names the {CANARY}")
    assert SHORT in texts(memory.recall(f"{CANARY} password"))
    embedder = Embedder(DEFAULT_EMBEDDER, home / "vectors", wait_seconds=120)
    vector = embedder.question(SHORT).tobytes()[:64]
    traces = [CANARY.encode(), vector, hashlib.sha256(SHORT.encode()).digest()[:16]]
    assert all(disk.files_holding(home, trace) for trace in traces)
    assert store == "embedded" or CANARY in whole_graph(memory)

    for id in ids:
        memory.forget(id)
    for _ in range(2):
        assert CANARY not in str(memory.recall(f"{CANARY} password", history=True)["hits"])
        assert memory.verify()["ok"]
        assert [disk.files_holding(home, trace) for trace in traces] == [[], [], []]
        assert store == "embedded" or CANARY not in whole_graph(memory)
        memory.rebuild()
    assert texts(memory.recall("walrus password")) == ["The walrus password is public"]


def test_forget_reaches_a_torn_copy_and_a_damaged_line(home):
    with graphlore.open() as memory:
        id = memory.remember(SHORT)["id"]
        memory.remember("walrus")
        held = disk.lines()
        disk.rewrite([*held, held[1][:-5]])
        memory.remember("walrus again")
        disk.replace(held[1], held[1].replace(b'"agent":"agent"', b'"agent":"other"'))
        memory.forget(id)
        assert disk.files_holding(home, CANARY.encode()) == []
        assert memory.verify()["fault"]["seq"] == 2


def test_forgetting_a_version_does_not_revive_the_one_before(memory):
    old = memory.remember("port 80", key="port")["id"]
    memory.forget(memory.remember("port 443", key="port")["id"])
    for _ in range(2):
        assert texts(memory.recall("port")) == []
        assert memory.show(old)["flags"] == ["superseded"]
        memory.rebuild()
    memory.remember("port 8443", key="port")
    assert texts(memory.recall("port")) == ["port 8443"]


def test_a_forgotten_id_is_named_and_a_retry_brings_nothing_back(memory):
    written = memory.remember("port 80", ref="r1")
    tombstone = memory.forget(written["id"])
    assert memory.forget(written["id"]) == tombstone
    for verb in (memory.show, memory.retract):
        with pytest.raises(NotFound, match="was forgotten"):
            verb(written["id"])
    assert not memory.verify(written["cite"])["ok"]
    assert "forgotten" in memory.remember("port 80", ref="r1", format="text")
    assert memory.status()["memories"] == 0
