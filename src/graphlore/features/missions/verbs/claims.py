"""Claiming a task, keeping its lease alive, and giving it back."""

from collections.abc import Callable
from datetime import timedelta
from functools import partial
from typing import Any, get_args

from pydantic import Field

from graphlore.features.missions import events, lease_renewal, rules
from graphlore.features.missions.context import Seat, TeamArguments
from graphlore.features.missions.leases import Leases
from graphlore.features.missions.queries import agents, tasks
from graphlore.features.missions.records import Renewal, role_name
from graphlore.features.missions.task_brief import briefing, duration
from graphlore.features.missions.verbs.groups import TASK_GROUP
from graphlore.features.missions.verbs.tasks import OneTask
from graphlore.index.journal import Writer
from graphlore.log.event import Event, Json
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.extension import Proceed
from graphlore.runtime.verb import verb
from graphlore.util.validation import Duration, Name, Query

DEFAULT_TTL = timedelta(minutes=30)
RENEWED_TTL = timedelta(minutes=1)  # how soon a dead process's task returns

_RENEWAL = "lease renewal"
_LEAST_RENEWED_SECONDS = 1.0


class Claim(TeamArguments):
    id: Name | None = Field(None, description="By default the best ready task")
    role: Name | None = Field(None, description="By default the one that you joined with")
    ttl: Duration | None = Field(None, description="How long the lease lasts unrenewed, such as 2h")


@verb("id", effect="writes", reach="more", group=TASK_GROUP)
def task_claim(call: Call, arguments: Claim) -> Reply:
    """Take a task that nobody else can then take. It comes with the memories that bear on it, and
    with what earlier holders did."""
    seat, renewal = Seat(call, arguments), _renewal(call)
    seconds = (arguments.ttl or DEFAULT_TTL).total_seconds()
    if renewal == "process":
        seconds = max(_LEAST_RENEWED_SECONDS, min(seconds, RENEWED_TTL.total_seconds()))

    def claim(log: Writer) -> Event | None:
        me = agents.get(log.db, seat.actor.agent)
        role = role_name(arguments.role) or (me.role if me else None)
        task = tasks.get(log.db, arguments.id) if arguments.id else tasks.best_ready(log.db, role)
        if task is None:
            return None
        links = {"task": task.id, "seconds": seconds, "renewal": renewal}
        claimed = events.TaskClaimed.checked(links).write(log, seat.actor)
        seat.leases.begin(log, claimed.id)
        return claimed

    claimed = seat.write(claim)
    if claimed is None:
        return _nothing_is_ready(seat)
    reply = briefing(seat, claimed)
    seat.leases.renew(claimed.id)  # the search was on our time, not on the holder's
    return reply


def _renewal(call: Call) -> Renewal:
    """Nothing of ours runs beside a client that speaks MCP over HTTP, so its calls must do."""
    named: Renewal = call.enclosed.get(_RENEWAL, "calls")
    if named == "calls" and not call.workspace.settings.renew_leases:
        return "never"
    return named if named in get_args(Renewal) else "never"


def _nothing_is_ready(seat: Seat) -> Reply:
    with seat.reading() as db:
        counts = {standing: tasks.count(db, standing) for standing in tasks.UNFINISHED}
    told = [
        f"{count} {'for other roles' if standing == 'ready' else standing}"
        for standing, count in counts.items()
        if count
    ]
    text = f"No task is ready for you: {', '.join(told)}." if told else "No task is left."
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
    seat, id = Seat(call, arguments), arguments.id
    event = seat.record(ending(task=id, lease=arguments.lease), {"note": arguments.note})
    seat.leases.drop(arguments.lease)
    state = "ready" if event.links["state"] == "open" else event.links["state"]
    next = "; task_retry offers it again" if state == "parked" else ""
    return Reply({"id": id, "state": state, "seq": event.seq}, f"Task {id} is {state}{next}.")


@verb("id", effect="writes", reach="more", group=TASK_GROUP)
def task_renew(call: Call, arguments: Held) -> Reply:
    """Begin a lease's time anew. Over MCP this happens by itself."""
    seat = Seat(call, arguments, settle=False)  # a late renewal counts, if nobody has noticed
    seat.project.journal.refresh()
    with seat.reading() as db:
        task = tasks.get(db, arguments.id)
    rules.task_after(task, "renew", seat.actor, arguments.lease)
    seat.leases.renew(arguments.lease)
    data = {"id": task.id, "lease": task.lease, "ttl": task.seconds, "renewal": task.renewal}
    return Reply(data, f"The lease on task {task.id} lasts another {duration(task.seconds)}.")


def renew_by_calling(call: Call, proceed: Proceed, arguments: Any) -> Reply:
    """Over HTTP, any call renews its agent's leases, even one that is refused."""
    try:
        return proceed(arguments)
    finally:
        if call.has_opened_project and not call.is_beside_the_agent:
            Seat(call, arguments, settle=False).renew_by_calling()


def start_renewing(call: Call, proceed: Proceed, arguments: Any) -> Reply:
    """Let this process renew a lease. By renewing one, it takes over from an earlier process."""
    can_keep = call.workspace.is_serving and call.workspace.settings.renew_leases
    call.enclosed[_RENEWAL] = "process" if can_keep else "never"
    reply = proceed(arguments)
    if can_keep and reply.data.get("renewal") == "process":
        _keep(call, reply.data)
    return reply


def stop_renewing(call: Call, arguments: Finish, reply: Reply) -> Reply:
    lease_renewal.let_go(arguments.lease)
    return reply


def _keep(call: Call, claim: Json) -> None:
    workspace, lease = call.workspace, claim["lease"]
    held = {"id": claim["id"], "lease": lease, "project": call.project_name}
    renewals: list[Callable[[], object]] = [partial(task_renew.call, workspace, held)]
    if not workspace.server:  # the verb waits while the index is rebuilt, which may take minutes
        renewals.append(partial(Leases(call.project, over_http=False).renew, lease))
    lease_renewal.keep(lease, claim["ttl"], renewals)
