"""What this package adds to each list of the catalog."""

from typing import Any

from graphlore.learn import events, notices
from graphlore.learn.calibration import knows, report_calibration
from graphlore.learn.causes import know_causes, why
from graphlore.learn.consolidation.verb import consolidate
from graphlore.learn.feedback import credit_outcomes, feedback, merge, show_salience
from graphlore.learn.gate import gate
from graphlore.learn.impact import impact, list_impact
from graphlore.learn.marks import Marks
from graphlore.learn.questions import questions
from graphlore.learn.ranking import use_lessons
from graphlore.projection.feature import Feature
from graphlore.verbs.verb import Step, Verb

VERBS: list[Verb[Any]] = [feedback, knows, questions, impact, why, consolidate]
SERVICES: list[Verb[Any]] = [notices.hook_withdrawn]
FEATURES = [
    Feature(events.TYPES - {events.FEEDBACK}, [Marks()]),
    Feature(frozenset({events.FEEDBACK}), merge=merge),
]
STEPS: list[Step] = [
    *(use_lessons, list_impact, gate),
    *(credit_outcomes, show_salience, report_calibration, know_causes),
]
HOOK_STEPS = notices.HOOK_STEPS
