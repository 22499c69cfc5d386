"""A task's details and history, for `task_show` and `task_claim`."""

from sqlite3 import Connection

from graphlore.features.missions import cards, events, rules, tool_calls
from graphlore.features.missions.context import Context
from graphlore.features.missions.queries import missions, tasks
from graphlore.features.missions.records import HistoryEntry, Task
from graphlore.log.event import Json
from graphlore.text.fence import as_data
from graphlore.text.plurals import counted
from graphlore.text.tokens import clip

_MOST_DEPENDANTS = 10
_GIVEN_UP = (events.TaskFailed.TYPE, events.TaskReleased.TYPE, events.TaskLapsed.TYPE)


def task_details(context: Context, id: str, most_history: int) -> Json:
    """A task, the results of those that it depends on, and what has happened to it."""
    with context.reading() as db:
        task, trail = tasks.get(db, id), tasks.trail(db, id, most_history)
        needed = [
            (each, tasks.last_event(db, each.id, events.TaskDone.TYPE))
            for each in tasks.needed_by(db, id)
        ]
        dependants = [tasks.get(db, each) for each in tasks.dependants(db, id)[:_MOST_DEPENDANTS]]
        why = _why_it_waits(db, task)
    return cards.task_card(context, task) | {
        "why": why,
        "needed_by": [cards.task_card(context, each) for each in dependants],
        "details": context.body_of(id).get("details"),
        "depends_on": [
            cards.task_card(context, each) | {"text": context.body_of(completion).get("note")}
            for each, completion in needed
        ],
        "history": [cards.history_card(context, entry) for entry in reversed(trail)],
        **_last_attempt(context, trail),
    }


def _why_it_waits(db: Connection, task: Task) -> str | None:
    """Why no agent is offered a blocked or a parked task."""
    if task.standing == "parked":
        if task.failures >= rules.MOST_FAILURES:
            return f"It has failed {counted(task.failures, 'time')}."
        return f"It has lost its holder {counted(task.lapses, 'time')}."
    if task.standing != "blocked":
        return None
    reasons = []
    if unfinished := sum(each.state != "done" for each in tasks.needed_by(db, task.id)):
        reasons.append(f"It waits for {counted(unfinished, 'unfinished task')}.")
    phases = missions.phases(db, task.mission) if task.mission else []
    own, opened = next((p for p in phases if p.id == task.phase), None), rules.open_phase(phases)
    if own and opened and opened.number < own.number:
        reasons.append(
            f"It belongs to phase {own.number}, and phase {opened.number} is still open."
        )
    return " ".join(reasons) or None


def _last_attempt(context: Context, trail: list[HistoryEntry]) -> Json:
    """The edits and commands that hooks recorded for the task's previous holder."""
    journal = context.project.journal
    end = next((journal.event(entry.event) for entry in trail if entry.type in _GIVEN_UP), None)
    claim = end and journal.event(end.links["lease"])
    if not (end and claim):
        return {"edited": [], "ran": []}
    edited, runs = tool_calls.attempt(context.project, context.actor, claim, end)
    ran = [f"{clip(tool_calls.command_of(run), 30)} ({run.links['outcome']})" for run in runs[:5]]
    return {"edited": edited[:20], "ran": ran[::-1]}


def detail_lines(info: Json) -> list[str]:
    lines = [cards.task_line(info)]
    lines += [f"  {as_data(info['details'])}"] if info["details"] else []
    lines += [info["why"]] if info["why"] else []
    for needed in info["depends_on"]:
        result = f": {as_data(needed['text'])}" if needed["text"] else ""
        lines.append(f"Depends on {cards.task_line(needed | {'files': []})}{result}")
    lines += ["So far:", *map(cards.history_line, info["history"])] if info["history"] else []
    actions = (action for action in ("edited", "ran") if info[action])
    return lines + [
        as_data(f"Its last holder {action}: {'; '.join(info[action])}") for action in actions
    ]
