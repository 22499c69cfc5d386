"""A step: the little that an episode needs of one tool call, from a hook or from a transcript."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import PurePosixPath, PureWindowsPath
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from graphlore.features.sessions.capture import failures
from graphlore.features.sessions.capture.edits import Edit, edit_of
from graphlore.hooks.event import HookEvent, Outcome
from graphlore.log.event import Event
from graphlore.text.names.entities import MAX_NAME_CHARS
from graphlore.util.validation import Moment

_COMMAND_CHARS, _LINE_CHARS, _MOST_TODOS = 2000, 300, 10
_COMMITTED = re.compile(r"(?m)^\[[^\]\n]{1,200} ([0-9a-f]{7,40})\] ([^\n]{0,200})")
_WORKTREE = re.compile(r"^(?:\.claude/worktrees|\.worktrees)/[^/]+/")

Short = Annotated[str, Field(max_length=4096)]


class Details(BaseModel):
    """What only the whole call shows. Hooks keep it with the call, in the activity chain."""

    model_config = ConfigDict(defer_build=True)

    edit: Edit | None = None
    error: Short = ""
    commit: tuple[Short, Short] | None = None  # its short hash and its subject
    todos: list[Short] | None = Field(None, max_length=_MOST_TODOS)  # open, if it set the list


class Step(Details):
    at: Moment
    outcome: Outcome
    command: Short = ""
    files: list[Short] = Field([], max_length=200)  # that it changed, inside the repository


def details_of(event: HookEvent) -> Details:
    """The event must be masked already, since a cut could hide a secret from the mask."""
    details = _in_output(event.command, event.outcome, event.text)
    details.edit = edit_of(event) if event.action == "edit" and event.edited else None
    if (todos := event.open_todos) is not None:
        details.todos = [todo[:_LINE_CHARS] for todo in todos[:_MOST_TODOS]]
    return details


def of_event(event: HookEvent) -> Step | None:
    """None for a call that changes nothing, such as a read."""
    at = datetime.fromtimestamp(event.at, UTC)
    return _step(at, event.outcome, event.command, event.edited, details_of(event))


def of_activity(call: Event) -> Step | None:
    """A call that an earlier release recorded has no details, only the head of its output."""
    links, body = call.links, call.body or {}
    command, outcome = body.get("command", ""), links["outcome"]
    if "details" in body:
        details = Details.model_validate(body["details"])
    else:
        details = _in_output(command, outcome, body.get("output", ""))
    has_edited = links["action"] == "run" or (links["action"], outcome) == ("edit", "passed")
    paths = body.get("paths", ()) if has_edited else ()
    return _step(datetime.fromisoformat(links["happened_at"]), outcome, command, paths, details)


def in_repository(paths: Iterable[str]) -> list[str]:
    """Those of the paths that lie in the repository. A worktree inside it counts as its top."""
    inside = (path for path in paths if not (PureWindowsPath(path).anchor or ".." in path[:2]))
    plain = (_WORKTREE.sub("", PurePosixPath(path.strip()).as_posix()) for path in inside)
    return [p for p in plain if p.isprintable() and p != "." and len(p) <= MAX_NAME_CHARS]


def _in_output(command: str, outcome: Outcome, output: str) -> Details:
    details = Details()
    if command and outcome == "failed":
        details.error = failures.summary(failures.error_lines(output))[:_LINE_CHARS]
    if "commit" in command and (found := _COMMITTED.findall(output)):
        details.commit = found[-1][0], found[-1][1].strip()
    return details


def _step(
    at: datetime, outcome: Outcome, command: str, paths: Iterable[str], details: Details
) -> Step | None:
    files, command = in_repository(paths), command[:_COMMAND_CHARS]
    if not (files or command or details.todos is not None):
        return None
    return Step(at=at, outcome=outcome, command=command, files=files, **vars(details))
