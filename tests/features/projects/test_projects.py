"""Listing, renaming, merging and deleting projects."""

import json
import shutil
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

import graphlore
from graphlore.errors import Forbidden, InvalidInput, LogError, NotFound
from graphlore.features.projects import files, merge, runner
from graphlore.index.memory import LINKED, RECORDED
from graphlore.log.project_folders import project_folder
from graphlore.log.restores import RestoreMark
from graphlore.runtime.backup import back_up, restore
from tests.disk import files_holding, texts
from tests.features.sessions.agent import Agent
from tests.remote.team_server import Server
from tools.homes import HOMES
from tools.tour.stage import PROJECT


def names(memory):
    return {each["name"]: each["memories"] for each in memory.project_list()["projects"]}


def in_neo4j(memory, store, query):
    """One value from the whole database, or None on the embedded store."""
    return (
        memory.workspace.project("other").store.connection.row(query)[0]
        if store == "neo4j"
        else None
    )


def test_a_renamed_project_keeps_its_citations_and_its_users(memory, home, tmp_path):
    written = memory.remember("Jobs go through Celery.")
    with graphlore.open() as running:
        assert running.recall("jobs")["hits"]
        memory.project_rename("test", "shop")
        running.remember("Jobs are retried twice.")
    Agent(tmp_path).prompt("Why do the jobs fail at night?")

    (listed,) = memory.project_list()["projects"]
    assert (listed["name"], listed["memories"], listed["former_names"]) == ("shop", 3, ["test"])
    assert len(memory.recall("jobs", project="shop")["hits"]) == 3
    assert memory.verify(written["cite"], project="shop")["ok"]
    assert memory.verify()["ok"]

    memory.project_rename("shop", "test")
    assert names(memory) == {"test": 3}


def test_neo4j_loses_its_copy_when_it_is_next_reached(neo4j, home):
    count = "MATCH (n:Memory {text: 'Zanzibar, while Neo4j is away.'}) RETURN count(n)"
    with graphlore.open() as memory, socket.socket() as deaf:
        memory.remember("Zanzibar, while Neo4j is away.")
        deaf.bind(("127.0.0.1", 0))
        with graphlore.open(neo4j_uri=f"bolt+s://localhost:{deaf.getsockname()[1]}") as cut_off:
            assert "Neo4j keeps its copy" in cut_off.project_delete("test", yes=True)["degraded"][0]
        assert in_neo4j(memory, "neo4j", count) == 1

        memory.remember("Something else.", project="other")

        assert in_neo4j(memory, "neo4j", count) == 0
        assert not (home / "moving").exists()


def test_a_pause_outlasts_a_rename(home, tmp_path):
    with graphlore.open() as memory:
        memory.remember("Something.")
        memory.pause()
        memory.project_rename("test", "shop")
        Agent(tmp_path).prompt("This is about zanzibar, off the record.")
        assert not files_holding(home, b"zanzibar")
        assert not memory.resume()["paused"]


def test_a_merge_loses_nothing(memory, tmp_path):
    memory.remember("The queue is RabbitMQ.", key="queue", at="2023-01-01", project="shop")
    newer = memory.remember("The queue is Redis.", key="queue", at="2024-01-01", tags="ops")["id"]
    wrong = memory.remember("The cache is cold.")["id"]
    memory.retract(wrong, why="It is warm.")
    memory.pin(newer)
    memory.link("billing", "uses", "queue")
    memory.task_add("Move the queue")
    with graphlore.open(agent="bo") as bo:
        bo.remember("My queue notes.", private=True)
    Agent(tmp_path).fails("pytest", "AssertionError: wrong tax\n" + "noise\n" * 2000)

    memory.project_merge("test", "shop")

    assert list(names(memory)) == ["shop"]
    hit = memory.show(newer, project="shop")
    assert (hit["tags"], hit["pin"], len(hit["history"])) == (["ops"], True, 2)
    assert set(texts(memory.recall("queue"))) == {"The queue is Redis.", "billing uses queue"}
    assert memory.show(wrong)["retraction"]["why"] == "It is warm."
    assert len(memory.task_list()["tasks"]) == len(memory.calls()["calls"]) == 1
    assert memory.output()["outputs"]
    with graphlore.open(agent="bo") as bo:
        assert "My queue notes." in texts(bo.recall("queue"))
    assert memory.verify()["ok"]


def test_a_merge_revives_nothing(home, tmp_path):
    (lines := tmp_path / "notes.jsonl").write_text(json.dumps({"text": "Zanzibar is in a line."}))
    (page := tmp_path / "notes.md").write_text("# A\n\nZanzibar is on a page.\n\n# B\n\nKept.")
    with graphlore.open() as memory:
        for name in ("shop", "all"):
            memory.remember("Something.", project=name)
        memory.remember("The old port is 80.", key="port")
        memory.pin(memory.remember("The port of Zanzibar is 81.", key="port")["id"])
        for source in (lines, page):
            memory.import_(source)
        Agent(tmp_path, "s1").prompt(asked := "Why does the Zanzibar export fail at night?")
        turn = {"type": "user", "sessionId": "s1", "message": {"content": asked}}
        (transcript := tmp_path / "s1.jsonl").write_text(json.dumps(turn))
        memory.forget(entity="Zanzibar")

        memory.project_merge("test", "shop")
        memory.project_merge("shop", "all")

        assert not any(memory.import_(source)["imported"] for source in (lines, page, transcript))
        assert texts(memory.recall("port")) == []
        assert names(memory) == {"all": 4}
        assert files_holding(home, b"zanzibar") == []
        assert memory.verify()["ok"]


def test_a_deleted_project_leaves_no_words(model, memory, store, home, tmp_path):
    memory.remember("Something else.", project="other")
    memory.remember("Zanzibar is a secret.", about="zanzibar.py", kind="gotcha")
    agent = Agent(tmp_path)
    agent.fails("pytest zanzibar", "AssertionError: zanzibar\n" * 2000)
    back_up(home, backup := tmp_path / "backup.zip")
    restore(backup, home, replace=True)
    memory.recall("zanzibar")
    with graphlore.open(project="other") as elsewhere:
        agent.post("UserPromptSubmit", prompt="What of Zanzibar?")
        for given in ({}, {"preview": True, "yes": True}):
            assert not elsewhere.project_delete("test", **given)["deleted"]
        assert "test" in names(elsewhere)

    done = memory.project_delete("test", yes=True)

    assert all(done["counts"][name] for name in ("memories", "activity", "outputs", "old_copies"))
    assert files_holding(home, b"zanzibar") == []
    assert not in_neo4j(memory, store, "MATCH (n {name: 'zanzibar.py'}) RETURN count(n)")
    assert names(memory) == {"other": 1}
    (cache,) = home.glob("vectors/*.sqlite")
    with closing(sqlite3.connect(cache)) as db:
        assert db.execute("SELECT count(*) FROM vectors").fetchone() == (1,)
    memory.remember("A fresh start.")
    assert texts(memory.recall("fresh start")) == ["A fresh start."]

    assert restore(backup, home, replace=True).left_out == ["test"]
    assert files_holding(home, b"zanzibar") == []
    assert memory.verify()["ok"]


def test_deleting_a_copy_never_harms_the_original(home, tmp_path):
    with graphlore.open() as memory:
        memory.remember("Jobs go through Celery.")
        memory.push(to=tmp_path / "laptop")
        with graphlore.open(home=tmp_path / "laptop") as laptop:
            laptop.push(to=home, into="copy")
        memory.project_delete("copy", yes=True)
        memory.remember("Something.", project="copy")
        memory.project_merge("copy", "test")
        assert texts(memory.recall("jobs")) == ["Jobs go through Celery."]


def test_a_damaged_project_can_be_deleted_but_not_merged(home):
    with graphlore.open() as memory:
        for name in ("test", "shop"):
            memory.remember(f"Zanzibar is in {name}.", project=name)
        (segment,) = (folder := project_folder(home, "test")).glob("log/*.jsonl")
        segment.write_bytes(segment.read_bytes().replace(b"is in", b"is on"))
        with pytest.raises(LogError, match="test was kept, since its log is damaged"):
            memory.project_merge("test", "shop")
    (folder / "log.head").unlink()
    segment.write_bytes(segment.read_bytes()[9:])
    with graphlore.open() as memory:
        assert memory.project_delete("test", yes=True)["deleted"]
        assert files_holding(home, b"zanzibar is on") == []
        assert names(memory) == {"shop": 1}


def test_a_merge_carries_every_memory_of_a_released_home(home):
    def filled(body):  # an anchor arrives with its later amendments
        return {name: v for name, v in body.items() if v != [] and name not in ("salt", "anchor")}

    def said(project):
        project.journal.refresh(wait=True)
        events = (event for page, _ in merge.pages(project.journal) for event in page)
        kept = {RECORDED, LINKED, *project_events}
        return {
            event.id: (event.agent, event.links.get("private"), filled(event.body))
            for event in events
            if event.body and event.type in kept
        }

    shutil.copytree(HOMES / "0.1.0/home", home)
    with graphlore.open() as memory:
        project_events = memory.workspace.catalog.pushed_events
        memory.remember("Something.")
        before = said(memory.workspace.project(PROJECT))
        memory.project_merge(PROJECT, "test")
        after = said(memory.workspace.project("test"))
    assert len(before) > 50
    assert {id: after.get(id) for id in before} == before


def test_backups_know_of_a_rename(home, tmp_path):
    with graphlore.open() as memory:
        memory.remember("Jobs go through Celery.")
        secret = memory.remember("Zanzibar is a secret.")["id"]
        back_up(home, before := tmp_path / "before.zip")
        memory.project_rename("test", "shop")
        memory.forget(secret)
        back_up(home, after := tmp_path / "after.zip")
        restore(before, home, replace=True)
        assert names(memory) == {"test": 1}
        memory.forget(entity="Celery")  # also from the copy that was set aside as `shop`
        assert files_holding(home, b"zanzibar") == files_holding(home, b"celery") == []
    restore(after, tmp_path / "new", replace=False)
    with graphlore.open(home=tmp_path / "new") as memory:
        assert names(memory) == {"shop": 1}
        assert memory.recall("jobs")["hits"]


class Crash(BaseException):
    pass


@pytest.mark.parametrize(
    ("action", "owner", "step"),
    [
        ("rename", files, "empty_folder"),
        ("rename", runner, "record_move"),
        ("rename", files, "move"),
        ("rename", RestoreMark, "change"),
        ("merge", merge.Merge, "_copy_activity"),
        ("merge", files, "hand_over"),
        ("delete", RestoreMark, "close"),
        ("delete", files, "_remove"),
    ],
)
def test_the_next_call_finishes_after_a_crash(home, monkeypatch, action, owner, step):
    original = getattr(owner, step)

    def crash_after(*arguments):
        original(*arguments)
        raise Crash

    with graphlore.open() as memory, monkeypatch.context() as patch:
        memory.remember("Zanzibar is an island.")
        if action == "merge":
            memory.remember("Something.", project="shop")
        patch.setattr(owner, step, crash_after)
        given = {"rename": {"to": "shop"}, "merge": {"into": "shop"}, "delete": {"yes": True}}
        with pytest.raises(Crash):
            memory.call(f"project_{action}", name="test", **given[action])

    with graphlore.open() as memory:
        assert bool(memory.recall("Zanzibar")["hits"]) == (action != "delete")
        assert names(memory) == {"rename": {"shop": 1}, "merge": {"shop": 2}, "delete": {}}[action]
        assert memory.verify()["ok"]
    assert not (home / "moving").exists()


def test_a_wrong_name_changes_nothing(home):
    with graphlore.open() as memory:
        for name in ("test", "shop"):
            memory.remember("Something.", project=name)
        with pytest.raises(InvalidInput, match="there is a project 'shop' already"):
            memory.project_rename("test", "shop")
        with pytest.raises(NotFound, match="into: there is no project 'shoop'"):
            memory.project_merge("test", "shoop")
        memory.project_rename("shop", "store")
        with pytest.raises(InvalidInput, match="has become 'store'"):
            memory.project_merge("test", "shop")
        with pytest.raises(InvalidInput, match="already"):
            memory.project_rename("test", "shop")
        assert not (home / "moving").exists()
        memory.project_delete("shop", yes=True)
        memory.remember("The name is free again.", project="shop")
        assert names(memory) == {"test": 1, "store": 1, "shop": 1}


WRITER = """
import contextlib, graphlore
from graphlore.errors import LogError
memory = graphlore.open()
for number in range(10**6):
    with contextlib.suppress(LogError):
        print(memory.remember(f"Note {number}")["id"], flush=True)
"""


def test_no_write_of_another_process_is_lost(home):
    with (
        subprocess.Popen(
            [sys.executable, "-c", WRITER], stdout=subprocess.PIPE, text=True
        ) as writer,
        graphlore.open(project="all") as memory,
    ):
        try:
            ids = [writer.stdout.readline()]
            memory.remember("Something.")
            memory.project_rename("test", "shop")
            memory.project_merge("shop", "all")
            merged = names(memory)["all"]
            ids += [writer.stdout.readline() for _ in range(merged + 2)]
        finally:
            writer.kill()
        assert all(memory.show(id.strip()) for id in ids)


def test_a_team_server_goes_by_its_keys(home, tmp_path):
    with Server(tmp_path) as server:
        ada, bo = server.key("ada"), server.key("bo", projects=("plans",))
        with (
            server.open(server.first_token()) as admin,
            server.open(ada) as ada,
            server.open(bo, project="plans") as bo,
            server.open(server.key("cy", "admin")) as cy,
        ):
            ada.remember("Zanzibar is an island.")
            bo.remember("The plans are secret.")
            assert names(ada) == {"test": 1}
            with pytest.raises(Forbidden, match="admin"):
                ada.project_delete("test", yes=True)
            with pytest.raises(Forbidden, match="plans"):
                cy.project_merge("plans", "test")

            admin.project_rename("test", "shop")
            assert ada.recall("Zanzibar")["hits"]

            assert "key for plans: ada, cy" in admin.project_merge("shop", "plans", format="text")
            assert bo.recall("Zanzibar")["hits"]
            for given in ({}, {"projects": "all"}, {"project": "shop"}):
                with pytest.raises(Forbidden):
                    ada.recall("plans", **given)

            with graphlore.open(project="plans") as alone:
                alone.remember("Zanzibar, from before the team.")
            assert admin.project_delete("plans", yes=True)["here"]["memories"] == 1
            assert names(admin) == {}
            assert files_holding(server.home, b"zanzibar") == files_holding(home, b"zanzibar") == []
