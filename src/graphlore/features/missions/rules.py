"""The rules of missions, as pure functions: each returns the next state or raises `Refused`."""

from collections.abc import Collection, Sequence

from graphlore.errors import InvalidInput
from graphlore.features.missions.records import Actor, Finding, Mission, Phase, Task
from graphlore.text.fence import as_data

MOST_FAILURES = 3
MOST_LAPSES = 10  # higher, since a holder that dies is seldom the task's fault

# From each state: the steps that are allowed, and where each leads.
TASK_STEPS: dict[str, dict[str, str]] = {
    "ready": {"claim": "held", "depend": "open", "note": "open", "cancel": "cancelled"},
    "blocked": {"depend": "open", "note": "open", "cancel": "cancelled"},
    "held": {
        "done": "done",
        "fail": "open",
        "release": "open",
        "renew": "held",
        "note": "held",
        "cancel": "cancelled",
    },
    "parked": {"retry": "open", "depend": "parked", "note": "parked", "cancel": "cancelled"},
    "done": {},
    "cancelled": {},
}
FINDING_STEPS: dict[str, dict[str, str]] = {
    "pending": {"accept": "accepted", "reject": "rejected", "defer": "deferred"},
    "deferred": {"accept": "accepted", "reject": "rejected"},
    "accepted": {"promote": "promoted", "reject": "rejected", "defer": "deferred"},
    "promoted": {"rollback": "rolled_back"},
    "rolled_back": {"accept": "accepted", "reject": "rejected"},
    "rejected": {},
    "forgotten": {},
}
_FOR_THE_HOLDER = ("done", "fail", "release", "renew")


class Refused(InvalidInput):
    """The step is not allowed in the present state. Nothing was written."""


def task_after(task: Task, step: str, actor: Actor, lease: str | None = None) -> str:
    allowed = TASK_STEPS[task.standing]
    state = as_data(f"held by {task.holder}") if task.state == "held" else task.standing
    if step in _FOR_THE_HOLDER and task.state in ("open", "parked") and lease == task.lease:
        state += ", since that lease has ended"
    if step not in allowed:
        raise _refusal(f"task {task.id} is {state}", "task", step, allowed)
    if step in _FOR_THE_HOLDER and (lease != task.lease or actor.user not in (None, task.user)):
        why = "under another lease" if lease != task.lease else "with another user's key"
        others = [step for step in allowed if step not in _FOR_THE_HOLDER]
        raise _refusal(f"task {task.id} is {state}, {why}", "task", step, others)
    return "parked" if step == "fail" and task.failures + 1 >= MOST_FAILURES else allowed[step]


def task_after_lapse(task: Task, actor: Actor, lease: str) -> str:
    released = task_after(task, "release", actor, lease)
    return "parked" if task.lapses + 1 >= MOST_LAPSES else released


def check_need(needed: Task) -> None:
    if needed.state == "cancelled":
        raise Refused(
            f"task {needed.id} is cancelled, so nothing can wait for it; task_add it anew"
        )


def check_no_cycle(task: str, path_back: Sequence[str] | None) -> None:
    """`way_back` leads from the new dependency to the task, if anything does."""
    if path_back:
        cycle = " → ".join([task, *path_back])
        raise Refused(f"that would be a cycle of dependencies: {cycle}; split one of these tasks")


def check_unneeded(task: str, dependants: Sequence[str]) -> None:
    if dependants:
        raise Refused(
            f"task {task} is needed by {', '.join(dependants[:10])}; task_cancel those first"
        )


def finding_after(finding: Finding, step: str, actor: Actor, rivals: Sequence[Finding]) -> str:
    allowed = FINDING_STEPS[finding.state]
    state = f"finding {finding.id} is {finding.state.replace('_', ' ')}"
    if step not in allowed:
        raise _refusal(state, "finding", step, allowed)
    others = [other for other in allowed if other != step]
    if step == "accept" and actor.is_same_as(finding.author):
        reviewer = "another user's key" if actor.user else "another agent"
        mine = f"{state}, and is your own: it takes {reviewer}"
        raise _refusal(mine, "finding", step, others)
    if step == "promote" and rivals:
        remedies = ", ".join(
            f"finding_{'rollback' if rival.state == 'promoted' else 'reject'} {rival.id}"
            for rival in rivals[:10]
        )
        raise Refused(
            f"{state}, but is in conflict: its key has another value. Allowed next: {remedies}; "
            f"or finding_reject {finding.id}"
        )
    return allowed[step]


def check_active(mission: Mission) -> None:
    if mission.state != "active":
        raise Refused(f"mission {mission.id} is {mission.state}. Allowed next: mission_start")


def check_open(phase: Phase, phases: Sequence[Phase]) -> None:
    current = open_phase(phases)
    if phase != current:
        state = "closed" if phase.checkpoint else "not open yet"
        next = f"phase_check or phase_close of phase {current.number}" if current else "nothing"
        raise Refused(f"phase {phase.number} is {state}. Allowed next: {next}")


def check_item(phase: Phase, item: int) -> None:
    if not 1 <= item <= phase.items:
        raise Refused(
            f"phase {phase.number} has the items 1 to {phase.items}, and no {item}; "
            "see mission_status"
        )


def mission_after_close(phase: Phase, phases: Sequence[Phase], checked: Collection[int]) -> str:
    if missing := unchecked(phase, checked):
        raise Refused(
            f"phase {phase.number} is open, and lacks evidence for item "
            f"{', '.join(map(str, missing))}. Allowed next: phase_check, or phase_close with "
            f"evidence such as '{missing[0]}=file:PATH'"
        )
    return "done" if phase == phases[-1] else "active"


def open_phase(phases: Sequence[Phase]) -> Phase | None:
    return next((phase for phase in phases if phase.checkpoint is None), None)


def unchecked(phase: Phase, checked: Collection[int]) -> list[int]:
    return [item for item in range(1, phase.items + 1) if item not in checked]


def check_lead(agent: str, chain: Sequence[str]) -> None:
    """`chain` is the new lead, and the leads above that one."""
    if agent in chain:
        cycle = as_data(" → ".join([agent, *chain]))
        raise Refused(f"lead: that would be a cycle: {cycle}; name another lead")


def _refusal(state: str, noun: str, step: str, allowed: Collection[str]) -> Refused:
    next = ", ".join(f"{noun}_{step}" for step in allowed) or "nothing"
    return Refused(f"{noun}_{step} is refused: {state}. Allowed next: {next}")
