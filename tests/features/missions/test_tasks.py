"""Tasks and their leases, within one process."""

import struct

import pytest

from bench.tasks import add_finished, call, opened
from graphlore.features.missions import lease_renewal
from graphlore.features.missions.events import TaskClaimed, TaskDone
from graphlore.features.missions.leases import Clocks, seconds_silent
from graphlore.features.missions.queries import tasks
from graphlore.features.missions.records import Actor, Task
from graphlore.features.missions.verbs.claims import task_claim
from graphlore.remote.caller import Caller
from tests.features.missions.helpers import (
    AT_ONCE,
    events,
    held,
    project_of,
    refused,
    states,
    steps,
)
from tests.processes import eventually


def test_the_best_ready_task_is_claimed_first(board):
    first = board.task_add("first")["id"]
    board.task_add("urgent, but waiting", priority=9, depends_on=first)
    board.task_add("for a reviewer", priority=5, role="Reviewer")
    board.task_add("important", priority=1)
    claims = [board.task_claim() for _ in range(3)]
    assert [claim.get("title") for claim in claims] == ["important", "first", None]
    assert claims[2]["id"] is None
    board.task_done(**held(claims[1]), note="It is in first.py")
    board.agent_join(role="reviewer")
    assert "It is in first.py" in board.task_claim(format="text")
    assert board.task_claim()["title"] == "for a reviewer"


def test_an_illegal_step_is_refused_with_the_state_and_what_is_allowed(board):
    a = board.task_add("a")["id"]
    b = board.task_add("b", depends_on=[a])["id"]
    c = board.task_add("c", depends_on=[b])["id"]
    with refused(f"cycle of dependencies: {a} → {c} → {b} → {a}"):
        board.task_depend(a, on=c)
    with refused("cycle"):
        board.task_depend(a, on=a)
    with refused("is blocked. Allowed next: task_depend, task_note, task_cancel"):
        board.task_claim(b)
    with refused(f"needed by {b}"):
        board.task_cancel(a)
    with refused("no task has the id 'nothing'"):
        board.task_add("d", depends_on="nothing")
    claim = board.task_claim(agent="ada")
    with refused("held by ada"):
        board.task_claim(a)
    with refused("under another lease"):
        board.task_done(a, lease="../guess")
    assert board.task_list()["tasks"][0]["lease"] is None
    assert board.task_list(agent="ada")["tasks"][0]["lease"] == claim["lease"]


def test_a_task_that_keeps_failing_is_parked_until_it_is_retried(board):
    id = board.task_add("flaky")["id"]
    ends = [board.task_fail(**held(board.task_claim()), note="No disk")["state"] for _ in range(3)]
    assert (ends, board.task_claim()["id"]) == (["ready", "ready", "parked"], None)
    assert board.mission_status()["risks"] == [
        {"id": id, "risk": "parked", "text": "flaky: No disk"}
    ]
    board.task_retry(id)
    assert board.task_fail(**held(board.task_claim()))["state"] == "ready"


def test_the_next_holder_is_told_what_the_last_one_did_and_learned(board):
    id = board.task_add("Port the parser")["id"]
    lost = board.task_claim()
    board.task_note(id, "The lexer is done")
    board.remember("Tabs count as eight columns.")
    board.remember("A thought of my own.", private=True)
    board.finding_report("The grammar is ambiguous.")
    (project_of(board).folder / "leases" / lost["lease"]).write_bytes(bytes(16))  # long ago
    with refused("is ready, since that lease has ended"):
        board.task_done(**held(lost))
    claim = board.task_claim(agent="bo")
    assert [(trace["did"], trace["text"]) for trace in claim["history"]] == [
        ("noted", "The lexer is done"),
        ("learned", "Tabs count as eight columns."),
        ("reported", "The grammar is ambiguous."),
        ("lapsed", None),
    ]
    with refused("held by bo, under another lease"):
        board.task_done(**held(lost))


def test_a_claim_lasts_for_its_ttl_and_renewing_it_adds_no_event(board):
    board.task_add("a")
    board.task_claim(ttl=AT_ONCE)
    assert states(board) == {"a": "ready"}
    claim = board.task_claim(ttl="2h")
    before = len(events(board))
    assert board.task_renew(**held(claim))["ttl"] == 7200
    assert len(events(board)) == before
    board.task_done(**held(claim))
    assert not list((project_of(board).folder / "leases").iterdir())


@pytest.mark.parametrize(
    ("renewal", "now", "seconds"),
    [
        ("process", Clocks(510, 10_010), 10),
        ("process", Clocks(510, 6_410), 10),  # the clock was set back
        ("never", Clocks(510, 6_410), 10),
        ("process", Clocks(510, 13_610), 10),  # it was set forward, or the machine slept
        ("never", Clocks(510, 13_610), 3610),
        ("process", Clocks(20, 10_100), 100),  # the machine restarted
        ("process", Clocks(20, 6_410), 20),
    ],
)
def test_time_since_a_heartbeat_is_measured_whatever_happens_to_the_clock(renewal, now, seconds):
    task = Task(*[None] * 14, renewal=renewal, since=10_000)
    assert seconds_silent(task, Clocks(500, 10_000), now) == seconds


def test_a_claim_comes_with_memories_and_leaves_a_receipt(board):
    wanted = board.remember("The retry loop in src/queue.py must stay idempotent.")["id"]
    board.remember("Lunch is at noon.")
    id = board.task_add("Rework backoff", files=["./src/queue.py"])["id"]
    claim = board.task_claim()
    assert (claim["files"], [m["id"] for m in claim["memories"]]) == (["src/queue.py"], [wanted])
    activity = project_of(board).activity
    activity.flush()
    *_, (_, line) = activity.chain.segments.lines()
    receipt = activity.chain.event_on(line).links
    assert receipt == {"verb": "task_claim", "shown": [wanted], "task": id, "lease": claim["lease"]}


def test_a_claim_takes_the_same_steps_however_many_tasks_are_done(board):
    def claim(log):
        tasks.held(log.db)
        links = {"task": tasks.best_ready(log.db, "any").id, "seconds": 60, "renewal": "never"}
        lease = TaskClaimed.checked(links).write(log, Actor("ada")).id
        TaskDone.checked(links | {"lease": lease}).write(log, Actor("ada"))

    counts = []
    for finished in (3, 150):
        add_finished(project_of(board), finished)
        board.task_add("new")
        counts.append(
            project_of(board).journal.write(lambda log: steps(log.db, lambda: claim(log)))
        )
    assert counts[1] < counts[0] + 20


def test_a_claim_tells_only_what_still_stands(board):
    first = board.task_add("first")["id"]
    second = board.task_add("second", depends_on=first)["id"]
    board.task_done(**held(board.task_claim()), note="It is in first.py")
    board.finding_report("An afterthought.", task=first)
    claim = board.task_claim()
    for port in (80, 443):
        board.remember(f"The port is {port}.", key="port")
    board.finding_reject(board.finding_report("The disk is full.")["id"])
    board.task_release(**held(claim))
    told = board.task_show(second, format="text")
    assert "It is in first.py" in told and "(rejected): The disk is full." in told
    assert "is 443." in told and "is 80." not in told


def test_a_lease_is_taken_over_by_renewing_it_and_is_kept_while_the_index_is_rebuilt(home):
    with opened(home, "ada", serving=True) as workspace:
        call(workspace, "task_add", title="Long")
        claim = call(workspace, "task_claim", ttl="1s")
        lease_renewal.stop_threads(claim["lease"])  # as if its process had died
        call(workspace, "task_renew", **held(claim))
        project = workspace.project()
        heartbeat, seen = project.folder / "leases" / claim["lease"], set()

        def beats():
            seen.add(heartbeat.read_bytes())
            assert len(seen) > 3

        with project.journal.chain.lock.held():
            project.journal._database.delete()
            eventually(beats)
        assert call(workspace, "task_done", **held(claim))["state"] == "done"


def test_the_time_that_an_index_takes_to_rebuild_lapses_no_renewed_lease(home):
    def fall_silent():
        for heartbeat in (project.folder / "leases").iterdir():
            heartbeat.write_bytes(struct.pack("<dd", *(clock - 100 for clock in Clocks.now())))

    def held_tasks():
        return [task["title"] for task in call(workspace, "task_list", state="held")["tasks"]]

    with opened(home, "ada") as workspace:
        project = workspace.project()
        for renewal in ("process", "calls", "never"):
            call(workspace, "task_add", title=renewal)
            from_afar = {"caller": Caller("ada"), "enclosed": {"lease renewal": renewal}}
            task_claim.call(workspace, {"ttl": "1m"}, **from_afar)
        fall_silent()
        project.journal.reindex()
        assert held_tasks() == ["process", "calls"]
        fall_silent()
        assert held_tasks() == []


def test_a_task_is_told_the_result_of_a_dependency_that_was_done_before_it_was_added(board):
    first = board.task_add("Choose a port")["id"]
    board.task_done(**held(board.task_claim()), note="8443")
    second = board.task_add("Open the port", depends_on=[first])
    assert second["state"] == "ready"
    assert [each["text"] for each in board.task_show(second["id"])["depends_on"]] == ["8443"]
