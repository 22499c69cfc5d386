"""Planning tasks, and looking at them."""

from typing import Literal, Self

from pydantic import Field

from graphlore.errors import InvalidInput
from graphlore.features.missions import cards, events, paths, rules
from graphlore.features.missions.context import Context, Ids, MissionArguments
from graphlore.features.missions.events import MAX_PRIORITY
from graphlore.features.missions.queries import missions, tasks
from graphlore.features.missions.records import role_name
from graphlore.features.missions.task_history import detail_lines, task_details
from graphlore.features.missions.verbs.groups import TASK_GROUP
from graphlore.index.journal import Writer
from graphlore.log.event import Event
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.verb import verb
from graphlore.text.fence import fenced
from graphlore.util.validation import Name, Names, Query

_MOST_HISTORY = 50


class AddTask(MissionArguments):
    title: Name
    details: Query | None = None
    priority: int = Field(0, ge=-MAX_PRIORITY, le=MAX_PRIORITY, description="Higher goes first")
    depends_on: Ids = Field((), description="Ids of tasks that must be done first")
    role: Name | None = Field(None, description="Offered only to agents with this role")
    files: Names = Field((), description="Files, folders or patterns that it will touch")
    mission: Name | None = Field(None, description="By default the latest active one")
    phase: int | None = Field(None, ge=1, description="Its number; by default the open one")

    def with_local_files(self, call: Call) -> Self:
        files = tuple(paths.from_root(call.workspace.folder, file) for file in self.files)
        return self.model_copy(update={"files": files})


@verb("title", effect="writes", reach="more", group=TASK_GROUP)
def task_add(call: Call, arguments: AddTask) -> Reply:
    """Add a task for an agent to claim."""
    context = Context(call, arguments)

    def add(log: Writer) -> Event:
        place = {"role": role_name(arguments.role), "phase": _phase_of(log, arguments)}
        links = {"priority": arguments.priority, "needs": arguments.depends_on, **place}
        body = arguments.model_dump(include={"title", "details", "files"})
        return events.TaskAdded.checked(links).write(log, context.actor, body)

    return _changed(context, context.write(add).id, "Added task {id}, which is {state}.")


def _phase_of(log: Writer, arguments: AddTask) -> str | None:
    mission = missions.named_or_latest(log.db, arguments.mission)
    if mission:
        rules.check_active(mission)
    phases = missions.phases(log.db, mission.id) if mission else []
    if arguments.phase and arguments.phase > len(phases):
        if mission is None:
            raise InvalidInput("phase: no mission is active. Allowed next: mission_start")
        raise InvalidInput(f"phase: should be from 1 to {len(phases)}; mission_status shows them")
    phase = phases[arguments.phase - 1] if arguments.phase else rules.open_phase(phases)
    return phase.id if phase else None


class OneTask(MissionArguments):
    id: Name


class Depend(OneTask):
    on: Ids = Field(min_length=1, description="Ids of tasks that must be done first")


@verb("id", effect="writes", reach="more", group=TASK_GROUP)
def task_depend(call: Call, arguments: Depend) -> Reply:
    """Make a task wait for others. A cycle is refused."""
    context = Context(call, arguments)
    context.record(events.TaskBlocked.checked({"task": arguments.id, "needs": arguments.on}))
    return _changed(context, arguments.id)


class Note(OneTask):
    note: Query


@verb("id", "note", effect="writes", reach="more", group=TASK_GROUP)
def task_note(call: Call, arguments: Note) -> Reply:
    """Record progress on a task, for whoever holds it next."""
    context = Context(call, arguments)
    context.record(events.TaskNoted(task=arguments.id), {"note": arguments.note})
    return _changed(context, arguments.id, "Noted on task {id}.")


class Explained(OneTask):
    note: Query | None = Field(None, description="Why")


@verb("id", effect="writes", reach="more", group=TASK_GROUP)
def task_retry(call: Call, arguments: Explained) -> Reply:
    """Offer a parked task again."""
    context = Context(call, arguments)
    context.record(events.TaskRetried(task=arguments.id), {"note": arguments.note})
    return _changed(context, arguments.id)


@verb("id", effect="writes", reach="more", group=TASK_GROUP)
def task_cancel(call: Call, arguments: Explained) -> Reply:
    """Drop a task for good, even one that is held."""
    context = Context(call, arguments)
    context.record(events.TaskCancelled(task=arguments.id), {"note": arguments.note})
    return _changed(context, arguments.id)


def _changed(context: Context, id: str, text: str = "Task {id} is {state}.") -> Reply:
    with context.reading() as db:
        data = {"id": id, "state": tasks.get(db, id).standing}
    return Reply(data, text.format(**data))


class ListTasks(MissionArguments):
    state: Literal["held", "ready", "blocked", "parked", "done", "cancelled", "all"] | None = Field(
        None, description="held, ready, blocked, parked, done, cancelled or all"
    )
    limit: int = Field(50, ge=1, le=10_000)


@verb(effect="reads", reach="more", group=TASK_GROUP)
def task_list(call: Call, arguments: ListTasks) -> Reply:
    """List tasks and who holds them. By default, the unfinished ones."""
    context, state, limit = Context(call, arguments), arguments.state, arguments.limit
    wanted = tasks.STANDINGS if state == "all" else (state,) if state else tasks.UNFINISHED
    with context.reading() as db:
        found = [task for standing in wanted for task in tasks.standing(db, standing, limit)]
        counts = {standing: tasks.count(db, standing) for standing in wanted}
    listed, total = [cards.task_card(context, task) for task in found[:limit]], sum(counts.values())
    noun = "tasks" if state == "all" else f"{state or 'unfinished'} tasks"
    data = {"tasks": listed, "counts": counts, "elided": max(0, total - len(listed))}
    return Reply(data, cards.listing(listed, cards.task_line, total, noun))


@verb("id", effect="reads", reach="more", group=TASK_GROUP)
def task_show(call: Call, arguments: OneTask) -> Reply:
    """One task in full, with what its holders did and learned."""
    info = task_details(Context(call, arguments), arguments.id, _MOST_HISTORY)
    return Reply(info, fenced(detail_lines(info)))
