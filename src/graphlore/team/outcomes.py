"""What the hooks have recorded of agents' commands and edits."""

from collections.abc import Iterator
from itertools import islice, takewhile

from graphlore.capture.hooks.activity import TOOL_CALLED
from graphlore.log.event import Event
from graphlore.project import Project

_MOST_RECORDS = 20_000  # the activity chain has no index, so this is how far back we look
_MARK = TOOL_CALLED.encode()


def latest_run(project: Project, command: str) -> Event | None:
    """By the command as it was run, or by its activity id."""
    wanted = command.split()
    runs = (call for call in _tool_calls(project) if call.links["action"] == "run" and call.body)
    return next((run for run in runs if wanted in (command_of(run).split(), [run.id])), None)


def calls_under(project: Project, claim: Event, end: Event) -> list[Event]:
    """The holder's tool calls while a lease lasted, the latest first."""
    since = takewhile(lambda call: call.at >= claim.at, _tool_calls(project))
    return [call for call in since if call.agent == claim.agent and call.at <= end.at]


def command_of(call: Event) -> str:
    return str((call.body or {}).get("command", ""))


def _tool_calls(project: Project) -> Iterator[Event]:
    chain = project.activity.chain
    for _, line in islice(chain.segments.lines_backwards(), _MOST_RECORDS):
        if _MARK in line and (event := chain.event_on(line)) and event.type == TOOL_CALLED:
            yield event
