"""What Neo4j keeps of a forgotten memory, and the way to purge it that docs/erasure.md gives."""

import shutil

import numpy as np
import pytest
from tenacity import retry, stop_after_delay, wait_fixed

import graphlore
from conftest import require
from graphlore.embed.embedder import Embedder
from graphlore.settings import DEFAULT_EMBEDDER
from integration.neo4j_server import Neo4jServer, why_unavailable
from tests.disk import texts

CANARY = "zqcanary"
SECRET = f"The {CANARY} password opens src/{CANARY}.py, and nobody but {CANARY} may be told of it"
KEPT = [f"The walrus number {number} sleeps on the ice" for number in range(20)]

# A server that has just started can be slow enough to count as away.
patiently = retry(stop=stop_after_delay(120), wait=wait_fixed(2), reraise=True)


def residue(folder, traces):
    """By file, the traces in it. Neo4j packs and compresses some strings, so it is a floor."""
    files = {path: path.read_bytes() for path in sorted(folder.rglob("*")) if path.is_file()}
    found = {
        path.relative_to(folder).as_posix(): {name for name, trace in traces if trace in data}
        for path, data in files.items()
    }
    return {path: names for path, names in found.items() if names}


def traces_of_the_secret(home):
    vector = Embedder(DEFAULT_EMBEDDER, home / "vectors", wait_seconds=120).question(SECRET)[:4]
    spellings = (np.asarray(vector, each).tobytes() for each in ("<f4", ">f4", "<f8", ">f8"))
    return [("words", CANARY.encode()), *(("vector", spelled) for spelled in spellings)]


@patiently
def rebuild(memory, expected):
    rebuilt = memory.rebuild()
    assert (rebuilt["memories"], rebuilt["degraded"]) == (expected, [])
    assert set(texts(memory.recall("walrus", limit=50))) >= set(KEPT)


@patiently
def forget(memory, id):
    assert "degraded" not in memory.forget(id)
    everything = str(memory.cypher("MATCH (n) RETURN [name IN keys(n) | n[name]]")["rows"])
    assert "walrus" in everything and CANARY not in everything


def purge(server):
    for folder in ("databases", "transactions"):
        shutil.rmtree(server.directory / "data" / folder / "neo4j")


@pytest.mark.slow
def test_deleting_the_database_purges_what_neo4j_keeps(home, model, tmp_path, monkeypatch):
    require(why_unavailable())
    server, traces = Neo4jServer(tmp_path / "neo4j"), traces_of_the_secret(home)
    for name, value in server.environment().items():
        monkeypatch.setenv(name, value)

    with server, graphlore.open() as memory:
        id = memory.remember(SECRET, about=[CANARY])["id"]
        for text in KEPT:
            memory.remember(text)
        rebuild(memory, len(KEPT) + 1)
        forget(memory, id)
    left = residue(server.directory, traces)
    print(*(f"{path}: {', '.join(sorted(names))}" for path, names in left.items()), sep="\n")
    assert any(path.startswith("data/transactions/neo4j/") for path in left)

    purge(server)
    with server, graphlore.open() as memory:
        rebuild(memory, len(KEPT))
    assert residue(server.directory, traces) == {}
    assert residue(server.directory, [("kept", b"walrus")])
