"""Tool calls and their outcomes, which go to the activity chain and are never searched."""

import json
from contextlib import suppress
from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from graphlore.errors import Forbidden, GraphloreError, InvalidInput
from graphlore.features.privacy.masking import redact_json
from graphlore.features.sessions.episodes.steps import Details, details_of
from graphlore.hooks.event import Action, HookEvent, Outcome
from graphlore.hooks.mailbox import Mailbox
from graphlore.log.activity import TOOL_CALLED
from graphlore.log.event import new_id
from graphlore.remote.protocol import BadToken, EventId
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.hook_step import Hook
from graphlore.runtime.verb import Arguments, verb
from graphlore.runtime.workspace import Workspace
from graphlore.text.times.moments import stamp
from graphlore.util.files import replace_file
from graphlore.util.validation import Moment, Name

WHOLE_OUTPUT_CHARS = 1000  # longer output goes to a blob, and only its head stays here

_HEAD_CHARS = 400
_COMMAND_CHARS = 2000
_AT_ONCE = 100
_MOST_SOURCES = 1000

Short = Annotated[str, Field(max_length=4096)]


class ToolCall(BaseModel):
    model_config = ConfigDict(defer_build=True)

    id: EventId
    session: Name
    client: Name
    happened_at: Moment
    action: Action
    outcome: Outcome
    exit_code: int | None = Field(None, gt=-(2**32), lt=2**32)
    blob: Name | None = None
    fix: EventId | None = None  # the memory that this call completed
    made_from: list[EventId] | None = Field(None, max_length=_MOST_SOURCES)  # that memory's calls
    tool: Short
    command: Short = ""
    paths: list[Short] = Field([], max_length=200)
    output: Short = ""
    details: Details | None = None  # for its episode


class Calls(Arguments):
    calls: list[ToolCall] = Field(max_length=_AT_ONCE)


@verb(effect="writes", reach="service")
def hook_activity(call: Call, arguments: Calls) -> Reply:
    """Record tool calls. They are durable on return, since a hook then lets go of them."""
    words = {"tool", "command", "paths", "output", "details"}
    with call.project.activity.chain.appending() as batch:
        for each in arguments.calls:
            links = each.model_dump(exclude={"id", *words}, exclude_none=True)
            links["happened_at"] = stamp(each.happened_at)
            body = redact_json(each.model_dump(mode="json", include=words, exclude_defaults=True))
            batch.add(TOOL_CALLED, call.agent, links, body, id=each.id)
    return Reply({"recorded": len(arguments.calls)}, "")


def id_of(event: HookEvent) -> str:
    return new_id(bytes.fromhex(event.id))


def record(
    hook: Hook, event: HookEvent, blob: str | None, fix: str | None, made_from: list[str]
) -> None:
    """Record a redacted tool call. For a team server it waits in the outbox, to go in a batch."""
    is_long = len(event.text) > WHOLE_OUTPUT_CHARS
    call: dict[str, Any] = {
        "id": id_of(event),
        "session": event.session,
        "client": event.client,
        "happened_at": stamp(datetime.fromtimestamp(event.at, UTC)),
        "action": event.action,
        "outcome": event.outcome,
        "exit_code": event.exit_code,
        "blob": blob,
        "fix": fix,
        "made_from": list(dict.fromkeys(made_from))[:_MOST_SOURCES] or None,
        "tool": event.tool,
        "command": event.command[:_COMMAND_CHARS],
        "paths": [path[:_COMMAND_CHARS] for path in event.paths],
        "output": event.text[:_HEAD_CHARS] if is_long else event.text,
    }
    if hook.call.workspace.settings.episodes:
        call["details"] = details_of(event).model_dump(mode="json", exclude_defaults=True) or None
    if not hook.call.has_log:
        name = f"{event.at:017.6f}-{call['id']}.json"
        replace_file(hook.mailbox.outbox / name, json.dumps(call).encode(), parents=True)
    else:
        hook.ask(hook_activity, calls=[call])


def deliver(mailbox: Mailbox, workspace: Workspace) -> None:
    """Send the outbox to the team server. If that cannot be reached, the calls stay there."""
    waiting = sorted(mailbox.outbox.glob("*.json"))
    with suppress(GraphloreError, FileNotFoundError):  # another process may be at it too
        for start in range(0, len(waiting), _AT_ONCE):
            batch = waiting[start : start + _AT_ONCE]
            try:
                calls = [json.loads(path.read_bytes()) for path in batch]
                hook_activity.call(workspace, {"calls": calls})
            except BadToken:
                return
            except (Forbidden, InvalidInput):  # a key that only reads, or an older server
                pass
            for path in batch:
                path.unlink(missing_ok=True)
