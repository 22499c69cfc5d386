"""Starting missions, listing them and abandoning them."""

from contextlib import suppress
from typing import Self

from pydantic import Field

from graphlore.errors import InvalidInput
from graphlore.features.missions import cards, events, rules
from graphlore.features.missions.context import Context, MissionArguments
from graphlore.features.missions.plans import Phases, read_template
from graphlore.features.missions.queries import missions, tasks
from graphlore.features.missions.verbs.groups import MISSION_GROUP
from graphlore.index.journal import Writer
from graphlore.log.event import Json
from graphlore.projection.provenance import FORGOTTEN_TEXT
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.verb import verb
from graphlore.text.tokens import clip
from graphlore.util.validation import MAX_NAME_CHARS, Name, Query


class Start(MissionArguments):
    objective: Query | None = None
    phases: Phases = Field((), description="In order, each as 'Name: checklist item; another'")
    template: Name | None = Field(None, description="A TOML file with objective and phases")

    def with_local_files(self, call: Call) -> Self:
        if self.template is None:
            return self
        if self.phases:
            raise InvalidInput("give phases or a template, not both")
        template = read_template(call.workspace.folder / self.template)
        plan = {"objective": self.objective or template.objective, "phases": template.phases}
        return self.model_copy(update=plan | {"template": None})


@verb("objective", effect="writes", reach="more", group=MISSION_GROUP)
def mission_start(call: Call, arguments: Start) -> Reply:
    """Start a mission: an objective, and phases that each close only with evidence."""
    if arguments.template:
        raise InvalidInput("template: this server cannot see your files; give objective and phases")
    if (objective := arguments.objective) is None:
        raise InvalidInput("objective: is required, unless the template has one")
    phases = arguments.phases or ({"name": "Work", "checklist": [objective[:MAX_NAME_CHARS]]},)
    context = Context(call, arguments)

    def start(log: Writer) -> str:
        id = events.MissionStarted().write(log, context.actor, {"objective": objective}).id
        for phase in phases:
            added = events.PhaseAdded(mission=id, items=len(phase["checklist"]))
            body = {"title": phase["name"], "checklist": phase["checklist"]}
            added.write(log, context.actor, body)
        return id

    id = context.write(start)
    text = f"Started mission {id}. Phase 1 of {len(phases)} is open, and task_add adds to it."
    return Reply({"id": id, "phases": len(phases)}, text)


class OneMission(MissionArguments):
    mission: Name | None = Field(None, description="Its id, if several are active")


class Abandon(OneMission):
    why: Query | None = None


@verb("mission", effect="writes", reach="more", group=MISSION_GROUP)
def mission_abandon(call: Call, arguments: Abandon) -> Reply:
    """End a mission unfinished, and cancel its tasks."""
    context = Context(call, arguments)

    def abandon(log: Writer) -> Json:
        id = missions.named_or_only(log.db, arguments.mission).id
        events.MissionAbandoned(mission=id).write(log, context.actor, {"why": arguments.why})
        return {"id": id, "state": "abandoned", "kept": _cancel_tasks(context, log, id)}

    data = context.write(abandon)
    kept = f" Other tasks need {', '.join(data['kept'])}, which stay." if data["kept"] else ""
    return Reply(data, f"Abandoned mission {data['id']}, and cancelled its tasks.{kept}")


def _cancel_tasks(context: Context, log: Writer, mission: str) -> list[str]:
    """Returns those that tasks outside the mission depend on."""
    left, before = tasks.unfinished_of(log.db, mission), None
    while left != before:  # a task can go once all that depend on it have
        for task in reversed(left):
            with suppress(rules.Refused):
                events.TaskCancelled(task=task.id).write(log, context.actor)
        left, before = tasks.unfinished_of(log.db, mission), left
    return [task.id for task in left]


@verb(effect="reads", reach="more", group=MISSION_GROUP)
def mission_list(call: Call, arguments: MissionArguments) -> Reply:
    """List the missions, active ones first."""
    context = Context(call, arguments)
    with context.reading() as db:
        every = missions.every(db)
    listed = [
        {
            "id": id,
            "state": state,
            "objective": context.body_of(id).get("objective", FORGOTTEN_TEXT),
        }
        for id, _, state in every
    ]
    return Reply({"missions": listed}, cards.listing(listed, _line, len(listed), "missions"))


def _line(card: Json) -> str:
    return cards.line(card["id"], [card["state"]], clip(card["objective"], cards.LINE_TOKENS))
