"""A task with its past."""

from graphlore.features.missions import cards, events, tool_calls
from graphlore.features.missions.context import Seat
from graphlore.features.missions.queries import tasks
from graphlore.features.missions.records import Trace
from graphlore.log.event import Json
from graphlore.text.fence import as_data
from graphlore.text.tokens import clip

_GIVEN_UP = (events.TaskFailed.TYPE, events.TaskReleased.TYPE, events.TaskLapsed.TYPE)


def story(seat: Seat, id: str, most_traces: int) -> Json:
    """A task, the results of those that it depends on, and what has happened to it."""
    with seat.reading() as db:
        task, trail = tasks.get(db, id), tasks.trail(db, id, most_traces)
        needed = [
            (each, tasks.last_event(db, each.id, events.TaskDone.TYPE))
            for each in tasks.needed_by(db, id)
        ]
    return cards.task_card(seat, task) | {
        "details": seat.said(id).get("details"),
        "depends_on": [
            cards.task_card(seat, each) | {"text": seat.said(completion).get("note")}
            for each, completion in needed
        ],
        "history": [cards.trace_card(seat, trace) for trace in reversed(trail)],
        **_last_attempt(seat, trail),
    }


def _last_attempt(seat: Seat, trail: list[Trace]) -> Json:
    """What the hooks saw its previous holder do."""
    journal = seat.project.journal
    end = next((journal.event(trace.event) for trace in trail if trace.type in _GIVEN_UP), None)
    claim = end and journal.event(end.links["lease"])
    if not (end and claim):
        return {"edited": [], "ran": []}
    edited, runs = tool_calls.attempt(seat.project, seat.actor, claim, end)
    ran = [f"{clip(tool_calls.command_of(run), 30)} ({run.links['outcome']})" for run in runs[:5]]
    return {"edited": edited[:20], "ran": ran[::-1]}


def story_lines(told: Json) -> list[str]:
    lines = [cards.task_line(told)]
    lines += [f"  {as_data(told['details'])}"] if told["details"] else []
    for needed in told["depends_on"]:
        result = f": {as_data(needed['text'])}" if needed["text"] else ""
        lines.append(f"Depends on {cards.task_line(needed | {'files': []})}{result}")
    lines += ["So far:", *map(cards.trace_line, told["history"])] if told["history"] else []
    deeds = (deed for deed in ("edited", "ran") if told[deed])
    return lines + [as_data(f"Its last holder {deed}: {'; '.join(told[deed])}") for deed in deeds]
