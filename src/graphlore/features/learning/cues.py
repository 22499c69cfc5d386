"""The setting in which a memory is made or asked for: mission, phase, branch and tool."""

from graphlore.features.missions.queries import tasks
from graphlore.log.event import Json
from graphlore.runtime.call import Call
from graphlore.runtime.checkouts import checkout_of
from graphlore.util.validation import MAX_NAME_CHARS

_BRANCH = "branch cue"


def with_branch(call: Call) -> None:
    """The local half. The trunk is everybody's setting, so it is no cue."""
    if call.workspace.settings.auto_cues and call.is_beside_the_agent:
        checkout = checkout_of(call)
        branch = checkout.repository.head().branch if checkout.is_in_git else None
        call.enclosed[_BRANCH] = branch if branch and branch != checkout.repository.trunk() else ""


def setting_of(call: Call, given: Json | None) -> Json:
    """What the caller said, over its branch and the place of the task that it holds."""
    if _BRANCH not in call.enclosed:
        return given or {}
    found = {"branch": str(call.enclosed[_BRANCH])[:MAX_NAME_CHARS]}
    call.project.journal.refresh()
    with call.project.journal.reading() as db:
        for task in tasks.held(db):
            if task.holder == call.agent:
                found |= {"mission": task.mission or "", "phase": task.phase or ""}
    return {name: cue for name, cue in found.items() if cue and cue.isprintable()} | (given or {})
