"""The team's events in other logs: pushed, restored, rebuilt and erased."""

import graphlore
from graphlore.features.missions.events import BY_TYPE
from graphlore.index.memory import FORGOTTEN
from graphlore.runtime.backup import back_up, restore
from tests.features.missions.helpers import AT_ONCE, events, held, project_of, promoted, states


def make_history(team):
    """Every type of event. Returns a claim that is still held."""
    team.mission_start("Abandoned")
    team.mission_abandon(why="Too hard")
    team.agent_join(role="lead", lead="first")
    team.agent_join(lead="chief")
    team.mission_start("Ship", phases=["Plan: agreed", "Build: tested; merged"])
    a, b, c, d = (team.task_add(title, files=["x.py"])["id"] for title in "abcd")
    team.task_depend(b, on=a)
    team.task_claim(a, ttl=AT_ONCE)
    team.task_release(**held(team.task_claim(a)))
    team.task_done(**held(team.task_claim(a)), note="Easy")
    for _ in range(3):
        team.task_fail(**held(team.task_claim(c)), note="Hard")
    team.task_retry(c)
    team.task_note(c, "Try again")
    team.task_cancel(d)
    team.remember("It is 1.", key="size")
    team.finding_rollback(promoted(team, "It is 2.", key="size", value="2")[0])
    _, memory = promoted(team, "It is 3.", key="size", value="3")
    team.finding_report("It is 4.", key="size", value="4", task=c)
    team.phase_close(evidence=memory)
    team.phase_check(memory)
    team.message_ack(team.message_send("Read", to="bo")["id"], agent="bo")
    team.message_send("Unread", type="escalate")
    team.handoff("Over to you.")
    claim = team.task_claim(b)
    assert {event.type for event in events(team)} >= BY_TYPE.keys()
    return claim


def picture(team):
    asked = ("mission_status", "mission_list", "finding_list", "finding_review", "agent_ledger")
    return [team.call(verb) for verb in asked], team.message_list(agent="chief"), states(team)


def graph(team, store):
    """All of it from Neo4j; the embedded store keeps only its shape."""
    if store == "neo4j":
        query = """MATCH (a:Mission|Phase|Task|Finding|Review|Message|Agent {scope: $scope})
            WHERE a.id IS NOT NULL OPTIONAL MATCH (a)-[r]-(b) WITH a, r, b ORDER BY type(r), b.id
            RETURN properties(a), collect([type(r), b.id]) ORDER BY properties(a).id"""
        return team.cypher(query)["rows"]
    edges = """SELECT a.id, a.properties, type, b.id FROM nodes a
        LEFT JOIN edges ON source = a.n LEFT JOIN nodes b ON target = b.n ORDER BY 1, 3, 4"""
    return project_of(team).store._rows(edges, ())


def test_a_rebuild_gives_the_same_graph_even_with_every_body_erased(memory, store):
    claim = make_history(memory)
    before = picture(memory), graph(memory, store)
    memory.rebuild()
    assert (picture(memory), graph(memory, store)) == before

    erases = [event.id for event in events(memory) if event.type in BY_TYPE]
    project_of(memory).write(lambda log: log.append(FORGOTTEN, "agent", {"erases": erases}, {}))
    before = picture(memory), graph(memory, store)
    assert "Ship" not in str(before[1])
    memory.rebuild()
    assert (picture(memory), graph(memory, store)) == before
    assert "(forgotten)" in memory.mission_status(format="text")
    assert memory.task_done(**held(claim))["state"] == "done"
    assert memory.status()["degraded"] == []


def test_a_pushed_or_restored_history_carries_on(team, home, tmp_path):
    claim = make_history(team)
    assert team.push(to=tmp_path / "pushed")["degraded"] == []
    assert team.push(to=tmp_path / "pushed")["pushed"] == 0
    back_up(home, tmp_path / "backup")
    restore(tmp_path / "backup", tmp_path / "restored", replace=False)
    for name in ("pushed", "restored"):
        with graphlore.open(home=tmp_path / name) as copy:
            assert picture(copy) == picture(team)
            assert copy.task_done(**held(claim))["state"] == "done"

    team.task_fail(**held(claim))
    (note,) = team.push(to=tmp_path / "pushed")["degraded"]
    assert "was left out: task_fail is refused" in note


def test_a_replay_says_what_each_step_concerns(team):
    task = team.task_add("Look")["id"]
    team.task_claim(agent="ada")
    finding, _ = promoted(team, "It is there.")
    told = team.replay(format="text")
    assert f"ada task.claimed ({task})" in told
    assert f"bo finding.reviewed ({finding}): -> accept" in told
