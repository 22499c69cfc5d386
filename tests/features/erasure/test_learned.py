"""What learning makes of a memory is forgotten with it."""

import pytest

from graphlore.features.sessions.capture.activity import hook_activity
from graphlore.log.event import new_id
from tests.disk import texts
from tests.features.erasure.test_forget_all import CANARY, traces
from tests.features.learning.helpers import days_ago

SAID = f"The integration tests need a running {CANARY} server on the host."


def promoted(lore, proposal):
    lore.finding_accept(proposal["id"], why=f"I know the {CANARY}")
    return lore.finding_promote(proposal["id"])["memory"]


def run(lore, session, *commands):
    common = {"session": session, "client": "codex", "action": "run", "tool": "Bash"}
    common |= {"happened_at": days_ago(0), "outcome": "passed"}
    calls = [common | {"id": new_id(), "command": command} for command in commands]
    hook_activity.call(lore._workspace, {"calls": calls})
    return [call["id"] for call in calls]


@pytest.mark.parametrize("by", ["entity", "first", "repeat"])
def test_feedback_twins_proposals_and_questions(home, lore, by):
    question = lore.remember(f"Which server do {CANARY} integration tests need?", kind="question")
    then = {"session": "s", "at": days_ago(1)}
    first = lore.remember(SAID, **then)
    repeat = lore.remember(SAID)
    assert first["answers"] == [question["id"]] and repeat["twin"] == first["id"]
    for each in (question, first, repeat):
        lore.feedback(each["id"], verdict="helpful", why=f"It named the {CANARY}")
    for text in ("The walrus stays.", "Lunch is at noon.", "Builds are slow."):
        lore.remember(text, **then)
    (summary,) = lore.consolidate(only="summary")["proposals"]
    memory = promoted(lore, summary)
    lore.feedback(memory, verdict="helpful", why=f"{CANARY} again")
    lore.retract(lore.remember("Deploys are manual.", **then)["id"])
    lore.remember("Releases are on Mondays.", **then)
    assert CANARY in lore.consolidate(only="summary")["proposals"][0]["text"]  # left pending

    if by == "entity":
        lore.task_add(f"Feed the {CANARY}")
        lore.forget(entity=CANARY)
    else:
        lore.forget({"first": first, "repeat": repeat}[by]["id"])
        assert lore.questions()["questions"][0]["id"] == question["id"]
        lore.forget(question["id"])
    assert traces(home) == [] and lore.verify()["ok"]
    assert texts(lore.recall("walrus"))[0] == "The walrus stays."


def test_a_merge_takes_the_memories_that_it_spoke_for(home, lore):
    for text in (SAID, SAID.replace("host", "host machine")):
        lore.remember(text)
    (merge,) = lore.consolidate(only="merge")["proposals"]
    lore.forget(promoted(lore, merge))
    assert traces(home) == []


def test_a_verdict_takes_the_note_that_it_upheld(home, lore):
    lore.remember("Tokens expire after 15 minutes.")
    lore.remember(f"Tokens expire after 60 minutes because of {CANARY}.")
    lore.forget(promoted(lore, *lore.consolidate(only="contradiction")["proposals"]))
    assert traces(home) == []


@pytest.mark.parametrize("which", [0, 1])
def test_a_key_that_was_renewed_in_the_same_words(home, lore, which):
    older = lore.remember("The tests need nothing.", key="needs")["id"]
    lore.forget([lore.remember(SAID, key="needs")["id"] for _ in range(2)][which])
    assert traces(home) == [] and lore.show(older)["text"] == "The tests need nothing."


def test_a_review_goes_with_its_proposal_whatever_else_is_chosen(home, lore):
    said = "The tests need a running server on the machine"
    lore.remember(f"{said}.", meta={"from": "Ann"})
    lore.remember(f"{said} itself.")
    lore.task_add("Call Ann")
    promoted(lore, *lore.consolidate(only="merge")["proposals"])
    lore.forget(entity="Ann")
    assert traces(home) == []


def test_a_session_leaves_what_another_said_too(lore):
    _, kept = (lore.remember(SAID, session=session)["id"] for session in "ab")
    lore.forget(session="a")
    assert lore.show(kept)["text"] == SAID


def test_a_name_in_feedback_takes_the_feedback_alone(home, lore):
    id = lore.remember("The walrus stays.")["id"]
    lore.feedback(id, verdict="wrong", why=f"{CANARY} told me so")
    lore.forget(entity=CANARY)
    assert traces(home) == [] and lore.show(id)["text"] == "The walrus stays."
    lore.forget(id)
    assert lore.verify()["ok"]


@pytest.mark.parametrize("by", ["entity", "session", "id"])
def test_a_procedure_goes_with_the_commands_that_it_quotes(home, lore, by):
    logins = {s: run(lore, s, f"login --as {CANARY}", "make deploy")[0] for s in "abc"}
    run(lore, "other", "make deploy")
    id = promoted(lore, *lore.consolidate(only="procedure")["proposals"])
    lore.forget(session="other")
    assert CANARY in lore.show(id)["text"]
    for value in {"entity": [CANARY], "session": logins, "id": logins.values()}[by]:
        lore.forget(**{by: value})
    assert traces(home) == []
