"""What the skills feature adds to Graphlore."""

from graphlore.features.admin.verify import verify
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
from graphlore.features.skills.verification import verify_skills
from graphlore.runtime.extension import Extension
from graphlore.runtime.feature import Feature
from graphlore.runtime.project_names import InternalProject

FEATURE = Feature(
    name="skills",
    requires=["admin"],
    verbs=[skill_admit, skill_allow, skill_check, skill_list, skill_show],
    events=EVENTS,
    extends={verify: Extension("agent", section=verify_skills)},
    hooks=[SKILL_GATE],
    provides=[InternalProject(PROJECT)],
)
