"""What this package adds to each list of the catalog."""

from typing import Any

from graphlore.features.learning import events, notices
from graphlore.features.learning.calibration import knows, report_calibration
from graphlore.features.learning.causes import know_causes, why
from graphlore.features.learning.consolidation.verb import consolidate
from graphlore.features.learning.feedback import credit_outcomes, feedback, merge, show_salience
from graphlore.features.learning.gate import gate
from graphlore.features.learning.impact import impact, list_impact, tell_what_stands
from graphlore.features.learning.merge import merge_lesson
from graphlore.features.learning.questions import answer_by_findings, questions
from graphlore.features.learning.ranking import use_lessons
from graphlore.features.learning.tables import Marks
from graphlore.features.llm import subjects
from graphlore.features.llm.answers import llm_keep
from graphlore.features.llm.material import llm_material
from graphlore.features.llm.verbs import llm_facts, llm_judge, llm_summarise
from graphlore.runtime.feature import Feature
from graphlore.runtime.verb import Step, Verb

VERBS: list[Verb[Any]] = [feedback, knows, questions, impact, why, consolidate]
VERBS += [llm_facts, llm_judge, llm_summarise]
GROUPS = {"llm": "Proposals from an optional language model."}
SERVICES: list[Verb[Any]] = [llm_material, llm_keep, notices.hook_withdrawn]
FEATURES = [
    Feature(events.TYPES - {events.FEEDBACK}, [Marks()], merge=merge_lesson),
    Feature(frozenset({events.FEEDBACK}), merge=merge),
    subjects.FEATURE,
]
STEPS: list[Step] = [
    *(use_lessons, list_impact, tell_what_stands, gate, answer_by_findings),
    *(credit_outcomes, show_salience, report_calibration, know_causes),
]
HOOK_STEPS = notices.HOOK_STEPS
