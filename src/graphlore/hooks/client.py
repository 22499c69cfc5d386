"""The base class of an agent client: how it reports an event to a hook, and reads the answer."""

import json
import os
import time
from abc import ABC, abstractmethod
from pathlib import Path
from typing import ClassVar

from graphlore.hooks import tools
from graphlore.hooks.event import Advice, Author, HookEvent, Moment, event_id, fingerprint
from graphlore.hooks.fields import Json, as_list, as_object, string
from graphlore.hooks.mailbox import find_root
from graphlore.hooks.tools import ACTIONS, Ending, Result
from graphlore.text.private import without_private

MAX_TEXT_CHARS = 1_000_000

# Context given at a stop would keep the agent running, and nobody reads it at the end.
_TAKE_CONTEXT: tuple[Moment, ...] = (
    "start",
    "subagent_start",
    "prompt",
    "before_tool",
    "after_tool",
    "failure",
)
_AUTHORS: dict[Moment, Author] = {"prompt": "user", "stop": "assistant", "subagent_stop": "agent"}


class Client(ABC):
    """The methods follow the protocol that Claude Code and Codex share, the common one.

    Each file in `clients/` has a subclass, which overrides what its client does differently.
    """

    name: ClassVar[str]
    moments: ClassVar[dict[str, Moment]] = {  # by the client's name for the event
        "SessionStart": "start",
        "UserPromptSubmit": "prompt",
        "PreToolUse": "before_tool",
        "PostToolUse": "after_tool",
        "PostToolUseFailure": "failure",
        "Stop": "stop",
        "SubagentStart": "subagent_start",
        "SubagentStop": "subagent_stop",
        "SessionEnd": "end",
    }
    unreported: ClassVar[tuple[Moment, ...]] = ()  # `init` registers no hook for these
    without_context: ClassVar[tuple[Moment, ...]] = ()  # at these, it would drop what a hook says
    # The common names of its tools and of their arguments, by its own names for them.
    tool_names: ClassVar[dict[str, str]] = {}
    argument_names: ClassVar[dict[str, str]] = {}
    folder_argument: ClassVar[str] = ""  # the one that says where a command runs

    @property
    def checked_tools(self) -> list[str]:
        """The tools before which a hook runs."""
        return list(self.tool_names or ACTIONS)

    def entry(self, moment: Moment, command: str, seconds: int) -> Json:
        """What registers the hook for one event, in the client's settings."""
        matcher = {"matcher": "|".join(self.checked_tools)} if moment == "before_tool" else {}
        return matcher | {"hooks": [{"type": "command", "command": command, "timeout": seconds}]}

    def parse(self, data: bytes) -> Json:
        """Read a hook's input. Raises ValueError unless it is a session's event."""
        payload = json.loads(data.decode("utf-8-sig", "replace"))
        if not isinstance(payload, dict):
            raise ValueError("the event is not a JSON object")
        if self.is_from_another_client(payload):
            return {}
        payload = self.translated(payload)
        for name in ("hook_event_name", "session_id"):
            if not string(payload, name).strip():
                raise ValueError(f"the event has no {name}")
        return payload

    def is_from_another_client(self, payload: Json) -> bool:
        """Whether another client has run this one's hook. Such an event is passed over."""
        return False

    def translated(self, payload: Json) -> Json:
        """The payload with its fields under the common names."""
        return payload

    def moment_of(self, payload: Json) -> Moment | None:
        return self.moments.get(string(payload, "hook_event_name"))

    def takes_context(self, moment: Moment | None) -> bool:
        return moment in _TAKE_CONTEXT and moment not in self.without_context

    def root_of(self, payload: Json) -> Path:
        """The checkout that the agent is working in."""
        return find_root(string(payload, "cwd") or Path.cwd(), os.environ.get("CLAUDE_PROJECT_DIR"))

    def is_before_a_command(self, payload: Json) -> bool:
        tool = string(payload, "tool_name")
        is_a_command = ACTIONS.get(self.tool_names.get(tool, tool)) == "run"
        return is_a_command and self.moment_of(payload) == "before_tool"

    def event_of(self, payload: Json, root: Path) -> HookEvent | None:
        """Convert a parsed payload. None for a kind of event that Graphlore does not use."""
        moment = self.moment_of(payload)
        if moment is None:
            return None
        session, call = string(payload, "session_id").strip()[:200], string(payload, "tool_use_id")
        subagent = string(payload, "agent_id")[:200] or None
        is_delegated = subagent and moment == "prompt"  # a subagent is prompted by its parent
        timers = map(as_object, as_list(payload.get("session_crons")))
        event = HookEvent(
            id=event_id(session, f"{moment} {call or os.urandom(16).hex()}"),
            at=time.time(),
            client=self.name,
            moment=moment,
            session=session,
            cwd=string(payload, "cwd") or str(root),
            subagent=subagent,
            source=string(payload, "source"),
            text=string(payload, "prompt", "last_assistant_message"),
            author="assistant" if is_delegated else _AUTHORS.get(moment, "client"),
            mark=fingerprint(string(payload, "prompt")) if moment == "prompt" else "",
            scheduled=tuple(fingerprint(string(timer, "prompt")) for timer in timers),
            transcript=string(payload, "transcript_path"),
        )
        if moment in ("before_tool", "after_tool", "failure"):
            event = self.with_call(
                event, string(payload, "tool_name"), as_object(payload.get("tool_input"))
            )
            paths = [_from_root(path, event.cwd, root) for path in event.paths]
            if event.action == "run":  # elsewhere a command writes scratch files
                paths = [path for path in paths if not Path(path).is_absolute()]
            event = event._replace(paths=tuple(paths))
        if moment in ("after_tool", "failure"):
            event = self.with_result(event, self.result_of(event, payload))
        return event._replace(text=_within_limit(event.text))

    def reply(self, payload: Json, advice: Advice) -> str:
        """What the hook prints. It never says `allow`, which would skip the permission prompt."""
        name, moment = payload["hook_event_name"], self.moment_of(payload)
        said = {}
        if advice.context and self.takes_context(moment):
            said["additionalContext"] = advice.context
        if advice.deny and moment == "before_tool":
            said |= {"permissionDecision": "deny", "permissionDecisionReason": advice.deny}
        return json.dumps({"hookSpecificOutput": {"hookEventName": name} | said}) if said else ""

    def result_of(self, event: HookEvent, payload: Json) -> Result:
        """The result of the tool call that a hook reports."""
        is_interrupted = bool(payload.get("is_interrupt"))
        if event.moment == "failure":
            return Result(string(payload, "error"), is_error=True, is_interrupted=is_interrupted)
        return Result(payload.get("tool_response"), is_interrupted=is_interrupted)

    def with_call(self, event: HookEvent, tool: str, given: Json) -> HookEvent:
        """Add a tool call to an event, from a hook or from a transcript."""
        if tool in self.tool_names:
            if self.folder_argument and (folder := string(given, self.folder_argument)):
                event = event._replace(
                    cwd=os.path.normpath(Path(event.cwd, folder.replace("\0", "")))
                )
            given = {self.argument_names.get(name, name): value for name, value in given.items()}
        return tools.with_call(event, self.tool_names.get(tool, tool), given)

    def with_result(self, event: HookEvent, result: Result) -> HookEvent:
        """Add the result to an event that has its call, from a hook or from a transcript."""
        return tools.with_result(event, result, self.ending_of(event, result))

    @abstractmethod
    def ending_of(self, event: HookEvent, result: Result) -> Ending:
        """Read from a result how the tool call ended."""


def _from_root(path: str, cwd: str, root: Path) -> str:
    full = Path(os.path.realpath(Path(cwd, path.replace("\0", ""))))
    return (full.relative_to(root) if full.is_relative_to(root) else full).as_posix()


def _within_limit(text: str) -> str:
    if len(text) <= MAX_TEXT_CHARS:
        return text
    if (public := without_private(text)) != text:  # the cut might take a tag
        return _within_limit(public)
    half = MAX_TEXT_CHARS // 2 - 50
    return f"{text[:half]}\n[{len(text) - 2 * half} characters left out]\n{text[-half:]}"
