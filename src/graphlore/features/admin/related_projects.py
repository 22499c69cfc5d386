"""Name the other projects that may hold some of this folder's memory, in `brief` and `doctor`."""

import shlex
import time
from typing import Any

from graphlore.checkout.identity.related import Relatives, relatives_of
from graphlore.features.memory.brief import usual_budget
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.extension import Proceed
from graphlore.text.fence import as_data
from graphlore.text.tokens import count_tokens

_MOST_NAMED = 3
_LEAST_TOKENS = 40  # the smallest budget that `brief` accepts
_BRIEFED_SECONDS = 30 * 24 * 3600  # after which only `doctor` says it


def name_related_projects(call: Call, proceed: Proceed, arguments: Any) -> Reply:
    """End a brief with their names."""
    projects, _, since = _relatives(call)
    if not projects or time.time() > since + _BRIEFED_SECONDS:
        return proceed(arguments)
    projects = projects[:_MOST_NAMED]
    note = f"{_where(projects)}; pass it as `project` to `recall`."
    budget = max((arguments.max_tokens or usual_budget(call)) - count_tokens(note), _LEAST_TOKENS)
    reply = proceed(arguments.model_copy(update={"max_tokens": budget}))
    return reply.plus({"related_projects": projects}, note)


def check_related_projects(call: Call) -> str | None:
    projects, strangers, _ = _relatives(call)
    notes = []
    if projects:
        notes.append(
            f"{_where(projects)}; to work in it from now on, run `git config graphlore.project "
            f"{as_data(shlex.quote(projects[0]))}`, or set GRAPHLORE_PROJECT."
        )
    if strangers:
        notes.append(
            f"{as_data(', '.join(strangers))} shares this project but has another remote; if it is "
            "unrelated, run `git config --unset graphlore.project` there."
        )
    return " ".join(notes) or None


def _relatives(call: Call) -> Relatives:
    workspace = call.workspace
    if workspace.settings.project or call.project_name not in (None, workspace.default_project):
        return Relatives([], [], 0)
    home, names = workspace.settings.home, workspace.project_names()
    found = relatives_of(workspace.folder, home, workspace.default_project, names)
    if not call.has_log:  # a team server may hold a project that this home does not
        return found
    return found._replace(projects=[name for name in found.projects if name in names])


def _where(projects: list[str]) -> str:
    return f"More of this folder's memory may be in project {as_data(' or '.join(projects))}"
