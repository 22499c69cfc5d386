"""Check that a skill's files are still those that were admitted."""

from collections.abc import Iterator
from pathlib import Path

from graphlore.errors import InvalidInput
from graphlore.features.skills.decisions import Decisions, Skill, name_of
from graphlore.features.skills.events import SkillPassed, SkillRefused
from graphlore.features.skills.folder import read_folder

_NAMED = 50


def check(decisions: Decisions, folder: Path) -> list[str]:
    """What is wrong, if anything. Either way the outcome is recorded."""
    skill = decisions.about(folder)
    problems = problems_of(decisions, folder, skill)
    outcome = {"problems": problems} if problems else {"admission": skill and skill.cite}
    decisions.record(SkillRefused if problems else SkillPassed, name_of(folder), outcome)
    return problems


def differences(recorded: dict[str, str], present: dict[str, str]) -> list[str]:
    found = list(_differences(recorded, present))
    return found[:_NAMED] + [f"and {len(found) - _NAMED} more"] * (len(found) > _NAMED)


def problems_of(decisions: Decisions, folder: Path, skill: Skill | None) -> list[str]:
    """Why the gate would refuse the skill now."""
    if skill is None:
        return ["it was never admitted"]
    if not skill.is_admitted:
        return ["it is in quarantine"]
    try:
        return differences(skill.files, decisions.macs(read_folder(folder)))
    except InvalidInput as error:
        return [str(error)]


def _differences(recorded: dict[str, str], present: dict[str, str]) -> Iterator[str]:
    for name in sorted(recorded.keys() | present.keys()):
        if name not in present:
            yield f"removed: {name}"
        elif name not in recorded:
            # Python would run it in place of the source that was scanned.
            is_cache = "__pycache__" in name.split("/")
            yield f"added: {name}" + " (delete it; set PYTHONDONTWRITEBYTECODE=1)" * is_cache
        elif recorded[name] != present[name]:
            yield f"changed: {name}"
