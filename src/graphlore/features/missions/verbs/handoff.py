"""`mission_status` and `handoff`, by which one agent takes over from another."""

from pydantic import Field

from graphlore.features.missions import events
from graphlore.features.missions.context import Context
from graphlore.features.missions.overview import overview
from graphlore.features.missions.queries import agents, missions, tasks
from graphlore.features.missions.records import Agent
from graphlore.features.missions.verbs.groups import MISSION_GROUP
from graphlore.features.missions.verbs.messages import send
from graphlore.features.missions.verbs.missions import OneMission
from graphlore.index.journal import Writer
from graphlore.projection import decisions
from graphlore.projection.decisions import Draft
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.verb import verb
from graphlore.text.tokens import count_tokens
from graphlore.util.validation import Budget, Name, Names, Query

STATUS_TOKENS = 1000


class Status(OneMission):
    max_tokens: Budget | None = None


@verb("mission", effect="reads", reach="more", group=MISSION_GROUP)
def mission_status(call: Call, arguments: Status) -> Reply:
    """Where the work stands, to take it over: the objective, the open phase, who holds what,
    findings, conflicts, risks and next steps."""
    budget, as_json = arguments.max_tokens or STATUS_TOKENS, arguments.format == "json"
    return overview(Context(call, arguments), arguments.mission, budget, as_json)


class Handoff(OneMission):
    summary: Query
    next: Names = Field((), description="Steps for whoever follows")
    risks: Names = Field((), description="What may go wrong")
    to: Name | None = Field(None, description="Who is told; by default your lead")
    release: bool = Field(False, description="Give back the tasks that you hold")
    max_tokens: Budget | None = None


@verb("summary", effect="writes", reach="more", section="Missions")
def handoff(call: Call, arguments: Handoff) -> Reply:
    """Leave a closing summary for whoever follows you. mission_status shows it, and `recall`
    finds it."""
    context = Context(call, arguments)
    lists = {"Next": arguments.next, "Risks": arguments.risks}
    more = [f"{heading}: {'; '.join(entries)}" for heading, entries in lists.items() if entries]
    text = "\n".join([arguments.summary, *more])

    def hand_off(log: Writer) -> tuple[str, str | None]:
        me = context.actor.agent
        mission = missions.named_or_latest(log.db, arguments.mission)
        mission = mission or next(iter(missions.every(log.db)), None)
        id = mission.id if mission else None
        for task in tasks.held(log.db) if arguments.release else ():
            if (task.holder, task.user) == context.actor:
                released = events.TaskReleased(task=task.id, lease=str(task.lease))
                released.write(log, context.actor, {"note": arguments.summary})
        memory = decisions.record(log, me, Draft({"text": text, "kind": "handoff"})).id
        events.HandedOff(mission=id, memory=memory).write(log, context.actor)
        if to := arguments.to or (agents.get(log.db, me) or Agent(me)).lead:
            send(context, log, "status", to, f"I have handed off; `show` {memory} has the summary.")
        return memory, id

    memory, mission = context.write(hand_off)
    heading = f"Handed off as {memory}."
    budget = (arguments.max_tokens or STATUS_TOKENS) - count_tokens(heading) - 4
    status = overview(context, mission, budget, arguments.format == "json")
    return Reply(status.data | {"id": memory, "mission": mission}, f"{heading}\n{status.text}")
