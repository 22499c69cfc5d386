"""Claiming a task, keeping its lease alive, and giving it back."""

from datetime import timedelta
from typing import get_args

from pydantic import Field

from graphlore.features.missions import events, rules
from graphlore.features.missions.context import Context, MissionArguments
from graphlore.features.missions.queries import agents, tasks
from graphlore.features.missions.records import Renewal, role_name
from graphlore.features.missions.task_brief import briefing, duration
from graphlore.features.missions.verbs.groups import TASK_GROUP
from graphlore.features.missions.verbs.tasks import OneTask
from graphlore.index.journal import Writer
from graphlore.log.event import Event
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.verb import verb
from graphlore.util.validation import Duration, Name, Query

DEFAULT_TTL = timedelta(minutes=30)
RENEWED_TTL = timedelta(minutes=1)  # how soon a dead process's task returns

RENEWAL_NOTE = "lease renewal"  # in `call.enclosed`: how the caller can renew its lease
_LEAST_RENEWED_SECONDS = 1.0


class Claim(MissionArguments):
    id: Name | None = Field(None, description="By default the best ready task")
    role: Name | None = Field(None, description="By default the one that you joined with")
    ttl: Duration | None = Field(None, description="How long the lease lasts unrenewed, such as 2h")


@verb("id", effect="writes", reach="more", group=TASK_GROUP)
def task_claim(call: Call, arguments: Claim) -> Reply:
    """Take a task that nobody else can then take. It comes with the memories that bear on it, and
    with what earlier holders did."""
    context, renewal = Context(call, arguments), _renewal(call)
    seconds = (arguments.ttl or DEFAULT_TTL).total_seconds()
    if renewal == "process":
        seconds = max(_LEAST_RENEWED_SECONDS, min(seconds, RENEWED_TTL.total_seconds()))

    def claim(log: Writer) -> Event | None:
        me = agents.get(log.db, context.actor.agent)
        role = role_name(arguments.role) or (me.role if me else None)
        task = tasks.get(log.db, arguments.id) if arguments.id else tasks.best_ready(log.db, role)
        if task is None:
            return None
        links = {"task": task.id, "seconds": seconds, "renewal": renewal}
        claimed = events.TaskClaimed.checked(links).write(log, context.actor)
        context.leases.begin(log, claimed.id)
        return claimed

    claimed = context.write(claim)
    if claimed is None:
        return _nothing_is_ready(context)
    reply = briefing(context, claimed)
    context.leases.renew(claimed.id)  # the search must not use up the holder's lease
    return reply


def _renewal(call: Call) -> Renewal:
    """How the lease is renewed. An HTTP client runs no process of ours, so its calls renew it."""
    named: Renewal = call.enclosed.get(RENEWAL_NOTE, "calls")
    if named == "calls" and not call.workspace.settings.renew_leases:
        return "never"
    return named if named in get_args(Renewal) else "never"


def _nothing_is_ready(context: Context) -> Reply:
    with context.reading() as db:
        counts = {standing: tasks.count(db, standing) for standing in tasks.UNFINISHED}
    parts = [
        f"{count} {'for other roles' if standing == 'ready' else standing}"
        for standing, count in counts.items()
        if count
    ]
    text = f"No task is ready for you: {', '.join(parts)}." if parts else "No task is left."
    return Reply({"id": None, "lease": None, "counts": counts}, text)


class Held(OneTask):
    lease: Name = Field(description="From task_claim; task_list shows your own")


class Finish(Held):
    note: Query | None = Field(None, description="What you did and learned")


@verb("id", effect="writes", reach="more", group=TASK_GROUP)
def task_done(call: Call, arguments: Finish) -> Reply:
    """Complete a task that you hold."""
    return _finish(call, arguments, events.TaskDone)


@verb("id", effect="writes", reach="more", group=TASK_GROUP)
def task_fail(call: Call, arguments: Finish) -> Reply:
    """Give up a task that went wrong. The third failure parks it."""
    return _finish(call, arguments, events.TaskFailed)


@verb("id", effect="writes", reach="more", group=TASK_GROUP)
def task_release(call: Call, arguments: Finish) -> Reply:
    """Give a task back unfinished, with no failure counted."""
    return _finish(call, arguments, events.TaskReleased)


def _finish(call: Call, arguments: Finish, ending: type[events.LeaseEnded]) -> Reply:
    context, id = Context(call, arguments), arguments.id
    event = context.record(ending(task=id, lease=arguments.lease), {"note": arguments.note})
    context.leases.drop(arguments.lease)
    state = "ready" if event.links["state"] == "open" else event.links["state"]
    next = "; task_retry offers it again" if state == "parked" else ""
    return Reply({"id": id, "state": state, "seq": event.seq}, f"Task {id} is {state}{next}.")


@verb("id", effect="writes", reach="more", group=TASK_GROUP)
def task_renew(call: Call, arguments: Held) -> Reply:
    """Begin a lease's time anew. Over MCP this happens by itself."""
    context = Context(
        call, arguments, end_lapsed=False
    )  # a late renewal counts, if nobody has noticed
    context.project.journal.refresh()
    with context.reading() as db:
        task = tasks.get(db, arguments.id)
    rules.task_after(task, "renew", context.actor, arguments.lease)
    context.leases.renew(arguments.lease)
    data = {"id": task.id, "lease": task.lease, "ttl": task.seconds, "renewal": task.renewal}
    return Reply(data, f"The lease on task {task.id} lasts another {duration(task.seconds)}.")
