"""Missions, the evidence that closes a phase, and what a successor is told."""

import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import graphlore
from graphlore.features.missions.evidence import Evidence
from graphlore.features.missions.plans import Template
from graphlore.runtime.verb import parse
from graphlore.text.tokens import count_tokens
from tests.features.missions.helpers import promoted, refused, states
from tests.processes import git
from tests.remote.team_server import texts


def test_a_phase_closes_only_with_evidence_that_exists_for_every_item(board, checkout):
    git(checkout, "init")
    git(checkout, "commit", "--allow-empty", "-m", "Begin")
    (checkout / "plan.md").write_text("A plan")
    board.mission_start("Tame the walrus", phases=["Plan: written; merged; agreed", "Do: done"])
    board.task_add("later", phase=2)
    for missing in ("file:absent.md", "commit:abcdef1", "memory:nothing", "command:make", "hm"):
        with refused("evidence: "):
            board.phase_close(evidence=[missing])
    with refused("lacks evidence for item 2, 3"):
        board.phase_close(evidence="plan.md")
    with refused("items 1 to 3, and no 4"):
        board.phase_check("4=plan.md")
    wrong = board.remember("We agreed.")["id"]
    assert board.phase_check({"2": "commit:HEAD", "3": wrong})["missing"] == [1]
    board.retract(wrong)
    with refused("item 3"):
        board.phase_close(evidence="1=file:plan.md:1")
    assert states(board) == {"later": "blocked"}

    board.phase_close(evidence=["plan.md", board.remember("Yes.")["id"]], summary="Use herring.")
    (checkpoint,) = texts(board, "walrus herring checkpoint")
    assert f"merged: commit:{git(checkout, 'rev-parse', 'HEAD')[:12]}" in checkpoint
    assert states(board) == {"later": "ready"}
    with refused("phase 1 is closed. Allowed next: phase_check or phase_close of phase 2"):
        board.phase_close(phase=1)
    assert board.phase_close(evidence="plan.md")["state"] == "done"
    with refused("no mission is active"):
        board.phase_close()


def test_a_template_is_read_as_people_save_it(board, checkout):
    text = (
        '\ufeffObjective = "Ship"\r\n\r\n[[Phases]]\r\nName = "One"\r\nchecklist = ["a", "b"]\r\n'
    )
    (checkout / "plan.toml").write_bytes(text.encode())
    board.mission_start(template="plan.toml")
    status = board.mission_status()
    assert (status["objective"], len(status["phase"]["checklist"])) == ("Ship", 2)


@pytest.mark.parametrize(
    ("content", "why"),
    [
        (None, "no such file"),
        (b"objective = ", "Invalid value"),
        (b"\xff", "utf-8"),
        (b'[[phases]]\nname = "a"', "checklist: is required"),
        (b'phases = ["a: b"]', "objective: is required"),
    ],
)
def test_a_bad_template_is_refused_by_name(board, checkout, content, why):
    if content:
        (checkout / "plan.toml").write_bytes(content)
    with refused(why):
        board.mission_start(template="plan.toml")


@settings(max_examples=60)
@given(st.text(':;=, {}[]"file1\n\0é'))
def test_any_text_is_parsed_or_refused(text):
    evidence = Evidence.parse(text)
    assert Evidence.parse(str(evidence)) == evidence
    with suppress(graphlore.InvalidInput):
        assert all(p["name"] and p["checklist"] for p in parse(Template, {"phases": text}).phases)


def test_abandoning_cancels_the_missions_tasks(board):
    board.mission_start("Old")
    a, b = (board.task_add(title)["id"] for title in "ab")
    board.task_depend(a, on=b)
    board.mission_abandon()
    assert states(board) == {"a": "cancelled", "b": "cancelled"}
    assert board.mission_list()["missions"][0]["state"] == "abandoned"


def test_the_status_tells_all_and_keeps_to_its_budget(board):
    board.mission_start("Tame the walrus", phases=["Feed: buy herring; serve it", "Train: it sits"])
    for number in range(25):
        board.task_add(f"Task {number}: " + "carry the bucket, " * 10)
    board.task_claim(agent="ada")
    promoted(board, "It likes herring.")
    promoted(board, "It may bite.", kind="risk")
    for value in "12":
        board.finding_report("Counted.", key="tusks", value=value)
    board.agent_join(lead="chief")
    handed = board.handoff("Half is bought.", next=["Call the fishmonger"])
    assert texts(board, "fishmonger") == [handed["handoffs"][0]["text"]]
    assert handed["id"] in board.message_list(agent="chief")["messages"][0]["text"]

    told = board.mission_status(format="text")
    for part in ("Tame the walrus", "2. [ ] serve it", "held by ada", "It likes herring."):
        assert part in told
    for part in ("tusks: 1 (", "It may bite.", "Half is bought.", "Next: finding_review (2 wai"):
        assert part in told
    for budget in (40, 200, 1000):
        for verb in ("mission_status", "finding_review"):
            assert count_tokens(board.call(verb, max_tokens=budget, format="text")) <= budget
            sent = json.dumps(board.call(verb, max_tokens=budget), separators=(",", ":"))
            assert count_tokens(sent) <= budget
