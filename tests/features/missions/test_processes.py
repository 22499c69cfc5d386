"""Real processes: racing, dying, and speaking MCP."""

import re
import subprocess
import sys
import time
from pathlib import Path

import pytest

from bench import tasks as bench
from graphlore.text.tokens import count_tokens
from tests.features.missions.helpers import AT_ONCE, events, held, promoted, refused, states
from tests.processes import eventually, stdio_server
from tests.remote.team_server import Server, environment

ROOT = Path(__file__).parents[3]


def test_of_16_processes_one_wins(home):
    with bench.opened(home, "lead") as lead:
        id = bench.call(lead, "task_add", title="One")["id"]
    context = bench.processes()
    start, results = context.Barrier(16), context.Queue()
    for number in range(16):
        context.Process(target=bench.race, args=(home, f"a{number}", start, results)).start()
    claimed = [results.get(timeout=120) for _ in range(16)]
    assert (claimed.count(id), claimed.count(None)) == (1, 15)


def holds_until_killed(holder, other):
    id = other.task_add("Long")["id"]
    claim = holder.call("task_claim", ttl="3s")
    time.sleep(4)
    assert other.task_claim()["id"] is None
    holder.server.kill()

    def returns():
        assert other.task_claim()["id"] == id

    eventually(returns)
    return claim


@pytest.mark.slow
def test_a_holder_keeps_its_claim_until_it_is_killed(board):
    with stdio_server(GRAPHLORE_AGENT="ada") as holder:

        def more(**arguments):
            return holder.ask("tools/call", name="more", arguments=arguments)["result"]["content"][
                0
            ]["text"]

        assert "task_claim: Take a task that nobody else can then take.\n" in more(help="missions")
        assert more(tool="task") == more(help="task_*")
        assert more(help="task claim") == more(tool="task_claim", help=True)
        assert more(help="task").count("Your name, if") == 1
        assert more(tool="task_done").startswith("id: is required; lease: is required\ntask_done: ")
        assert more(tool="task_take").endswith("task_renew")
        claim = holds_until_killed(holder, board)
    with refused("under another lease"):
        board.task_done(**held(claim), agent="ada")
    kinds = [event.type.removeprefix("task.") for event in events(board)[1:]]
    assert kinds == ["added", "claimed", "lapsed", "claimed"]


def test_on_a_team_server_the_key_decides(board, checkout, tmp_path):
    with Server(tmp_path) as server:
        alice_key = server.key("alice")
        with server.open(alice_key) as alice, server.open(server.key("bob")) as bob:
            id = alice.finding_report("Mine.", agent="worker")["id"]
            for name in ("reviewer", "bob"):
                with refused("your own: it takes another user's key"):
                    alice.finding_accept(id, agent=name)
            assert bob.finding_review(accept=id, promote=True)["promoted"]

            alice.task_add("Short")
            alice.task_claim(ttl=AT_ONCE)
            claim = alice.task_claim(agent="worker")
            with refused("another user's key"):
                bob.task_done(**held(claim), agent="alice/worker")
            bob.message_send("Hurry.", to="worker")
            (message,) = alice.task_done(**held(claim), agent="worker")["messages"]
            assert message["from"] == "bob"

            (checkout / "plan.md").write_text("A plan")
            alice.mission_start("Plan")
            direct = {"verb": "phase_close", "arguments": {"evidence": "file:plan.md"}}
            assert "cannot see your files" in server.request("/api", direct, alice_key)[1]
            assert alice.phase_close(evidence="plan.md")["state"] == "done"

            board.task_add("Pushed")
            promoted(board, "Reviewed at home.")
            assert "your own" in alice.push()["degraded"][0]
            assert [f["text"] for f in bob.finding_review()["findings"]] == ["Reviewed at home."]

            # As from a client that speaks MCP over HTTP, with nothing of ours beside it.
            assert (
                '"renewal":"calls"' in server.request("/api", {"verb": "task_claim"}, alice_key)[1]
            )
            (heartbeat,) = server.home.glob("projects/*/leases/*")
            before = heartbeat.read_bytes()
            server.request("/api", {"verb": "brief"}, alice_key)
            assert (renewed := heartbeat.read_bytes()) != before
            server.request("/api", {"verb": "task_show", "arguments": {"id": "no"}}, alice_key)
            assert heartbeat.read_bytes() != renewed
            assert states(bob) == {"Short": "done", "Pushed": "held"}


@pytest.mark.slow
def test_a_lease_renews_itself_through_a_team_server(checkout, tmp_path):
    with Server(tmp_path) as server, server.open(server.key("bob")) as bob:
        with stdio_server(**environment(**server.settings(server.key("alice")))) as holder:
            holds_until_killed(holder, bob)
        assert states(bob) == {"Long": "held"}


@pytest.mark.parametrize(
    ("workers", "tasks", "killed", "ttl"),
    [(4, 12, 2, 1), pytest.param(50, 100, 10, 5, marks=pytest.mark.slow)],
)
def test_every_task_is_completed_once_though_workers_are_killed(home, workers, tasks, killed, ttl):
    outcome = bench.drain(home, workers, tasks, killed, ttl)
    assert (outcome["completed once"], outcome["crashed"]) == (tasks, 0)
    assert outcome["lapses"] >= killed // 2 and outcome["log verifies"]


@pytest.mark.slow
def test_in_the_example_a_new_orchestrator_resumes_from_two_calls():
    output = subprocess.check_output(
        [sys.executable, "-X", "utf8", ROOT / "examples/team.py"], encoding="utf-8", timeout=280
    )
    told, after = re.split(r"Together: \d+ tokens", output.partition("two calls.")[2])
    assert count_tokens(told) < 1500
    for part in ("to Dramatiq", "1. [x] Every job", "2. [ ] The retry", "held by cy"):
        assert part in told
    for part in ("There are two jobs.", "job retries: 3 (", "Staging makes 5."):
        assert part in told
    assert "Phase 2 is open" in after and "Port the jobs" in after
