"""Messages, leads and the ledger."""

import json
import time

import graphlore
from graphlore.features.missions.queries import agents
from graphlore.features.missions.records import Actor
from graphlore.text.tokens import count_tokens
from tests.features.missions.helpers import held, project_of, promoted, refused, steps, with_key


def inbox(board, agent):
    return [message["text"] for message in board.message_list(agent=agent)["messages"]]


def test_a_message_reaches_an_agent_a_role_or_all_until_each_acknowledges_it(board):
    for agent in ("ada", "bo"):
        board.agent_join(role="tester", agent=agent)
    direct = board.message_send("to ada", to="ada", type="question", agent="cy")["id"]
    board.message_send("to testers", to="Tester", agent="cy")
    board.message_send("to all", to="all", agent="bo")
    assert [inbox(board, agent) for agent in ("ada", "bo", "cy")] == [
        ["to ada", "to testers", "to all"],
        ["to testers"],
        ["to all"],
    ]
    with refused("no message that waits for bo"):
        board.message_ack(direct, agent="bo")
    board.message_send("answer", reply_to=direct, agent="ada")
    board.message_ack("all", agent="ada")
    assert [inbox(board, a) for a in ("ada", "bo", "cy")] == [
        [],
        ["to testers"],
        ["to all", "answer"],
    ]


def test_unread_messages_arrive_with_any_reply_within_its_budget(board):
    for number in range(8):
        board.remember(f"Walrus fact {number}: " + f"tusk {number} is long, " * 30)
    assert "messages" not in board.recall("walrus")
    id = board.message_send("Stop the deploy. " * 200, to="agent", agent="bo")["id"]
    for reply in (board.recall("walrus"), board.remember("More."), board.task_list()):
        assert [message["id"] for message in reply["messages"]] == [id]
    assert "Stop the deploy" in board.brief(format="text")
    for budget in (40, 60, 300, 1000):
        text = board.recall("walrus", max_tokens=budget, format="text")
        sent = json.dumps(board.recall("walrus", max_tokens=budget), separators=(",", ":"))
        assert max(map(count_tokens, (text, sent.replace("\\u2026", "…")))) <= budget
        assert ("Unread messages: 1" in text) == (budget > 40)
    with graphlore.open(messages=False) as quiet:
        assert "messages" not in quiet.recall("walrus")
    assert "messages" not in board.message_ack(id)


def test_an_escalation_climbs_the_chain_of_leads(board):
    board.agent_join(lead="bo", agent="ada")
    board.agent_join(lead="cy", agent="bo")
    with refused("cycle: cy → ada → bo → cy"):
        board.agent_join(lead="ada", agent="cy")
    with refused("you have no lead"):
        board.message_send("Help", type="escalate", agent="cy")
    first = board.message_send("Help", type="escalate", agent="ada")["id"]
    assert [inbox(board, lead) for lead in ("bo", "cy")] == [["Help"], []]
    board.message_send("Not mine", type="escalate", reply_to=first, agent="bo")
    assert [inbox(board, lead) for lead in ("bo", "cy")] == [[], ["Not mine"]]
    board.message_ack("all", agent="cy")

    with graphlore.open(escalation_seconds=0.000001) as hasty:
        ignored = hasty.message_send("Anyone?", type="escalate", agent="ada")["id"]
    assert [inbox(board, lead) for lead in ("bo", "cy")] == [["Anyone?"], ["Anyone?"]]
    assert [risk["id"] for risk in board.mission_status()["risks"]] == [ignored]
    board.message_ack(ignored, agent="cy")
    assert inbox(board, "bo") == []


def test_the_ledger_shows_each_agents_tasks_and_accepted_findings(board):
    for title in "ab":
        board.task_add(title)
    board.task_done(**held(board.task_claim(agent="ada")), agent="ada")
    board.task_claim(agent="ada")
    promoted(board, "Good.")
    board.finding_report("Unreviewed.", agent="ada")
    (ada,) = board.agent_ledger("ada")["agents"]
    assert [(task["title"], task["state"]) for task in ada["tasks"]] == [
        ("b", "held"),
        ("a", "done"),
    ]
    assert [finding["text"] for finding in ada["findings"]] == ["Good."]
    assert "ada: 1 held, 1 done, 2 reported, 1 accepted" in board.agent_ledger(format="text")


def test_a_groups_old_messages_neither_reach_newcomers_nor_slow_its_members(board):
    def next_week(agent):
        with project_of(board).journal.reading() as db:
            found, now = [], time.time() + 7 * 86_400
            cost = steps(db, lambda: found.extend(agents.unread(db, Actor(agent), now)))
        return len(found), cost

    for agent in ("ada", "bo"):
        board.agent_join(role="tester", agent=agent)
    _, cost = next_week("ada")
    for to in ["all", "role:tester"] * 5:
        board.message_send(f"to {to}", to=to, agent="cy")
    assert "to role:tester" in board.message_ack("all", agent="ada", format="text")
    assert next_week("ada")[1] < cost + 10
    board.message_send("unread", to="role:tester", agent="cy")
    board.agent_join(role="tester", agent="new")
    assert inbox(board, "new") == ["to all"] * 5 + ["unread"]
    assert [next_week(agent)[0] for agent in ("new", "bo")] == [1, 11]
    board.message_ack("all", agent="bo")
    assert inbox(board, "bo") == []


def test_an_escalation_climbs_through_roles_and_anyone_can_take_it_up(board):
    board.agent_join(lead="Chief", role="lead", agent="bo")
    board.agent_join(role="chief", agent="cy")
    board.agent_join(lead="role:lead", agent="ada")
    with graphlore.open(escalation_seconds=0.000001) as hasty:
        id = hasty.message_send("Help", type="escalate", agent="ada")["id"]
    assert [inbox(board, lead) for lead in ("bo", "cy")] == [["Help"], ["Help"]]
    board.message_ack(id, agent="successor")
    assert (board.mission_status()["risks"], inbox(board, "bo")) == ([], [])


def test_a_sender_is_told_when_nobody_would_read_it(board):
    def reply(to):
        return with_key(board, "cy", "message_send", text="Hello", to=to).text

    with_key(board, "bob", "agent_join", role="tester", agent="ada")
    assert ["Nobody" in reply(to) for to in ("bob/ada", "ada", "role:tester", "all")] == [False] * 4
    assert "Nobody" in reply("role:writer") and "name one: bob/ada." in reply("bob")
