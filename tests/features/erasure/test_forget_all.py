"""A forgotten canary is in no file of the home and no node, whichever way it came in."""

import json
import shutil
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

import graphlore
from graphlore import InvalidInput, NotFound
from graphlore.features.erasure.mentions import Mention
from graphlore.features.sessions.capture.activity import hook_activity
from graphlore.runtime.backup import back_up, restore
from tests import disk
from tests.disk import texts
from tests.features.erasure.test_forget import CANARY, whole_graph
from tests.features.sessions.agent import Agent

LONG = "a line of output\n" * 100


def traces(home):
    return [path.relative_to(home).as_posix() for path in disk.files_holding(home, b"zqcanary")]


def of_kind(memory, kind):
    return [each["id"] for each in memory.kept(kind=kind)["memories"]]


def work(agent):
    agent.prompt(f"Please fix the login. Remember that the {CANARY} account is only for tests.")
    agent.fails("pytest -x", f"KeyError: '{CANARY}'\n{LONG}")
    agent.edit("src/app.py", CANARY, "guest")
    agent.passes("pytest -x")
    agent.passes("cat data.txt", f"{LONG}deep down is {CANARY}\n")
    agent.after("TodoWrite", todos=[{"content": f"Rename {CANARY}", "status": "pending"}])


@pytest.mark.parametrize("by", [{"entity": CANARY.upper()}, {"session": "first"}])
def test_all_that_hooks_kept_is_erased(home, store, lore, agent, later, tmp_path, by):
    later.prompt("The walrus sleeps on the ice")
    later.passes("ls", "walrus.txt")
    work(agent)
    (tmp_path / "elsewhere").mkdir()
    Agent(tmp_path / "elsewhere").post("UserPromptSubmit", prompt=f"{CANARY} waits in an inbox")
    activity = disk.segment(chain="activity")
    disk.rewrite([*disk.lines(activity), f'{{"v":1,"torn":"{CANARY}'.encode()], activity)
    before = traces(home)
    for place in ("/log/", "/activity/", "blobs/", "/inbox/", "/sessions/"):
        assert any(place in path for path in before), place

    preview = lore.forget(**by, preview=True)["preview"]
    assert set(traces(home)) >= set(before) and CANARY in str(preview["samples"])
    receipt = lore.forget(**by, why=f"{by.get('entity')} asked")["receipt"]
    assert receipt["events"] == preview["events"] and len(receipt["outputs"]) == 2
    assert traces(home) == []
    assert store == "embedded" or CANARY not in whole_graph(lore)
    assert lore.verify()["ok"] and lore.verify(receipt["cite"])["ok"]
    assert texts(lore.recall("walrus")) == ["The walrus sleeps on the ice"]
    assert lore.calls(session="second")["calls"][0]["output"] == "walrus.txt"
    assert lore.forget(**by, format="text") == "Nothing that is kept matches."


def test_an_id_takes_what_it_was_made_from_and_what_was_made_from_it(home, lore, agent):
    agent.prompt(f"Please fix the login. Remember that the {CANARY} account is only for tests.")
    agent.fails("pytest -x", f"KeyError: '{CANARY}'\n{LONG}")
    agent.edit("src/app.py", CANARY, "guest")
    agent.passes("pytest -x")
    agent.passes("cat data.txt", f"{CANARY}\n{LONG}")
    output = lore.calls()["calls"][0]["blob"]
    for id in (*of_kind(lore, "note"), *of_kind(lore, "fix"), output):
        assert traces(home)
        first = lore.forget(id)
    assert first["receipt"]["outputs"] == [output]
    assert traces(home) == [] and lore.verify()["ok"]

    agent.fails("make", f"error: no {CANARY}")
    failed = lore.calls()["calls"][0]["id"]
    agent.edit("Makefile")
    agent.passes("make")
    (fix,) = of_kind(lore, "fix")
    assert lore.forget(failed)["receipt"]["events"] == [fix]
    assert traces(home) == []


def test_a_source_is_a_file_a_folder_or_a_bundle(home, lore, repository, tmp_path):
    (repository / "docs").mkdir()
    for name, word in {"a.md": "walrus", "docs/a.md": CANARY, "docs/b.md": CANARY}.items():
        (repository / name).write_text(f"# Notes\n\nThe {word} is described in {name}.\n")
        lore.import_(repository / name)
    with graphlore.open(home=tmp_path / "theirs") as theirs:
        theirs.remember(f"Their {CANARY} came in a bundle")
        theirs.export_create(tmp_path / "their.bundle")
    lore.import_(tmp_path / "their.bundle")

    assert len(lore.forget(source="docs/a.md")["receipt"]["events"]) == 1
    shutil.rmtree(repository / "docs")
    assert len(lore.forget(source="docs")["receipt"]["events"]) == 1
    assert len(lore.forget(source=str(tmp_path / "their.bundle"))["receipt"]["events"]) == 1
    lore.import_(tmp_path / "their.bundle")
    assert traces(home) == []
    assert len(texts(lore.recall("walrus"))) == 1


def test_no_page_of_the_store_keeps_a_row_that_had_moved(home, lore, tmp_path):
    lines = [
        json.dumps({"text": f"Note {n}", "about": [f"zq{'canary' * (n % 2)}_{n * 7919 % 601}"]})
        for n in range(600)
    ]
    (tmp_path / "notes.jsonl").write_text("\n".join(lines))
    lore.import_(tmp_path / "notes.jsonl")
    assert len(lore.forget(entity=CANARY)["receipt"]["events"]) == 300
    assert traces(home) == [] and lore.status()["memories"] == 300


def test_bad_requests_and_others_private_memories(lore):
    with graphlore.open(agent="bob") as bob:
        id = bob.remember(f"Bob's {CANARY}", private=True, session="s")["id"]
        for by in ({"entity": CANARY}, {"session": "s"}):
            assert CANARY not in str(lore.forget(**by, preview=True))
            assert lore.forget(**by)["receipt"]["events"] == []
        for unknown in (id, "out-0123456789abcdef", "a(b"):
            with pytest.raises(NotFound):
                lore.forget(unknown)
        assert bob.forget(session="s")["receipt"]["events"] == [id]
    for by in ({}, {"id": id, "session": "s"}):
        with pytest.raises(InvalidInput, match="one of"):
            lore.forget(**by)


@pytest.mark.parametrize(
    ("name", "named", "not_named"),
    [
        ("C", "Written in c.", "Code in C++ and C#"),
        ("Ann Lee", "ann\n lee's desk", "Joann Lee"),
        ("src/a.py", r"C:\work\src\a.py:12", "src/a.pyc"),
        ("连接", "数据库连接池", "数据库"),
        ("Café", "\x1b[31mCAFE\u0301", "Cafés"),
    ],
)
def test_a_name_is_matched_whole(name, named, not_named):
    assert Mention(name).is_in({"deep": [named]}) and not Mention(name).is_in(not_named)


@given(st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1, max_size=20))
def test_any_name_is_found_between_spaces(name):
    assert Mention(name).is_in(f"before {name} after")


KILLED = """
import os, pkgutil, signal, sys
import graphlore

owner = pkgutil.resolve_name(sys.argv[1])
real = getattr(owner, sys.argv[2])

def then_die(*arguments):
    real(*arguments)
    os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))

setattr(owner, sys.argv[2], then_die)
graphlore.open().forget(entity="zqcanary")
"""


@pytest.mark.parametrize(
    "after",
    [
        ("graphlore.log.segments:Segments", "overwrite"),
        pytest.param(("graphlore.features.erasure.job:Job", "save"), marks=pytest.mark.slow),
        pytest.param(("graphlore.log.segments:Segments", "append"), marks=pytest.mark.slow),
        pytest.param(
            ("graphlore.features.erasure.tombstones", "erase_events"), marks=pytest.mark.slow
        ),
    ],
    ids=lambda after: after[1],
)
def test_the_next_call_finishes_an_erasure_that_was_killed(home, lore, agent, after):
    work(agent)
    lore.recall(CANARY)
    assert subprocess.run([sys.executable, "-c", KILLED, *after]).returncode not in (0, 1)
    assert traces(home)
    assert lore.verify()["ok"]
    assert traces(home) == [] and list((home / "erasing").iterdir()) == []


def test_no_restore_brings_it_back(home, store, lore, agent, tmp_path):
    lore.remember("The walrus stays")
    back_up(home, tmp_path / "before.zip")
    work(agent)
    later = lore.remember("The zqlater is forgotten after the restore")["id"]
    back_up(home, tmp_path / "with.zip")
    lore.forget(entity=CANARY)
    restore(tmp_path / "before.zip", home, replace=True)  # which has none of the tombstones
    restore(tmp_path / "with.zip", home, replace=True)
    assert CANARY not in str(lore.recall(CANARY)["hits"]) and traces(home) == []
    assert store == "embedded" or CANARY not in whole_graph(lore)
    assert lore.verify()["ok"] and texts(lore.recall("walrus")) == ["The walrus stays"]

    assert any("replaced-" in str(path) for path in disk.files_holding(home, b"zqlater"))
    lore.forget(later)
    assert disk.files_holding(home, b"zqlater") == []


def test_through_a_team_server_both_homes_are_reached(home, server, repository, monkeypatch):
    for name, value in server.settings(server.key("alice")).items():
        monkeypatch.setenv(f"GRAPHLORE_{name.upper()}", str(value))
    agent = Agent(repository)
    work(agent)
    agent.stop("The login works again")
    agent.passes(f"echo {CANARY}")  # this one is still in the outbox
    with graphlore.open() as alice, server.open(server.key("bob")) as bob:
        assert traces(home) and traces(server.home)
        assert "pytest" in str(alice.replay("first")["steps"])
        assert {step["what"] for step in bob.replay("first")["steps"]} == {"wrote"}
        assert alice.audit(repository / "audit.csv")["counts"]["verified"] > 5
        assert CANARY in (repository / "audit.csv").read_text("utf-8")

        assert "would erase" in alice.forget(entity=CANARY, preview=True, format="text")
        assert traces(server.home)
        assert alice.forget(entity=CANARY)["receipt"]["files"]
        assert traces(home) == traces(server.home) == []
        assert alice.verify()["ok"]


@pytest.mark.parametrize("by_id", [True, False])
def test_the_teams_words_are_erased_and_its_state_stays(home, memory, store, tmp_path, by_id):
    mission = memory.mission_start(f"Find the {CANARY}")["id"]
    task = memory.task_add(f"Feed the {CANARY}")["id"]
    memory.task_claim()
    memory.task_note(task, f"The {CANARY} is hungry")
    finding = memory.finding_report(f"The {CANARY} sings")["id"]
    memory.finding_accept(finding, why=f"I heard the {CANARY}", agent="bo")
    promoted = memory.finding_promote(finding)["memory"]
    message = memory.message_send(f"Mind the {CANARY}", to="bo")["id"]
    memory.phase_close(evidence=[f"memory:{promoted}"])
    handoff = memory.handoff(f"The {CANARY} is fed", release=True)["id"]
    memory.push(to=tmp_path / "other")

    for by in [{"id": id} for id in (handoff, mission, task, finding, message)] if by_id else ():
        assert memory.forget(**by) == memory.forget(**by)
    assert bool(memory.forget(entity=CANARY)["receipt"]["events"]) != by_id
    assert traces(home) == [] and memory.verify()["ok"]
    assert store == "embedded" or CANARY not in whole_graph(memory)
    assert memory.task_show(task)["title"] == "(forgotten)"
    memory.push(to=tmp_path / "other")
    assert traces(tmp_path / "other") == []
    assert memory.push(to=tmp_path / "other")["pushed"] == 0


def test_a_link_to_anothers_private_memory_neither_shows_nor_erases_it(lore):
    with graphlore.open(agent="bob") as bob:
        id = bob.remember(f"Bob's {CANARY}", kind="fix", private=True)["id"]
        call = {"id": "aaaaaaaaaaaa", "session": "s", "client": "codex", "tool": "Bash", "fix": id}
        call |= {"happened_at": "2026-01-01", "action": "run", "outcome": "passed"}
        hook_activity.call(lore._workspace, {"calls": [call]})
        assert CANARY not in str(lore.forget(session="s", preview=True))
        assert lore.forget(session="s")["receipt"]["events"] == []
        assert CANARY in bob.show(id)["text"]


def test_an_entity_is_found_in_any_field_but_ours(lore, repository):
    (repository / "a.md").write_text("# Notes\n\nThe walrus sleeps.\n")
    lore.import_(repository / "a.md")
    for ours in ("path", "markdown", "note"):
        assert lore.forget(entity=ours, preview=True)["preview"]["events"] == []
    ways = [{"meta": {"a": [{"Ann": 1}]}}, {"about": ["ＡＮＮ"]}, {"speaker": "ann"}]
    ids = [lore.remember("Said", **way)["id"] for way in ways]
    assert lore.forget(entity="Ann")["receipt"]["events"] == sorted(ids)
