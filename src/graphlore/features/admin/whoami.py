"""`whoami`: the caller's name, right and projects."""

from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.project_names import InternalProject
from graphlore.runtime.verb import Arguments, verb


@verb(effect="reads", reach="more", section="Upkeep")
def whoami(call: Call, arguments: Arguments) -> Reply:
    """Your name, your key's right, and the projects that you may read."""
    caller, here = call.caller, call.project_name or call.workspace.default_project
    internal = {each.name for each in call.workspace.catalog.provided(InternalProject)}
    projects = sorted({here, *call.readable_projects(), *(caller.projects or ())} - internal)
    data = {"agent": caller.agent, "user": caller.user, "right": caller.right, "project": here}
    lines = [f"{name}: {value}" for name, value in data.items() if value]
    return Reply(
        data | {"projects": projects}, "\n".join([*lines, f"projects: {', '.join(projects)}"])
    )
