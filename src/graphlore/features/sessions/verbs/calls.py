"""`calls`: lists the tool calls that hooks recorded."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from pydantic import Field

from graphlore.errors import NotFound
from graphlore.log.activity import TOOL_CALLED
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.verb import Arguments, verb
from graphlore.text.fence import as_data, fenced
from graphlore.text.tokens import clip
from graphlore.util.validation import Name

_LINE_TOKENS = 60


class ToolCalls(Arguments):
    id: Name | None = None
    session: Name | None = None
    limit: int = Field(20, ge=1, le=1000)


@verb("id", effect="reads", reach="more", section="Read")
def calls(call: Call, arguments: ToolCalls) -> Reply:
    """The edits and commands that hooks recorded, newest first; by its activity id, one with the
    head of its output."""
    found = list(islice(_newest(call, arguments), 1 if arguments.id else arguments.limit))
    if arguments.id and not found:
        raise NotFound(f"id: no tool call has the id {arguments.id!r}; leave it out to list them")
    lines = [_line(each, is_whole=bool(arguments.id)) for each in found]
    return Reply({"calls": found}, fenced(lines) if lines else "No tool call was recorded.")


def _newest(call: Call, arguments: ToolCalls) -> Iterator[dict[str, Any]]:
    """On a team server, only the caller's own. The chain has no index, so it is read backwards."""
    chain, mark = call.project.activity.chain, (arguments.id or TOOL_CALLED).encode()
    for _, line in chain.segments.lines_backwards():
        event = chain.event_on(line) if mark in line else None
        if not (event and event.body and event.type == TOOL_CALLED):
            continue
        is_open = call.is_beside_the_agent or event.agent == call.agent
        is_asked = arguments.id in (None, event.id)
        if is_open and is_asked and arguments.session in (None, event.links["session"]):
            said = {name: value for name, value in event.body.items() if name != "salt"}
            yield {"id": event.id, "agent": event.agent} | event.links | said


def _line(call: dict[str, Any], is_whole: bool) -> str:
    tags = [call["id"], call["happened_at"][:19], call["tool"], call["outcome"], call.get("blob")]
    what = call.get("command") or ", ".join(call.get("paths", ()))
    what = f"{what}\n{call.get('output', '')}" if is_whole else clip(what, _LINE_TOKENS)
    return as_data(f"[{' '.join(filter(None, tags))}] {what}")
