"""What the skills feature adds to Graphlore."""

from graphlore.features.skills.decisions import EVENT_TYPES, PROJECT
from graphlore.features.skills.hooks import SKILL_GATE
from graphlore.features.skills.show import skill_show
from graphlore.features.skills.verbs import skill_admit, skill_allow, skill_check, skill_list
from graphlore.runtime.feature import Feature
from graphlore.runtime.project_names import InternalProject

FEATURE = Feature(
    name="skills",
    verbs=[skill_admit, skill_allow, skill_check, skill_list, skill_show],
    event_types=EVENT_TYPES,
    hooks=[SKILL_GATE],
    provides=[InternalProject(PROJECT)],
)
