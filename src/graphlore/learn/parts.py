"""What this package adds to each list of the catalog."""

from typing import Any

from graphlore.learn import events, notices
from graphlore.learn.calibration import knows, report_calibration
from graphlore.learn.causes import know_causes, why
from graphlore.learn.consolidation.verb import consolidate
from graphlore.learn.feedback import credit_outcomes, feedback, merge, show_salience
from graphlore.learn.gate import gate
from graphlore.learn.impact import impact, list_impact, tell_what_stands
from graphlore.learn.llm import subjects
from graphlore.learn.llm.keeping import llm_keep
from graphlore.learn.llm.material import llm_material
from graphlore.learn.llm.verbs import llm_facts, llm_judge, llm_summarise
from graphlore.learn.marks import Marks
from graphlore.learn.merging import merge_lesson
from graphlore.learn.questions import answer_by_findings, questions
from graphlore.learn.ranking import use_lessons
from graphlore.projection.feature import Feature
from graphlore.verbs.verb import Step, Verb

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
