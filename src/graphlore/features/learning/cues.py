"""Cues: the mission, phase, branch and tool in which a memory is written or recalled."""

from graphlore.features.missions.queries import tasks
from graphlore.log.event import Json
from graphlore.runtime.call import Call
from graphlore.runtime.checkouts import checkout_of
from graphlore.util.validation import MAX_NAME_CHARS

_BRANCH = "branch cue"


def enclose_branch(call: Call) -> None:
    """Beside the agent, note the current branch. The trunk is no cue, since everyone shares it."""
    if call.workspace.settings.auto_cues and call.is_beside_the_agent:
        checkout = checkout_of(call)
        branch = checkout.repository.head().branch if checkout.is_in_git else None
        call.enclosed[_BRANCH] = branch if branch and branch != checkout.repository.trunk() else ""


def cues_of_call(call: Call, given: Json | None) -> Json:
    """The branch and the held task's mission and phase. Cues that the caller gave override them."""
    if _BRANCH not in call.enclosed:
        return given or {}
    found = {"branch": str(call.enclosed[_BRANCH])[:MAX_NAME_CHARS]}
    call.project.journal.refresh()
    with call.project.journal.reading() as db:
        for task in tasks.held(db):
            if task.holder == call.agent:
                found |= {"mission": task.mission or "", "phase": task.phase or ""}
    return {name: cue for name, cue in found.items() if cue and cue.isprintable()} | (given or {})
