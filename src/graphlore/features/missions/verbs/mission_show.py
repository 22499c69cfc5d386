"""`mission_show`: a mission's whole plan, with what is done."""

from sqlite3 import Connection

from graphlore.features.missions import cards, rules
from graphlore.features.missions.context import Context, MissionArguments
from graphlore.features.missions.evidence import proofs_of
from graphlore.features.missions.queries import missions, tasks
from graphlore.features.missions.records import Phase
from graphlore.features.missions.verbs.groups import MISSION_GROUP
from graphlore.log.event import Json
from graphlore.projection.provenance import FORGOTTEN_TEXT
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.verb import verb
from graphlore.text.fence import as_data, fenced
from graphlore.util.validation import Name

_MOST_TASKS = 100  # in each state


class ShowMission(MissionArguments):
    mission: Name


@verb("mission", effect="reads", reach="more", group=MISSION_GROUP)
def mission_show(call: Call, arguments: ShowMission) -> Reply:
    """A mission in full: every phase with its evidence, and its tasks, finished or not."""
    context = Context(call, arguments)
    with context.reading() as db:
        mission = missions.get(db, arguments.mission)
        phases = missions.phases(db, mission.id)
        opened = rules.open_phase(phases) if mission.state == "active" else None
        numbers = {phase.id: phase.number for phase in phases}
        info: Json = {
            "id": mission.id,
            "state": mission.state,
            "objective": context.body_of(mission.id).get("objective", FORGOTTEN_TEXT),
            "phases": [_phase(context, db, phase, phase == opened) for phase in phases],
            "counts": {state: tasks.count(db, state, mission) for state in tasks.STANDINGS},
            "tasks": [
                cards.task_card(context, task) | {"phase": numbers.get(task.phase or "")}
                for state in tasks.STANDINGS
                for task in tasks.standing(db, state, _MOST_TASKS, mission)
            ],
        }
    return Reply(info, fenced(_lines(info)))


def _phase(context: Context, db: Connection, phase: Phase, is_open: bool) -> Json:
    body, proofs = context.body_of(phase.id), proofs_of(context, db, phase)
    checklist = body.get("checklist") or [FORGOTTEN_TEXT] * phase.items
    return {
        "number": phase.number,
        "title": body.get("title", FORGOTTEN_TEXT),
        "state": "closed" if phase.checkpoint else "open" if is_open else "not begun",
        "checkpoint": phase.checkpoint,
        "checklist": [
            {"text": text, "evidence": proofs.get(item, [])}
            for item, text in enumerate(checklist, 1)
        ],
    }


def _lines(info: Json) -> list[str]:
    lines = ["Mission {id} ({state}): {objective}".format_map(info)]
    for phase in info["phases"]:
        lines.append("Phase {number} ({state}): {title}".format_map(phase))
        lines += [f"[{'x' if e['evidence'] else ' '}] {e['text']}" for e in phase["checklist"]]
    return [*map(as_data, lines), *map(cards.task_line, info["tasks"])]
