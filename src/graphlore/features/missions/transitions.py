"""The one way in for the team's events: under the log's lock, with the rules' consent."""

from collections.abc import Iterable
from sqlite3 import Connection

from graphlore.errors import InvalidInput, NotFound
from graphlore.features.missions import events, model, rules
from graphlore.features.missions.model import Actor
from graphlore.features.missions.queries import agents, findings, missions, tasks
from graphlore.index import ledger
from graphlore.index.journal import Writer
from graphlore.log.event import Event, Json
from graphlore.projection.provenance import HERE, Provenance
from graphlore.text.times.moments import stamp

_STEPS = {
    model.TASK_BLOCKED: "depend",
    model.TASK_NOTED: "note",
    model.TASK_CLAIMED: "claim",
    model.TASK_DONE: "done",
    model.TASK_FAILED: "fail",
    model.TASK_RELEASED: "release",
    model.TASK_RETRIED: "retry",
    model.TASK_CANCELLED: "cancel",
    model.FINDING_PROMOTED: "promote",
    model.FINDING_ROLLED_BACK: "rollback",
}


def move(
    log: Writer,
    actor: Actor,
    type: str,
    links: Json,
    body: Json | None = None,
    provenance: Provenance = HERE,
) -> Event:
    """Append the event, with the state that it leads to among its links. Or raise."""
    links, body = events.given_links(type, links), events.given_body(type, body or {})
    _check_shared(log.db, [*links.get("cites", ()), *links.get("replaces", ())])
    _check_shared(log.db, [links["memory"]] if "memory" in links else [])
    links |= _JUDGES[type.partition(".")[0]](log.db, actor, type, links)
    if type == model.FINDING_REPORTED and body.keys() >= {"key", "value"}:
        links |= {n: log.keys.digest(f"claim {n}", _plain(body[n])) for n in ("key", "value")}
    links["user"] = actor.user
    if provenance.at and provenance.at < log.next_time():
        links["recorded_at"] = stamp(provenance.at)
    present = {name: value for name, value in links.items() if value not in (None, [])}
    return log.append(type, actor.agent, present, body, id=provenance.id)


def _mission(db: Connection, actor: Actor, type: str, links: Json) -> Json:
    mission = missions.get(db, links["mission"]) if "mission" in links else None
    if mission and type == model.MISSION_ABANDONED:
        rules.check_active(mission)
    return {}


def _phase(db: Connection, actor: Actor, type: str, links: Json) -> Json:
    mission = links.get("mission") or missions.phase(db, links["phase"]).mission
    rules.check_active(missions.get(db, mission))
    phases = missions.phases(db, mission)
    if type == model.PHASE_ADDED:
        return {"number": len(phases) + 1}
    phase = missions.phase(db, links["phase"])
    rules.check_open(phase, phases)
    checked = missions.checks(db, phase.id).keys()
    if type == model.PHASE_CHECKED:
        rules.check_item(phase, links["item"])
        return {"checked": sorted({*checked, links["item"]})}
    return {"mission": mission, "state": rules.mission_after_close(phase, phases, checked)}


def _task(db: Connection, actor: Actor, type: str, links: Json) -> Json:
    needed = [tasks.get(db, id) for id in links.get("needs", ())]
    for each in needed:
        rules.check_need(each)
    waits_for = [each.id for each in needed if each.state != "done"]
    if type == model.TASK_ADDED:
        mission, earlier_phases = _place(db, links.get("phase"))
        return {"state": "open", "mission": mission, "waits_for": waits_for + earlier_phases}
    task = tasks.get(db, links["task"])
    if type == model.TASK_LAPSED:
        return {"state": rules.task_after_lapse(task, actor, links["lease"]), "holder": task.holder}
    state = rules.task_after(task, _STEPS[type], actor, links.get("lease"))
    for id in waits_for:
        rules.check_no_cycle(task.id, tasks.way(db, id, task.id))
    if type == model.TASK_CANCELLED:
        rules.check_unneeded(task.id, tasks.dependants(db, task.id))
    return {"state": state, "waits_for": waits_for}


def _place(db: Connection, phase_id: str | None) -> tuple[str | None, list[str]]:
    """A task's mission, and the phase that must close before the task is ready."""
    if phase_id is None:
        return None, []
    phase = missions.phase(db, phase_id)
    rules.check_active(missions.get(db, phase.mission))
    before = missions.phases(db, phase.mission)[: phase.number - 1][-1:]
    return phase.mission, [earlier.id for earlier in before if earlier.checkpoint is None]


def _finding(db: Connection, actor: Actor, type: str, links: Json) -> Json:
    if type == model.FINDING_REPORTED:
        task = tasks.get(db, links["task"]) if "task" in links else None
        mission = missions.named_or_latest(db, links.get("mission") or (task and task.mission))
        return {"state": "pending", "mission": mission and mission.id}
    if len(links.get("originals", ())) != len(links.get("copies", ())):
        raise InvalidInput(f"{type}: originals and copies do not pair up")
    finding = findings.get(db, links["finding"])
    step = links.get("verdict") or _STEPS[type]
    state = rules.finding_after(finding, step, actor, findings.rivals(db, finding))
    return {"state": state, "review": finding.review if step == "promote" else None}


def _message(db: Connection, actor: Actor, type: str, links: Json) -> Json:
    if "task" in links:
        tasks.get(db, links["task"])
    if type == model.MESSAGE_ACKNOWLEDGED and not agents.may_acknowledge(
        db, actor, links["message"]
    ):
        raise NotFound(
            f"no message that waits for {actor.agent} has the id {links['message']!r}; "
            "message_list shows them"
        )
    return {}


def _agent(db: Connection, actor: Actor, type: str, links: Json) -> Json:
    chain = agents.chain_from(db, links.get("lead"), actor.user)
    rules.check_lead(actor.agent, chain)
    before = agents.get(db, actor.agent)
    return {"lead": next(iter(chain), None), "former_lead": before and before.lead}


def _check_shared(db: Connection, memories: Iterable[str]) -> None:
    for id in memories:
        memory = ledger.standing(db, id)
        if memory is None or memory.owner:
            raise NotFound(f"no shared memory has the id {id!r}; `recall` shows ids")


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())


_JUDGES = {
    "mission": _mission,
    "phase": _phase,
    "task": _task,
    "finding": _finding,
    "message": _message,
    "agent": _agent,
}
