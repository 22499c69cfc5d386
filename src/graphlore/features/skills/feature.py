"""What the skills feature adds to Graphlore."""

from graphlore.features.skills.decisions import PROJECT
from graphlore.features.skills.events import EVENTS
from graphlore.features.skills.hooks import SKILL_GATE
from graphlore.features.skills.verbs import (
    skill_admit,
    skill_allow,
    skill_check,
    skill_list,
    skill_show,
)
from graphlore.runtime.feature import Feature
from graphlore.runtime.project_names import InternalProject

FEATURE = Feature(
    name="skills",
    verbs=[skill_admit, skill_allow, skill_check, skill_list, skill_show],
    events=EVENTS,
    hooks=[SKILL_GATE],
    provides=[InternalProject(PROJECT)],
)
