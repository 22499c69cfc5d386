"""`doctor` and `rebuild` mend whatever happens to the files that are made from the log."""

import random
import shutil
import sqlite3
from contextlib import closing

import pytest

import graphlore
from graphlore.checkout.cache import Cache
from graphlore.features.learning import tables
from graphlore.features.missions import tables as board
from graphlore.index.journal import Journal
from graphlore.log.projects import project_names
from graphlore.projection.projector import Projector
from graphlore.settings import load_settings
from graphlore.store.neo4j.connection import Connection
from tests import disk
from tests.disk import texts
from tests.projection.test_recovery import fill
from tools import tour
from tools.tour.stage import set_up


def mended(memory):
    report = memory.doctor()
    assert report["ok"], report
    return [
        check["name"]
        for check in report["checks"]
        if "damaged" in check["detail"] or "anew" in check["detail"]
    ]


def answers(memory):
    views = [{}, {"history": True}, {"as_of": "2024-02-01"}, {"kind": "note"}]
    questions = ["walrus port", "Which sea animal lives in src/sea.py?"]
    found = [memory.recall(question, **view) for question in questions for view in views]
    hits = [
        [(h["cite"], h["text"], h["flags"], round(h["score"], 2)) for h in a["hits"]] for a in found
    ]
    return hits, [a["degraded"] for a in found], memory.show("narwhal"), memory.task_list()


def flip_a_bit(path, chance):
    """In a byte that is in use: most of a small file is empty space."""
    data = bytearray(path.read_bytes())
    data[chance.choice([n for n, byte in enumerate(data) if byte])] ^= 1 << chance.randrange(8)
    path.write_bytes(data)


@pytest.mark.parametrize("cure", ["doctor", "rebuild"])
@pytest.mark.parametrize("flips", [12, pytest.param(120, marks=pytest.mark.slow)])
def test_no_flipped_bit_in_a_sqlite_file_outlives_the_cure(home, model, tmp_path, cure, flips):
    with graphlore.open() as memory:
        fill(memory)
        memory.task_add(title="Feed the walrus")
        expected = answers(memory)
    sound, files = shutil.copytree(home, tmp_path / "sound"), sorted(home.glob("[pv]*/**/*.sqlite"))
    assert len(files) == 3  # the index, the store and the vector cache
    outlived = {}
    for seed in range(flips):
        shutil.rmtree(home)
        shutil.copytree(sound, home)
        flip_a_bit(files[seed % 3], random.Random(seed))
        try:
            with graphlore.open() as memory:
                assert getattr(memory, cure)().get("ok", True)
                assert answers(memory) == expected
                memory.remember("walrus port 8080", key="port")
                assert memory.recall("8080")["hits"][0]["text"] == "walrus port 8080"
        except Exception as error:  # noqa: BLE001 - they are counted
            outlived[seed] = files[seed % 3].name, repr(error)[:200]
    assert outlived == {}


@pytest.mark.parametrize(
    ("file", "statement", "check"),
    [
        ("index.sqlite", "UPDATE memories SET retraction = NULL", "index"),
        ("index.sqlite", "UPDATE progress SET latest = 'soon'", "index"),
        ("store.sqlite", "UPDATE standing SET valid_to = 0", "store"),
        ("store.sqlite", "INSERT INTO words (words) VALUES ('delete-all')", "store"),
        ("store.sqlite", "UPDATE embedded SET seq = 99", "store"),
        ("store.sqlite", "UPDATE vectors SET vector = zeroblob(length(vector))", "vectors"),
    ],
)
def test_doctor_names_and_mends_wrong_values(model, file, statement, check):
    with graphlore.open() as memory:
        fill(memory)
        expected = answers(memory)
        with closing(sqlite3.connect(disk.folder() / file)) as db, db:
            db.execute(statement)
        assert mended(memory) == [check]
        assert (answers(memory), mended(memory)) == (expected, [])


@pytest.mark.parametrize(
    "change",
    [
        "SET m.status = 'current'",
        "SET m.terms = 'seal'",
        "MATCH (m)-[r:MENTIONS]->() DELETE r",
    ],
)
def test_doctor_mends_a_graph_that_was_edited(neo4j, model, memory, change):
    fill(memory)
    expected, scope = answers(memory), memory.workspace.project().store.scope
    assert mended(memory) == []
    with closing(Connection(load_settings())) as connection:
        connection.row(f"MATCH (m:Memory {{scope: $scope}}) {change}", scope=scope)
    assert mended(memory) == ["store"]
    assert answers(memory) == expected


def test_doctor_finds_nothing_to_mend_after_every_kind_of_event(tmp_path):
    with set_up(tmp_path / "tour", embedder="none") as stage, pytest.MonkeyPatch.context() as patch:
        patch.setattr(Journal, "reindex", lambda self: None)  # the tour ends with a rebuild
        patch.setattr(Projector, "start_over", lambda self: None)
        tour.take(stage)
    for project in project_names(stage.home):
        with graphlore.open(project, home=stage.home) as memory:
            opened = memory.workspace.project()
            assert opened.journal.agrees_with_log(), project
            assert "anew" not in memory.doctor(format="text"), project


def test_a_damaged_answer_about_a_checkout_is_worked_out_again(tmp_path):
    path = tmp_path / "cache.sqlite"
    Cache(path).put(("moved",), "stamp", "walrus.py")
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("UPDATE answers SET answer = replace(answer, 'w', 'v')")
    assert Cache(path).get(("moved",), "stamp", lambda: "walrus.py") == "walrus.py"


@pytest.mark.parametrize("bug", ["1 / 0", "db.execute('SELECT absent FROM memories')"])
def test_a_bug_in_a_feature_is_logged_and_named_and_costs_no_memory(
    memory, monkeypatch, caplog, bug
):
    def apply(self, db, event):
        if event.type == "memory.recorded":
            db.execute("UPDATE totals SET memories = 99")
            eval(bug)

    memory.remember("walrus one")
    with monkeypatch.context() as patch:
        patch.setattr(tables.Marks, "apply", apply)
        assert memory.rebuild()["memories"] == 1
        memory.remember("walrus two")
        answer = memory.recall("walrus")
    assert sorted(texts(answer)) == ["walrus one", "walrus two"]
    assert answer["degraded"][0].startswith(
        "a bug in Marks left its part of these events out: 2, 3"
    )
    assert [bool(record.exc_info) for record in caplog.records if "reducer" in record.msg] == [
        True
    ] * 2
    assert memory.rebuild()["degraded"] == []


def test_a_bug_in_an_events_own_reducer_refuses_a_write_and_is_named_in_a_replay(monkeypatch):
    with graphlore.open() as memory:
        memory.task_add(title="Feed the walrus")
        with monkeypatch.context() as patch:
            patch.setitem(board._BY_SUBJECT, "task", lambda db, event: {}["bug"])
            with pytest.raises(KeyError):
                memory.task_add(title="Feed the narwhal")
            assert any("a bug in Board" in lack for lack in memory.rebuild()["degraded"])
        assert memory.rebuild()["degraded"] == []
        assert [task["title"] for task in memory.task_list()["tasks"]] == ["Feed the walrus"]
