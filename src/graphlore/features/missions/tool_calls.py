"""The commands and edits that hooks have recorded, as evidence and for a task's history.

On a team server, a user's commands are private. Others learn only which of the project's files were
edited under a lease.
"""

from collections.abc import Iterator
from itertools import islice, takewhile
from pathlib import PureWindowsPath
from typing import NamedTuple

from graphlore.features.missions.records import Actor
from graphlore.log.activity import TOOL_CALLED
from graphlore.log.event import Event
from graphlore.runtime.project import Project
from graphlore.text.times.moments import stamp

_MOST_RECORDS = 20_000  # the activity chain has no index, so this is how far back we look
_MARK = TOOL_CALLED.encode()


class Attempt(NamedTuple):
    """The files that a holder edited and the commands that it ran, latest first."""

    edited: list[str]
    runs: list[Event]


def latest_run(project: Project, asker: Actor, command: str) -> Event | None:
    """The latest run of a command, which is given as it was typed or by its activity id."""
    wanted = command.split()
    runs = (call for call in _tool_calls(project) if _is_run(call) and _may_see(asker, call))
    return next((run for run in runs if wanted in (command_of(run).split(), [run.id])), None)


def attempt(project: Project, asker: Actor, claim: Event, end: Event) -> Attempt:
    """What the holder did while a lease lasted. A call may reach the chain long after it ran."""
    first, last = stamp(claim.at), stamp(end.at)
    calls = [
        call
        for call in takewhile(lambda call: call.at >= claim.at, _tool_calls(project))
        if call.agent == claim.agent and first <= call.links["happened_at"] <= last
    ]
    edited = (
        path
        for call in calls
        if call.links["action"] == "edit"
        for path in (call.body or {}).get("paths", ())
        if _may_see(asker, call) or _is_in_the_checkout(path)
    )
    runs = [call for call in calls if _is_run(call) and _may_see(asker, call)]
    return Attempt(list(dict.fromkeys(edited)), runs)


def command_of(call: Event) -> str:
    return str((call.body or {}).get("command", ""))


def _is_run(call: Event) -> bool:
    return call.links["action"] == "run" and bool(command_of(call))


def _may_see(asker: Actor, call: Event) -> bool:
    return asker.user in (None, call.agent.partition("/")[0])


def _is_in_the_checkout(path: str) -> bool:
    """Hooks record paths outside the checkout as absolute. Windows' rules detect both forms."""
    return not PureWindowsPath(path).anchor


def _tool_calls(project: Project) -> Iterator[Event]:
    chain = project.activity.chain
    for _, line in islice(chain.segments.lines_backwards(), _MOST_RECORDS):
        if _MARK in line and (event := chain.event_on(line)) and event.type == TOOL_CALLED:
            yield event
