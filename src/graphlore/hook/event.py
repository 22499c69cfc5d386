"""A hook event in one shape for every client, and what may be said in reply."""

import json
from typing import Any, Literal, NamedTuple

Moment = Literal[
    "start", "prompt", "before_tool", "after_tool", "failure", "stop", "subagent_stop", "end"
]
Action = Literal["read", "edit", "run", "other"]


class HookEvent(NamedTuple):
    """As the client told it: nothing in it is redacted."""

    id: str  # the same if a tool call is reported twice
    at: float  # Unix seconds
    client: str
    moment: Moment
    session: str
    cwd: str
    subagent: str | None = None  # its id, if the event is a subagent's
    source: str = ""  # of a start: startup, resume, clear, compact or fork
    text: str = ""  # the prompt, the final answer, or what the tool printed
    tool: str = ""
    action: Action | None = None
    paths: tuple[str, ...] = ()  # with slashes; relative to the checkout if they are inside it
    command: str = ""
    exit_code: int | None = None
    seems_to_pass: bool = False  # no exit code was given, and the output names no error
    input: dict[str, Any] | None = None  # the tool's arguments, less the long ones

    @property
    def is_recovery(self) -> bool:
        """A start in the middle of the work."""
        return self.moment == "start" and self.source in ("compact", "resume", "fork")

    def encode(self) -> bytes:
        return json.dumps(self._asdict()).encode()

    @classmethod
    def decode(cls, data: bytes) -> "HookEvent":
        fields = json.loads(data)
        fields["paths"] = tuple(fields["paths"])
        return cls(**{name: fields[name] for name in cls._fields if name in fields})


class Advice(NamedTuple):
    context: str = ""  # for the model to read
    deny: str = ""  # why the tool must not run; heeded only before a tool
