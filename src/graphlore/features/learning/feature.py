"""What the learning feature adds to Graphlore."""

from functools import partial
from typing import Any

from graphlore.features.admin.status import status
from graphlore.features.importer.verbs import import_
from graphlore.features.learning import conflicts, events, notices, novelty, projection, ranking
from graphlore.features.learning.calibration import knows, report_calibration
from graphlore.features.learning.causes import report_causal_link, why
from graphlore.features.learning.consolidation.verbs import consolidate
from graphlore.features.learning.erasure import ERASURE_RULES
from graphlore.features.learning.feedback import credit_outcomes, feedback, show_salience
from graphlore.features.learning.impact import impact, report_retraction, report_supersession
from graphlore.features.learning.questions import answer_by_finding, questions
from graphlore.features.learning.tables import Marks
from graphlore.features.memory.brief import brief
from graphlore.features.memory.link import link
from graphlore.features.memory.recall import recall
from graphlore.features.memory.remember import remember
from graphlore.features.memory.retract import retract
from graphlore.features.memory.show import show
from graphlore.features.missions.verbs.claims import task_done, task_fail
from graphlore.features.missions.verbs.groups import FINDING_GROUP, TASK_GROUP
from graphlore.runtime.extension import Extension, every_verb
from graphlore.runtime.feature import Feature
from graphlore.runtime.verb import Verb


def _carries_notices(verb: Verb[Any]) -> bool:
    everyday = (recall, remember, brief, show, link, knows, why, feedback)
    return verb in everyday or verb.group is TASK_GROUP


def _may_supersede(verb: Verb[Any]) -> bool:
    return verb.effect == "writes"


def _is_finding_verb(verb: Verb[Any]) -> bool:
    return verb.group is FINDING_GROUP


FEATURE = Feature(
    name="learning",
    requires=["admin", "erasure", "importer", "memory", "missions", "sessions"],
    verbs=[
        feedback,
        knows,
        questions,
        impact,
        why,
        consolidate,
        notices.hook_withdrawn,
        conflicts.check_conflicts,
    ],
    events=[
        events.FeedbackGiven,
        events.Reinforced,
        events.Credited,
        events.ProcedureTried,
        events.ProposalsListed,
    ],
    reducers=[Marks()],
    project=projection.changes_of,
    labels=[projection.FEEDBACK],
    extends={
        every_verb: ranking.EXTENSION,
        _carries_notices: Extension(section=ranking.add_notices),
        _may_supersede: Extension(section=report_supersession),
        retract: Extension(section=report_retraction),
        remember: Extension("both", around=novelty.report_novelty, annotate=novelty.annotate),
        (remember,): Extension(section=conflicts.propose_conflicts),
        import_: Extension("agent", section=conflicts.propose_imported_conflicts),
        _is_finding_verb: Extension(annotate=answer_by_finding),
        task_done: Extension(section=partial(credit_outcomes, passed=True)),
        task_fail: Extension(section=partial(credit_outcomes, passed=False)),
        show: Extension(section=show_salience),
        status: Extension(section=report_calibration),
        link: Extension(section=report_causal_link),
    },
    hooks=notices.HOOK_STEPS,
    provides=[ERASURE_RULES],
)
