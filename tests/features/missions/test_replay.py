"""The events of missions in other logs: pushed, restored, rebuilt and erased."""

import pytest

import graphlore
from graphlore.features.missions.events import BY_TYPE
from graphlore.index.memory import FORGOTTEN
from graphlore.runtime.backup import back_up, restore
from tests.features.missions.helpers import (
    AT_ONCE,
    events,
    held,
    project_of,
    promoted,
    refused,
    states,
)


def make_history(board):
    """Every type of event. Returns a claim that is still held."""
    board.mission_start("Abandoned")
    board.mission_abandon(why="Too hard")
    board.agent_join(role="lead", lead="first")
    board.agent_join(lead="chief")
    board.mission_start("Ship", phases=["Plan: agreed", "Build: tested; merged"])
    a, b, c, d = (board.task_add(title, files=["x.py"])["id"] for title in "abcd")
    board.task_depend(b, on=a)
    board.task_claim(a, ttl=AT_ONCE)
    board.task_release(**held(board.task_claim(a)))
    board.task_done(**held(board.task_claim(a)), note="Easy")
    for _ in range(3):
        board.task_fail(**held(board.task_claim(c)), note="Hard")
    board.task_retry(c)
    board.task_note(c, "Try again")
    board.task_cancel(d)
    board.remember("It is 1.", key="size")
    board.finding_rollback(promoted(board, "It is 2.", key="size", value="2")[0])
    _, memory = promoted(board, "It is 3.", key="size", value="3")
    board.finding_report("It is 4.", key="size", value="4", task=c)
    board.phase_close(evidence=memory)
    board.phase_check(memory)
    board.message_ack(board.message_send("Read", to="bo")["id"], agent="bo")
    board.message_send("Unread", type="escalate")
    board.handoff("Over to you.")
    claim = board.task_claim(b)
    assert {event.type for event in events(board)} >= BY_TYPE.keys()
    return claim


def snapshot(board):
    asked = ("mission_status", "mission_list", "finding_list", "finding_review", "agent_ledger")
    return [board.call(verb) for verb in asked], board.message_list(agent="chief"), states(board)


def graph(board, store):
    """All of it from Neo4j; the embedded store keeps only its shape."""
    if store == "neo4j":
        query = """MATCH (a:Mission|Phase|Task|Finding|Review|Message|Agent {scope: $scope})
            WHERE a.id IS NOT NULL OPTIONAL MATCH (a)-[r]-(b) WITH a, r, b ORDER BY type(r), b.id
            RETURN properties(a), collect([type(r), b.id]) ORDER BY properties(a).id"""
        return board.cypher(query)["rows"]
    edges = """SELECT a.id, a.properties, type, b.id FROM nodes a
        LEFT JOIN edges ON source = a.n LEFT JOIN nodes b ON target = b.n ORDER BY 1, 3, 4"""
    return project_of(board).store._rows(edges, ())


def test_a_rebuild_gives_the_same_graph_even_with_every_body_erased(memory, store):
    claim = make_history(memory)
    before = snapshot(memory), graph(memory, store)
    memory.rebuild()
    assert (snapshot(memory), graph(memory, store)) == before

    erases = [event.id for event in events(memory) if event.type in BY_TYPE]
    project_of(memory).write(lambda log: log.append(FORGOTTEN, "agent", {"erases": erases}, {}))
    before = snapshot(memory), graph(memory, store)
    assert "Ship" not in str(before[1])
    memory.rebuild()
    assert (snapshot(memory), graph(memory, store)) == before
    assert "(forgotten)" in memory.mission_status(format="text")
    assert memory.task_done(**held(claim))["state"] == "done"
    assert memory.status()["degraded"] == []


def test_a_pushed_or_restored_history_carries_on(board, home, tmp_path):
    claim = make_history(board)
    assert board.push(to=tmp_path / "pushed")["degraded"] == []
    assert board.push(to=tmp_path / "pushed")["pushed"] == 0
    back_up(home, tmp_path / "backup")
    restore(tmp_path / "backup", tmp_path / "restored", replace=False)
    for name in ("pushed", "restored"):
        with graphlore.open(home=tmp_path / name) as copy:
            assert snapshot(copy) == snapshot(board)
            assert copy.task_done(**held(claim))["state"] == "done"

    board.task_fail(**held(claim))
    (note,) = board.push(to=tmp_path / "pushed")["degraded"]
    assert "was left out: task_fail is refused" in note


def test_a_replay_says_what_each_step_concerns(board):
    task = board.task_add("Look")["id"]
    board.task_claim(agent="ada")
    finding, _ = promoted(board, "It is there.")
    told = board.replay(format="text")
    assert f"ada task.claimed ({task})" in told
    assert f"bo finding.reviewed ({finding}): -> accept" in told


@pytest.mark.parametrize(
    ("type", "links", "fault"),
    [
        ("task.done", {"task": "a"}, "lease"),
        ("task.added", {"priority": True}, "priority"),
        ("task.added", {"priority": 0, "needs": "a"}, "needs"),
        ("task.claimed", {"task": "a", "seconds": float("nan"), "renewal": "never"}, "seconds"),
        ("message.sent", {"kind": "status", "to": []}, "to"),
    ],
)
def test_malformed_links_are_refused_by_name(type, links, fault):
    with refused(f"{type}: {fault}"):
        BY_TYPE[type].checked(links)


@pytest.mark.parametrize("body", [{"title": 3}, {"files": "a.py"}, {"files": [3]}])
def test_a_malformed_body_is_refused_by_name(body):
    with refused(f"task.added: {next(iter(body))}"):
        BY_TYPE["task.added"].checked_body(body)


def test_a_writer_cannot_give_the_links_that_the_rules_decide():
    given = {"priority": 0, "role": "", "state": "done", "user": "root"}
    assert BY_TYPE["task.added"].checked(given).links == {"priority": 0}
