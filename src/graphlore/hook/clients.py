"""What Claude Code and Codex write to a hook, and what they read from it."""

import hashlib
import json
import os
import re
import time
from pathlib import Path
from typing import Any

from graphlore.hook.event import Action, Advice, HookEvent, Moment

CLIENTS = ("claude-code", "codex")
MOMENTS: dict[str, Moment] = {
    "SessionStart": "start",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "before_tool",
    "PostToolUse": "after_tool",
    "PostToolUseFailure": "failure",
    "Stop": "stop",
    "SubagentStop": "subagent_stop",
    "SessionEnd": "end",
}
ACTIONS: dict[str, Action] = {
    "Read": "read",
    **dict.fromkeys(("Edit", "MultiEdit", "Write", "NotebookEdit", "apply_patch"), "edit"),
    **dict.fromkeys(("Bash", "PowerShell"), "run"),
}
# Context given at a stop would keep the agent running, and nobody reads it at the end.
CAN_BE_TOLD: tuple[Moment, ...] = ("start", "prompt", "before_tool", "after_tool", "failure")
MAX_TEXT_CHARS = 1_000_000
_MAX_ARGUMENT_CHARS = 2000
MAX_COMMAND_CHARS = 64_000
_MAX_PATHS = 200

PATCHED = r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\r?$"
_VIEWING = r"(?:cat|nl|head|tail|sed -n)(?: -\w+| '?[\d,$]+p?'?)* ([\w./-]+)(?: \| sed -n \S+)?"
EXIT_CODE = r"(?im)^(?:Error: )?(?:Exit code:?|Process exited with code) (-?\d{1,10})\r?$"
_STATUS_CHARS = 200  # an exit code is told before the output
_FAILED = (
    r"(?m)^(?:\w*(?:Error|Exception):|(?:error|fatal|panic)(?:\[\w+\])?:|FAIL(?:ED)?\b"
    r"|npm (?:ERR!|error)|make: \*\*\*)|: error\b|command not found|No module named"
    r"|\b[1-9]\d{0,5} (?:failed|failing|errors?)\b"
)
_ONLY_SHOWS = r"(?:cat|sed|head|tail|nl|rg|grep|git (?:diff|log|show|grep))\b"
_STILL_RUNNING = ("Chunk ID:", "Process running")  # a report with no exit code
_TAIL_CHARS = 2000

Json = dict[str, Any]


def parse(data: bytes) -> Json:
    """Raises ValueError unless it is a session's event."""
    payload = json.loads(data.decode("utf-8-sig", "replace"))
    if not isinstance(payload, dict):
        raise ValueError("the event is not a JSON object")
    for name in ("hook_event_name", "session_id"):
        if not string(payload, name).strip():
            raise ValueError(f"the event has no {name}")
    return payload


def normalise(client: str, payload: Json, root: Path) -> HookEvent | None:
    """None for a kind of event that Graphlore has no use for."""
    moment = MOMENTS.get(payload["hook_event_name"])
    if moment is None:
        return None
    session, call = string(payload, "session_id").strip()[:200], string(payload, "tool_use_id")
    identity = f"{session} {moment} {call or os.urandom(16).hex()}"
    event = HookEvent(
        id=hashlib.sha256(identity.encode()).hexdigest()[:32],
        at=time.time(),
        client=client,
        moment=moment,
        session=session,
        cwd=string(payload, "cwd") or str(root),
        subagent=string(payload, "agent_id")[:200] or None,
        source=string(payload, "source"),
        text=string(payload, "prompt", "last_assistant_message"),
    )
    if moment in ("before_tool", "after_tool", "failure"):
        event = _with_tool(event, payload, root)
    return event._replace(text=_within_limit(event.text))


def is_before_a_command(payload: Json) -> bool:
    is_before = MOMENTS.get(payload["hook_event_name"]) == "before_tool"
    return is_before and ACTIONS.get(string(payload, "tool_name")) == "run"


def reply(payload: Json, advice: Advice) -> str:
    """What to print. It never says `allow`, which would skip the user's own permission prompt."""
    name = payload["hook_event_name"]
    said = {}
    if advice.context and MOMENTS[name] in CAN_BE_TOLD:
        said["additionalContext"] = advice.context
    if advice.deny and MOMENTS[name] == "before_tool":
        said |= {"permissionDecision": "deny", "permissionDecisionReason": advice.deny}
    return json.dumps({"hookSpecificOutput": {"hookEventName": name} | said}) if said else ""


def string(fields: Json, *names: str) -> str:
    """The first of them that is text, with any half of an emoji replaced."""
    found = (value for name in names if isinstance(value := fields.get(name), str) and value)
    return _whole(next(found, ""))


def _with_tool(event: HookEvent, payload: Json, root: Path) -> HookEvent:
    tool, given = string(payload, "tool_name")[:200], payload.get("tool_input")
    given = given if isinstance(given, dict) else {}
    action, command = ACTIONS.get(tool, "other"), _command(given)
    paths = [string(given, "file_path", "notebook_path")]
    if tool == "apply_patch":
        paths = re.findall(PATCHED, command)
    elif event.client == "codex" and (viewed := re.fullmatch(_VIEWING, command)):
        action, paths = "read", [viewed[1]]  # it has no tool for reading
        given = given if command.startswith("cat ") else given | {"limit": "some lines"}
    if event.moment == "failure":
        text, code = string(payload, "error"), None
    elif action in ("run", "other"):
        text, code = _output(payload.get("tool_response"))
    else:  # what a file holds is in the checkout already
        text, code = "", None
    # Claude Code reports a failure as such, so there these words would be the command's own.
    if action == "run" and code is None and (event.moment == "failure" or event.client == "codex"):
        told = re.search(EXIT_CODE, text[:_STATUS_CHARS])
        code = int(told[1]) if told else None
    event = event._replace(
        tool=tool,
        action=action,
        paths=tuple(_from_root(path, event.cwd, root) for path in paths[:_MAX_PATHS] if path),
        command=command[:MAX_COMMAND_CHARS] if action == "run" else "",
        text=text,
        exit_code=code,
        input={name: value for name, value in given.items() if _is_short(value)},
    )
    if _was_cut_short(payload, given):  # it has neither passed nor failed
        return event._replace(moment="after_tool", exit_code=None)
    return _with_outcome(event) if action == "run" and event.moment == "after_tool" else event


def _with_outcome(event: HookEvent) -> HookEvent:
    """Claude Code sends this event only after a success. Codex may leave just the output."""
    if event.exit_code is not None:
        return event._replace(moment="failure") if event.exit_code else event
    if event.client != "codex":
        return event._replace(exit_code=0)
    if not re.match(_ONLY_SHOWS, event.command) and re.search(_FAILED, event.text[-_TAIL_CHARS:]):
        return event._replace(moment="failure")
    return event._replace(seems_to_pass=not event.text.startswith(_STILL_RUNNING))


def _command(given: Json) -> str:
    match given.get("command"):
        case [_, "-c" | "-lc", str(script)]:
            return _whole(script)
        case [*words]:
            return _whole(" ".join(map(str, words)))
    return string(given, "command", "cmd")


def _output(response: Any) -> tuple[str, int | None]:
    if isinstance(response, str) and response.startswith('{"output":'):  # Codex wraps it once more
        try:
            response = json.loads(response)
        except ValueError:
            return _whole(response), None
    match response:
        case str(text):
            return _whole(text), None
        case [*blocks]:
            return "\n".join(_output(block)[0] for block in blocks), None
        case dict():
            streams = [string(response, "stdout"), string(response, "stderr")]
            text = "\n".join(filter(None, streams))
            text = text or string(response, "output", "aggregated_output", "text", "result")
            return text or _output(response.get("content"))[0], _exit_code(response)
    return "", None


def _exit_code(response: Json) -> int | None:
    match response:
        case {"exit_code": int(code)} | {"metadata": {"exit_code": int(code)}}:
            return code if abs(code) < 2**32 else None
    return None


def _was_cut_short(payload: Json, given: Json) -> bool:
    if payload["hook_event_name"] == "PreToolUse":
        return False
    response = payload.get("tool_response")
    interrupted = isinstance(response, dict) and response.get("interrupted")
    return bool(interrupted or payload.get("is_interrupt") or given.get("run_in_background"))


def _from_root(path: str, cwd: str, root: Path) -> str:
    full = Path(os.path.realpath(Path(cwd, path.replace("\0", ""))))
    return (full.relative_to(root) if full.is_relative_to(root) else full).as_posix()


def _is_short(value: object) -> bool:
    if isinstance(value, str):
        return len(value) <= _MAX_ARGUMENT_CHARS and value == _whole(value)
    text = json.dumps(value, ensure_ascii=False)
    return len(text) <= 5 * _MAX_ARGUMENT_CHARS and text == _whole(text)


def _within_limit(text: str) -> str:
    if len(text) <= MAX_TEXT_CHARS:
        return text
    half = MAX_TEXT_CHARS // 2 - 50
    return f"{text[:half]}\n[{len(text) - 2 * half} characters left out]\n{text[-half:]}"


def _whole(text: str) -> str:
    return text if text.isascii() else text.encode(errors="replace").decode()
