"""The log is the only truth: all else comes back from it, and damage to it is never served."""

import os
import random
import shutil
import sqlite3
import time
from contextlib import closing

import pytest

import graphlore
from graphlore import LogError
from graphlore.catalog import CATALOG
from graphlore.projection import projector
from graphlore.runtime.workspace import Workspace
from graphlore.settings import load_settings
from graphlore.store.neo4j.connection import Connection
from tests import disk
from tests.disk import texts


def fill(memory):
    memory.remember("walrus port 80", key="port", at="2024-01-01", session="s")
    memory.remember("walrus port 443", key="port", at="2024-03-01", session="s")
    memory.retract(memory.remember("walrus mistake", session="s")["id"])
    memory.forget(memory.remember("walrus secret", session="s")["id"])
    memory.remember("The narwhal lives in src/sea.py", about=["narwhal"], session="s")
    memory.link("walrus", "fears", "narwhal")


def answers(memory):
    views = [{}, {"history": True}, {"as_of": "2024-02-01"}]
    found = [memory.recall("walrus port", about=["walrus"], **view) for view in views]
    assert all(answer["hits"] and not answer["degraded"] for answer in found)
    hits = [[(hit["cite"], hit["text"], hit["flags"]) for hit in a["hits"]] for a in found]
    return hits, memory.show("narwhal")


def test_a_rebuild_gives_equal_answers(model, memory):
    fill(memory)
    before = answers(memory)
    assert memory.rebuild()["memories"] == 4
    assert answers(memory) == before


@pytest.mark.parametrize("has_searched", [False, True])
def test_a_search_sees_a_rebuild_that_begins_and_ends_within_it(memory, monkeypatch, has_searched):
    memory.remember("walrus one")
    memory.remember("walrus two", about=["seal"])
    with graphlore.open() as reader, closing(Workspace(load_settings(), CATALOG)) as other:
        if has_searched:
            reader.recall("walrus")
        rebuilt = other.project()
        store, keyword = type(rebuilt.store), type(rebuilt.store).keyword

        def search_an_empty_store(*arguments):
            monkeypatch.setattr(store, "keyword", keyword)
            time.sleep(0.2)  # for the other lane, which then finds one of the two
            rebuilt.projector.start_over()
            found = keyword(*arguments)
            rebuilt.catch_up()
            return found

        monkeypatch.setattr(store, "keyword", search_an_empty_store)
        found = reader.recall("walrus", about=["seal"])
    assert sorted(texts(found)) == ["walrus one", "walrus two"]


def test_a_search_after_another_process_has_rebuilt_ends_though_writes_go_on(memory, monkeypatch):
    def write_behind_its_back():
        with disk.open_chain().appending() as batch:
            batch.add("memory.recorded", "ada", {}, {"text": "walrus two", "kind": "note"})

    def search_beside_a_writer(*arguments):
        write_behind_its_back()
        searches.append(arguments)
        assert len(searches) <= 2
        return keyword(*arguments)

    memory.remember("walrus one")
    with closing(Workspace(load_settings(), CATALOG)) as other:
        other.project().projector.start_over()
        other.project().catch_up()
        store = type(other.project().store)
    searches, keyword = [], store.keyword
    write_behind_its_back()
    monkeypatch.setattr(store, "keyword", search_beside_a_writer)
    assert "walrus one" in texts(memory.recall("walrus"))


def test_damaged_clues_of_a_note_are_rebuilt(memory):
    memory.remember("Tokens expire after 15 minutes")
    with closing(sqlite3.connect(disk.folder() / "index.sqlite")) as db, db:
        assert db.execute("UPDATE note_clues SET subjects = 'x' || subjects").rowcount == 1
    assert texts(memory.recall("tokens")) == ["Tokens expire after 15 minutes"]


def test_a_new_projection_version_rebuilds_the_store(memory, monkeypatch):
    fill(memory)
    before = answers(memory)
    monkeypatch.setattr(projector, "VERSION", projector.VERSION + 1)
    assert answers(memory) == before


def test_a_store_that_is_behind_catches_up(memory):
    memory.remember("walrus one")
    with disk.open_chain().appending() as batch:
        batch.add("memory.recorded", "ada", {}, {"text": "walrus two", "kind": "note"})
    assert sorted(texts(memory.recall("walrus"))) == ["walrus one", "walrus two"]
    assert memory.status()["lag"] == 0


def scramble(path, start):
    with path.open("r+b") as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(start)
        file.write(random.Random(0).randbytes(max(0, size - start)))


SPOILERS = {
    "deleted": lambda path: path.unlink(),
    "emptied": lambda path: path.write_bytes(b""),
    "halved": lambda path: os.truncate(path, path.stat().st_size // 2),
    "garbage": lambda path: scramble(path, 0),
    "garbage after the first pages": lambda path: scramble(path, 8192),
}


@pytest.mark.parametrize("spoil", SPOILERS)
@pytest.mark.parametrize("files", ["index.sqlite", "store.sqlite"])
@pytest.mark.parametrize("while_open", [False, True], ids=["closed", "open"])
def test_a_deleted_or_corrupt_index_comes_back(home, spoil, files, while_open):
    if while_open and os.name != "posix":
        pytest.skip("an open file cannot be deleted here")
    options = {"similar": False}
    with graphlore.open(**options) as memory:
        fill(memory)
    with graphlore.open(**options) as memory:
        before = answers(memory)
        if not while_open:
            memory.close()
        for path in home.rglob(files):
            SPOILERS[spoil](path)
        with memory if while_open else graphlore.open(**options) as memory:
            assert answers(memory) == before
            memory.remember("a beluga")
            assert texts(memory.recall("beluga"))[0] == "a beluga"


@pytest.mark.parametrize("where", ["schema", "value"])
def test_bytes_that_are_not_text_count_as_corruption(where):
    with graphlore.open() as memory:
        cite = memory.remember("walrus")["cite"]
    path = disk.folder() / "store.sqlite"
    word = cite.partition(":")[2].encode() if where == "value" else b"TABLE cursor"
    assert word in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(word, b"\xf9" * len(word)))
    with graphlore.open() as memory:
        assert texts(memory.recall("walrus")) == ["walrus"]


def test_a_corrupt_vector_cache_comes_back(home, model):
    with graphlore.open() as memory:
        memory.remember("The walrus sleeps on the ice")
    for path in home.rglob("*.sqlite"):
        scramble(path, 0)
    with graphlore.open() as memory:
        answer = memory.recall("Where does that sea mammal rest?")
        assert (texts(answer), answer["degraded"]) == (["The walrus sleeps on the ice"], [])


@pytest.mark.parametrize("nodes", ["n", "n:Cursor", "n:Memory"])
def test_a_graph_deleted_while_open_comes_back(neo4j, memory, nodes):
    fill(memory)
    before = answers(memory)
    scope = memory.cypher("RETURN $scope AS scope")["rows"][0]["scope"]
    connection = Connection(load_settings())
    connection.row(f"MATCH ({nodes} {{scope: $scope}}) DETACH DELETE n", scope=scope)
    connection.close()
    assert answers(memory) == before


def test_moving_to_neo4j_is_setting_the_uri(neo4j, home, monkeypatch):
    with monkeypatch.context() as patch:
        patch.delenv("GRAPHLORE_NEO4J_URI")
        with graphlore.open() as memory:
            fill(memory)
            before = answers(memory)
            assert memory.status()["store"] == "embedded"
    with graphlore.open() as memory:
        assert answers(memory) == before
        assert memory.status()["store"] == "neo4j"
        memory.forget(memory.recall("443")["hits"][0]["id"])
        assert disk.files_holding(home, b"port 443") == []


def test_diverged_copies_of_a_log_do_not_overwrite_each_other(store, home, tmp_path):
    with graphlore.open() as memory:
        memory.remember("walrus shared")
    copy = shutil.copytree(home, tmp_path / "copy")
    with graphlore.open() as ours, graphlore.open(home=copy) as theirs:
        for round in "12":
            ours.remember(f"walrus ours {round}")
            theirs.remember(f"walrus theirs {round}")
        for name, memory in {"ours": ours, "theirs": theirs}.items():
            expected = {"walrus shared", f"walrus {name} 1", f"walrus {name} 2"}
            assert set(texts(memory.recall("walrus"))) == expected
            assert memory.verify()["ok"]
        assert ours.status()["events"] + theirs.status()["events"] == 8 + (store == "neo4j")


def test_a_log_restored_from_a_backup_takes_the_store_back_with_it(memory):
    memory.remember("walrus one")
    backup = {path: path.read_bytes() for path in (disk.segment(), disk.folder() / "log.head")}
    memory.remember("walrus two")
    for path, content in backup.items():
        path.write_bytes(content)
    memory.remember("walrus three")
    assert sorted(texts(memory.recall("walrus"))) == ["walrus one", "walrus three"]


@pytest.mark.parametrize(
    ("old", "new"),
    [(b"costs 10", b"costs 99"), (b"costs 10", b"costs 1000"), (b'"seq":2,', b'"seq":7,')],
    ids=["body", "longer body", "header"],
)
def test_a_damaged_event_is_never_served_and_is_back_once_restored(memory, old, new):
    written = memory.remember("walrus costs 10")
    memory.remember("walrus is fine")
    disk.replace(old, new)
    for _ in range(2):
        answer = memory.recall("walrus costs")
        assert texts(answer) == ["walrus is fine"]
        assert "graphlore verify" in answer["degraded"][0]
        assert memory.verify()["fault"]["seq"] == 2
        assert not memory.verify(written["cite"])["ok"]
        with pytest.raises((LogError, graphlore.NotFound)):
            memory.show(written["id"])
        memory.rebuild()

    disk.replace(new, old)
    assert memory.verify()["ok"]
    answer = memory.recall("walrus costs")
    assert (texts(answer)[0], answer["degraded"]) == ("walrus costs 10", [])


def test_a_cut_off_tail_is_named_in_every_answer(memory):
    memory.remember("walrus one")
    memory.remember("walrus two")
    disk.rewrite(disk.lines()[:-1])
    for _ in range(2):
        answer = memory.recall("walrus")
        assert texts(answer) == ["walrus one"]
        assert "damaged at event 3" in answer["degraded"][0]
        memory.remember("a beluga")


def test_a_search_is_repeated_if_another_process_remakes_the_store_meanwhile(memory, monkeypatch):
    id = memory.remember("The walrus is asleep.")["id"]
    store = memory.workspace.project().store
    keyword, searches = store.keyword, []

    def while_it_is_remade(*arguments):
        searches.append(arguments)
        if len(searches) > 2:  # the first is made without asking for the cursor
            return keyword(*arguments)
        monkeypatch.setattr(projector, "VERSION", projector.VERSION + 1)  # as corrected dates do
        with graphlore.open() as other:
            other.workspace.project().projector.cursor()
            found = keyword(*arguments)
            other.workspace.project().catch_up()
        return found

    monkeypatch.setattr(store, "keyword", while_it_is_remade)
    assert [hit["id"] for hit in memory.recall("asleep")["hits"]] == [id]
