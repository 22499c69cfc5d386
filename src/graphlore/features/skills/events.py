"""The events that record what was decided about a skill."""

from graphlore.runtime.event_model import EventModel


class SkillEvent(EventModel):
    skill: str  # a keyed digest of its folder


class SkillAdmitted(SkillEvent):
    TYPE = "skill.admitted"


class SkillQuarantined(SkillEvent):
    TYPE = "skill.quarantined"


class FindingsAllowed(SkillEvent):
    TYPE = "skill.allowed"


class SkillRefused(SkillEvent):
    TYPE = "skill.refused"


class SkillPassed(SkillEvent):
    """A check that found nothing wrong. It is routine, so it goes to the activity chain."""

    TYPE = "skill.passed"


EVENTS = [SkillAdmitted, SkillQuarantined, FindingsAllowed, SkillRefused]
