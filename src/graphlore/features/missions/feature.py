"""What the missions feature adds to Graphlore."""

from typing import Any

from graphlore.features.memory.show import show
from graphlore.features.missions import events, hooks, lease_renewal
from graphlore.features.missions.context import is_mission_verb, prepare_arguments
from graphlore.features.missions.erasure import ERASURE_RULES
from graphlore.features.missions.message_delivery import deliver_messages
from graphlore.features.missions.projection import LABELS, changes_of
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
from graphlore.features.missions.verbs.inbox import inbox
from graphlore.features.missions.verbs.mission_show import mission_show
from graphlore.features.privacy.pause import REFUSED_WHILE_PAUSED
from graphlore.runtime.extension import Extension, every_verb
from graphlore.runtime.feature import Feature
from graphlore.runtime.verb import Verb


def _carries_messages(verb: Verb[Any]) -> bool:
    """The tools whose replies an agent reads."""
    return verb.reach in ("listed", "more") and verb is not messages.message_list


FEATURE = Feature(
    name="missions",
    requires=["erasure", "memory", "privacy", "sessions"],
    verbs=[
        *(missions.mission_start, handoff.mission_status, missions.mission_list, mission_show),
        *(missions.mission_abandon, phases.phase_check, phases.phase_close),
        *(tasks.task_add, claims.task_claim, claims.task_done, claims.task_fail),
        *(claims.task_release, tasks.task_list, tasks.task_show, tasks.task_note),
        *(tasks.task_depend, tasks.task_retry, tasks.task_cancel, claims.task_renew),
        *(findings.finding_report, review.finding_review, findings.finding_list),
        *(findings.finding_accept, findings.finding_reject, findings.finding_defer),
        *(findings.finding_promote, findings.finding_rollback, inbox),
        *(messages.message_send, messages.message_list, messages.message_ack),
        *(agents.agent_join, agents.agent_ledger, handoff.handoff),
    ],
    events=list(events.BY_TYPE.values()),
    reducers=[Board()],
    project=changes_of,
    labels=LABELS,
    extends={
        (findings.finding_report, handoff.handoff): REFUSED_WHILE_PAUSED,
        is_mission_verb: Extension("both", around=prepare_arguments),
        every_verb: Extension(around=lease_renewal.renew_by_calling),
        (claims.task_claim, claims.task_renew): Extension(
            "agent", around=lease_renewal.start_renewing
        ),
        (claims.task_done, claims.task_fail, claims.task_release): Extension(
            "agent", section=lease_renewal.stop_renewing
        ),
        show: Extension(section=findings.name_its_finding),
        _carries_messages: Extension("both", around=deliver_messages),
    },
    hooks=hooks.STEPS,
    provides=[ERASURE_RULES],
)
