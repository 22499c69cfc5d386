"""The hook steps of missions."""

from datetime import UTC, datetime, timedelta

from graphlore.log.event import new_id
from tests.features.missions.helpers import held, refused, with_key
from tests.features.sessions.agent import Agent


def test_an_edit_of_a_file_that_anothers_task_holds_is_denied_once(board, checkout):
    def denial(path):
        return agent.before("Edit", file_path=str(checkout / path)).deny

    agent = Agent(checkout)
    board.task_add("Rework auth", files=["src/auth", "*.lock", "docs/**/*.md"])
    board.task_add("Mine", files=["mine.py"])
    assert not denial("src/auth/jwt.py")
    theirs = board.task_claim(agent="ada")
    board.task_claim()
    reason = denial("src/auth/jwt.py")
    assert "held by ada] Rework auth" in reason and theirs["lease"] not in reason
    assert not any(map(denial, ["src/auth/jwt.py", "src/author.py", "mine.py"]))
    assert denial("uv.lock") and denial("docs/a.md") and denial("docs/deep/a.md")
    board.task_done(**held(theirs))
    assert not denial("src/auth/other.py")


def test_messages_arrive_with_the_next_hook_and_tasks_after_compaction(board, checkout):
    agent = Agent(checkout)
    board.task_add("Port the parser")
    board.task_add("Port the lexer")
    claim = board.task_claim()
    board.remember("A note, so that there is a brief.")
    board.message_send("Rebase first.", to="all", agent="bo")
    assert "Rebase first." in agent.passes("ls").context
    assert "Rebase first." not in agent.passes("ls").context
    assert "Rebase first." in agent.prompt("Go on").context
    packet = agent.start("compact").context
    assert f"lease {claim['lease']}] Port the parser" in packet and "Port the lexer" in packet
    assert packet.count("Rebase first.") == 1


def test_a_subagents_summary_goes_to_its_parent_once(board, checkout):
    parent, stranger = Agent(checkout), Agent(checkout, "second")
    parent.send("SubagentStop", agent_id="a1", last_assistant_message="The leak is in pool.py.")
    assert "pool.py" not in stranger.passes("ls").context
    assert "The leak is in pool.py." in parent.passes("ls").context
    assert board.message_list()["messages"] == []
    board.message_send("No summary.", to="agent", agent="alice/subagent-1")
    assert "No summary." in parent.passes("ls").context
    parent.start("compact")
    assert len(board.message_list()["messages"]) == 1


def test_recorded_commands_are_evidence_and_tell_the_next_holder(board, checkout):
    agent = Agent(checkout)
    board.mission_start("Fix it", phases=["Fix: the bug shows; the tests pass"])
    board.task_add("Fix")
    claim = board.task_claim()
    agent.fails("pytest -q", "AssertionError")
    with refused("latest run of 'pytest -q' failed"):
        board.phase_check("2=command:pytest -q")
    board.phase_check("1=failure:pytest -q")
    agent.edit("pool.py")
    agent.passes("pytest  -q")
    board.task_release(**held(claim))
    told = board.task_claim(agent="bo")
    assert (told["edited"], told["ran"]) == (
        ["pool.py"],
        ["pytest -q (failed)", "pytest  -q (passed)"],
    )
    assert board.phase_close(evidence="pytest -q")["state"] == "done"


def test_a_teammate_learns_of_edits_in_the_checkout_and_of_no_command(board):
    def record(user, action, at=None, outcome="passed", **words):
        call = {"id": new_id(), "session": "s", "client": "codex", "tool": "tool", **words}
        call |= {"action": action, "outcome": outcome, "happened_at": at or datetime.now(UTC)}
        with_key(board, user, "hook_activity", calls=[call])
        return call["id"]

    board.mission_start("Fix it")
    id = board.task_add("Fix")["id"]
    claim = with_key(board, "alice", "task_claim").data
    record("alice", "edit", datetime.now(UTC) - timedelta(hours=1), paths=["earlier.py"])
    record("alice", "edit", paths=["pool.py", "/home/alice/diary.md", "C:/Users/alice/diary.md"])
    during = datetime.now(UTC)
    with_key(board, "alice", "task_release", **held(claim))
    run = record("alice", "run", during, command="pytest -q")  # it waited in her outbox

    for_bob = with_key(board, "bob", "task_show", id=id).data
    for_alice = with_key(board, "alice", "task_show", id=id, agent="other").data
    assert (for_bob["edited"], for_bob["ran"]) == (["pool.py"], [])
    assert (len(for_alice["edited"]), for_alice["ran"]) == (3, ["pytest -q (passed)"])
    for evidence in ("command:pytest -q", f"command:{run}", "failure:pytest -q", "command:ls"):
        with refused("no recent run"):
            with_key(board, "bob", "phase_check", evidence=evidence)
    record("bob", "run", outcome="failed", command="pytest -q")
    closed = with_key(board, "alice", "phase_close", evidence="pytest -q", agent="other")
    assert closed.data["state"] == "done"
