"""Messages, leads and the ledger."""

import json
import time

import graphlore
from graphlore.features.missions.queries import agents
from graphlore.features.missions.records import Actor
from graphlore.text.tokens import count_tokens
from tests.features.missions.helpers import held, project_of, promoted, refused, steps, with_key


def inbox(team, agent):
    return [message["text"] for message in team.message_list(agent=agent)["messages"]]


def test_a_message_reaches_an_agent_a_role_or_all_until_each_acknowledges_it(team):
    for agent in ("ada", "bo"):
        team.agent_join(role="tester", agent=agent)
    direct = team.message_send("to ada", to="ada", type="question", agent="cy")["id"]
    team.message_send("to testers", to="Tester", agent="cy")
    team.message_send("to all", to="all", agent="bo")
    assert [inbox(team, agent) for agent in ("ada", "bo", "cy")] == [
        ["to ada", "to testers", "to all"],
        ["to testers"],
        ["to all"],
    ]
    with refused("no message that waits for bo"):
        team.message_ack(direct, agent="bo")
    team.message_send("answer", reply_to=direct, agent="ada")
    team.message_ack("all", agent="ada")
    assert [inbox(team, a) for a in ("ada", "bo", "cy")] == [
        [],
        ["to testers"],
        ["to all", "answer"],
    ]


def test_unread_messages_arrive_with_any_reply_within_its_budget(team):
    for number in range(8):
        team.remember(f"Walrus fact {number}: " + f"tusk {number} is long, " * 30)
    assert "messages" not in team.recall("walrus")
    id = team.message_send("Stop the deploy. " * 200, to="agent", agent="bo")["id"]
    for reply in (team.recall("walrus"), team.remember("More."), team.task_list()):
        assert [message["id"] for message in reply["messages"]] == [id]
    assert "Stop the deploy" in team.brief(format="text")
    for budget in (40, 60, 300, 1000):
        text = team.recall("walrus", max_tokens=budget, format="text")
        sent = json.dumps(team.recall("walrus", max_tokens=budget), separators=(",", ":"))
        assert max(map(count_tokens, (text, sent.replace("\\u2026", "…")))) <= budget
        assert ("Unread messages: 1" in text) == (budget > 40)
    with graphlore.open(messages=False) as quiet:
        assert "messages" not in quiet.recall("walrus")
    assert "messages" not in team.message_ack(id)


def test_an_escalation_climbs_the_chain_of_leads(team):
    team.agent_join(lead="bo", agent="ada")
    team.agent_join(lead="cy", agent="bo")
    with refused("cycle: cy → ada → bo → cy"):
        team.agent_join(lead="ada", agent="cy")
    with refused("you have no lead"):
        team.message_send("Help", type="escalate", agent="cy")
    first = team.message_send("Help", type="escalate", agent="ada")["id"]
    assert [inbox(team, lead) for lead in ("bo", "cy")] == [["Help"], []]
    team.message_send("Not mine", type="escalate", reply_to=first, agent="bo")
    assert [inbox(team, lead) for lead in ("bo", "cy")] == [[], ["Not mine"]]
    team.message_ack("all", agent="cy")

    with graphlore.open(escalation_seconds=0.000001) as hasty:
        ignored = hasty.message_send("Anyone?", type="escalate", agent="ada")["id"]
    assert [inbox(team, lead) for lead in ("bo", "cy")] == [["Anyone?"], ["Anyone?"]]
    assert [risk["id"] for risk in team.mission_status()["risks"]] == [ignored]
    team.message_ack(ignored, agent="cy")
    assert inbox(team, "bo") == []


def test_the_ledger_shows_each_agents_tasks_and_accepted_findings(team):
    for title in "ab":
        team.task_add(title)
    team.task_done(**held(team.task_claim(agent="ada")), agent="ada")
    team.task_claim(agent="ada")
    promoted(team, "Good.")
    team.finding_report("Unreviewed.", agent="ada")
    (ada,) = team.agent_ledger("ada")["agents"]
    assert [(task["title"], task["state"]) for task in ada["tasks"]] == [
        ("b", "held"),
        ("a", "done"),
    ]
    assert [finding["text"] for finding in ada["findings"]] == ["Good."]
    assert "ada: 1 held, 1 done, 2 reported, 1 accepted" in team.agent_ledger(format="text")


def test_a_groups_old_messages_neither_reach_newcomers_nor_slow_its_members(team):
    def next_week(agent):
        with project_of(team).journal.reading() as db:
            found, now = [], time.time() + 7 * 86_400
            cost = steps(db, lambda: found.extend(agents.unread(db, Actor(agent), now)))
        return len(found), cost

    for agent in ("ada", "bo"):
        team.agent_join(role="tester", agent=agent)
    _, cost = next_week("ada")
    for to in ["all", "role:tester"] * 5:
        team.message_send(f"to {to}", to=to, agent="cy")
    assert "to role:tester" in team.message_ack("all", agent="ada", format="text")
    assert next_week("ada")[1] < cost + 10
    team.message_send("unread", to="role:tester", agent="cy")
    team.agent_join(role="tester", agent="new")
    assert inbox(team, "new") == ["to all"] * 5 + ["unread"]
    assert [next_week(agent)[0] for agent in ("new", "bo")] == [1, 11]
    team.message_ack("all", agent="bo")
    assert inbox(team, "bo") == []


def test_an_escalation_climbs_through_roles_and_anyone_can_take_it_up(team):
    team.agent_join(lead="Chief", role="lead", agent="bo")
    team.agent_join(role="chief", agent="cy")
    team.agent_join(lead="role:lead", agent="ada")
    with graphlore.open(escalation_seconds=0.000001) as hasty:
        id = hasty.message_send("Help", type="escalate", agent="ada")["id"]
    assert [inbox(team, lead) for lead in ("bo", "cy")] == [["Help"], ["Help"]]
    team.message_ack(id, agent="successor")
    assert (team.mission_status()["risks"], inbox(team, "bo")) == ([], [])


def test_a_sender_is_told_when_nobody_would_read_it(team):
    def reply(to):
        return with_key(team, "cy", "message_send", text="Hello", to=to).text

    with_key(team, "bob", "agent_join", role="tester", agent="ada")
    assert ["Nobody" in reply(to) for to in ("bob/ada", "ada", "role:tester", "all")] == [False] * 4
    assert "Nobody" in reply("role:writer") and "name one: bob/ada." in reply("bob")
