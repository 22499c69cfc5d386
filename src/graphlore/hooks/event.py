"""An event of an agent's session, and what a hook may say in reply.

It has one shape for every client, whether a hook reported it or a transcript recorded it.
"""

import hashlib
import json
from typing import Any, Literal, NamedTuple

from graphlore.text.private import json_without_private, without_private

Moment = Literal[
    "start",
    "prompt",
    "remark",  # what the agent says between tool calls; only a transcript has it
    "before_tool",
    "after_tool",
    "failure",
    "stop",
    "subagent_start",
    "subagent_stop",
    "end",
]
Action = Literal["read", "edit", "run", "other"]
Author = Literal[
    "user",  # typed by the user: nothing else has the user's standing
    "pasted",  # put into a prompt by the user, and written by anyone
    "assistant",
    "agent",  # another agent
    "client",  # the client's own text, and prompts that a timer sent
    "tool",
]
Outcome = Literal["passed", "failed", "unknown"]

_CLOSED = ("completed", "cancelled")  # of a to-do


class HookEvent(NamedTuple):
    """An event as the client reported it. It is not masked until it goes into the inbox."""

    id: str  # the same if a tool call is reported twice
    at: float  # Unix seconds
    client: str
    moment: Moment
    session: str
    cwd: str
    subagent: str | None = None  # its id, if the event is a subagent's
    # Of a start: startup, resume, clear, compact or fork. Of a transcript's prompt: `dialog` if it
    # was typed into one, and `automatic` if nobody sent it.
    source: str = ""
    text: str = ""  # the prompt, the final answer, or what the tool printed
    author: Author = "client"  # who sent the text; `authors.by_author` splits a mixed one
    tool: str = ""
    action: Action | None = None
    paths: tuple[str, ...] = ()  # with slashes; relative to the checkout if they are inside it
    command: str = ""
    outcome: Outcome = "unknown"  # of a tool call; `failed` if and only if the moment is `failure`
    exit_code: int | None = None  # of the whole command line, so it may be 0 for a failure
    input: dict[str, Any] | None = None  # the tool's arguments, less the long ones
    mark: str = ""  # the fingerprint of a prompt as it was sent, before it is split or masked
    scheduled: tuple[str, ...] = ()  # the fingerprints of prompts that a timer will send
    transcript: str = ""  # the path of the client's own record of the session
    compacted: float = 0  # when it was just compacted, for a client with no event for that

    @property
    def is_recovery(self) -> bool:
        """Whether the session starts in the middle of its work."""
        return self.moment == "start" and self.source in ("compact", "resume", "fork")

    @property
    def edited(self) -> tuple[str, ...]:
        """The files that this call changed. A command may write a file and fail afterwards."""
        has_edited = self.action == "edit" and self.outcome == "passed"
        return self.paths if has_edited or self.action == "run" else ()

    @property
    def open_todos(self) -> list[str] | None:
        """What is left to do, if this call sets the list, as TodoWrite and update_plan do."""
        match self.input:
            case {"todos": [*items]} | {"plan": [*items]} if not self.subagent:
                left = [i for i in items if isinstance(i, dict) and i.get("status") not in _CLOSED]
                said = (i.get("content") or i.get("step") or i.get("description") for i in left)
                return [str(what) for what in said if what]
        return None

    def public(self) -> "HookEvent":
        """The event without what is marked private. Do this before its text is split or cut."""
        command, paths = without_private(self.command), self.paths
        if command != self.command:  # the paths were read from it
            paths = tuple(path for path in paths if path.rpartition("/")[2] in command)
        text, given = without_private(self.text), json_without_private(self.input)
        return self._replace(text=text, command=command, paths=paths, input=given)

    def encode(self) -> bytes:
        return json.dumps(self._asdict()).encode()

    @classmethod
    def decode(cls, data: bytes) -> "HookEvent":
        fields = json.loads(data)
        fields["paths"] = tuple(fields["paths"])
        fields["scheduled"] = tuple(fields.get("scheduled", ()))
        # An earlier release may have left it in the inbox.
        fields.setdefault("author", "user" if fields["moment"] == "prompt" else "assistant")
        otherwise = "unknown" if fields.get("action") == "run" else "passed"
        fields.setdefault("outcome", "failed" if fields["moment"] == "failure" else otherwise)
        return cls(**{name: fields[name] for name in cls._fields if name in fields})


def event_id(session: str, name: str) -> str:
    """A stable id. `name` is unique within the session, such as the id of a tool call."""
    return hashlib.sha256(f"{session} {name}".encode(errors="replace")).hexdigest()[:32]


def fingerprint(prompt: str) -> str:
    """A digest by which a prompt is recognised without storing its words."""
    return event_id("", " ".join(without_private(prompt).split()))


class Advice(NamedTuple):
    context: str = ""  # for the model to read
    deny: str = ""  # why the tool must not run; heeded only before a tool
