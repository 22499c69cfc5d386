"""What the team adds to the catalog."""

from typing import Any

from graphlore.features.missions import events, hooks, projection
from graphlore.features.missions.context import prepare_arguments
from graphlore.features.missions.merge import merge
from graphlore.features.missions.message_delivery import deliver_messages
from graphlore.features.missions.tables import Board
from graphlore.features.missions.verbs import (
    agents,
    claims,
    findings,
    handoff,
    messages,
    missions,
    phases,
    review,
    tasks,
)
from graphlore.runtime.feature import Feature
from graphlore.runtime.verb import Step, Verb

VERBS: list[Verb[Any]] = [
    *(tasks.task_add, claims.task_claim, claims.task_done, claims.task_fail, claims.task_release),
    *(tasks.task_list, tasks.task_show, tasks.task_note, tasks.task_depend),
    *(tasks.task_retry, tasks.task_cancel, claims.task_renew),
    *(findings.finding_report, review.finding_review, findings.finding_list),
    *(findings.finding_accept, findings.finding_reject, findings.finding_defer),
    *(findings.finding_promote, findings.finding_rollback),
    *(missions.mission_start, handoff.mission_status, missions.mission_list),
    *(missions.mission_abandon, phases.phase_check, phases.phase_close, handoff.handoff),
    *(messages.message_send, messages.message_list, messages.message_ack),
    *(agents.agent_join, agents.agent_ledger),
]
GROUPS = {
    "task": "Tasks that no two agents hold at once.",
    "finding": "Findings, which become memories after a review.",
    "mission": "An objective, in phases.",
    "phase": "Evidence for a mission's open phase.",
    "message": "Messages between agents.",
    "agent": "Roles, leads, and who has done what.",
}
FEATURE = Feature(frozenset(events.LINKS), [Board()], projection.changes_of, merge)
STEPS: list[Step] = [prepare_arguments, claims.keep_leases, deliver_messages]
HOOK_STEPS = hooks.STEPS
