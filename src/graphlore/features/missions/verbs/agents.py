"""Roles, leads, and what each agent has done."""

from collections import Counter
from sqlite3 import Connection

from pydantic import Field

from graphlore.errors import NotFound
from graphlore.features.missions import cards, events
from graphlore.features.missions.context import Context, MissionArguments
from graphlore.features.missions.queries import agents, findings, tasks
from graphlore.features.missions.records import Agent, role_name
from graphlore.features.missions.verbs.groups import AGENT_GROUP
from graphlore.index.journal import Writer
from graphlore.log.event import Event, Json
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.verb import verb
from graphlore.text.fence import as_data, fenced
from graphlore.util.validation import Name

_NONE = "none"
_COUNTED = {
    "done": events.TaskDone.TYPE,
    "failed": events.TaskFailed.TYPE,
    "lapsed": events.TaskLapsed.TYPE,
}


class Join(MissionArguments):
    role: Name | None = Field(None, description="Such as reviewer; none clears it")
    lead: Name | None = Field(None, description="The agent that you report to; none clears it")


@verb(effect="writes", reach="more", group=AGENT_GROUP)
def agent_join(call: Call, arguments: Join) -> Reply:
    """Say what your role is, and who your lead is."""
    context = Context(call, arguments)
    name = context.actor.agent

    def join(log: Writer) -> Event:
        was = agents.get(log.db, name) or Agent(name)
        given = {"role": role_name(arguments.role) or was.role, "lead": arguments.lead or was.lead}
        links = {link: value for link, value in given.items() if value != _NONE}
        return events.AgentJoined.checked(links).write(log, context.actor)

    links = context.write(join).links
    data = Agent(name, links.get("role"), links.get("lead"))._asdict()
    return Reply(data, f"You are {_introduction(data)}.")


class Ledger(MissionArguments):
    name: Name | None = Field(None, description="One agent; by default all")
    limit: int | None = Field(None, ge=0, le=1000, description="Tasks and findings listed for each")


@verb("name", effect="reads", reach="more", group=AGENT_GROUP)
def agent_ledger(call: Call, arguments: Ledger) -> Reply:
    """Each agent's role, lead, tasks and accepted findings."""
    context, name = Context(call, arguments), arguments.name
    limit = (20 if name else 3) if arguments.limit is None else arguments.limit
    with context.reading() as db:
        name = name and agents.full_name(db, name, context.actor.user)
        chosen = [agent for agent in agents.every(db) if name in (None, agent.name)]
        if name and not chosen:
            raise NotFound(f"name: no agent called {name!r} has taken part; agent_ledger lists all")
        tally = tasks.tally(db)
        entries = [_entry(context, db, agent, tally, limit) for agent in chosen]
    lines = [line for entry in entries for line in _lines(entry)]
    return Reply({"agents": entries}, fenced(lines) if lines else "No agent has taken part yet.")


def _entry(
    context: Context, db: Connection, agent: Agent, tally: Counter[tuple[str, str]], limit: int
) -> Json:
    reported = findings.by(db, agent.name)
    accepted = [finding for finding in reported if finding.state in findings.ACCEPTED]
    held = [task for task in tasks.held(db) if task.holder == agent.name]
    counts = {"held": len(held)} | {n: tally[agent.name, type] for n, type in _COUNTED.items()}
    done = tasks.done_by(db, agent.name, min(limit, counts["done"]))
    return agent._asdict() | {
        "counts": counts | {"reported": len(reported), "accepted": len(accepted)},
        "tasks": [cards.task_card(context, task) for task in held + done],
        "findings": [cards.finding_card(context, finding) for finding in accepted[:limit]],
    }


def _lines(entry: Json) -> list[str]:
    counts = ", ".join(f"{count} {name}" for name, count in entry["counts"].items() if count)
    return [
        f"{_introduction(entry)}: {counts or 'nothing yet'}",
        *(f"  {cards.task_line(cards.shortened(card))}" for card in entry["tasks"]),
        *(f"  {cards.finding_line(cards.shortened(card))}" for card in entry["findings"]),
    ]


def _introduction(agent: Json) -> str:
    lead = agent["lead"] and f"reporting to {agent['lead']}"
    return as_data(", ".join(filter(None, [agent["name"], agent["role"], lead])))
