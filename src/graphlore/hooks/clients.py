"""What Claude Code and Codex write to a hook, and what they read from it."""

import json
import os
import time
from contextlib import suppress
from pathlib import Path

from graphlore.hooks.event import Advice, Author, HookEvent, Moment, event_id, fingerprint
from graphlore.hooks.fields import Json, as_list, as_object, string
from graphlore.hooks.tools import ACTIONS, Result, exit_code_in, with_call, with_result

__all__ = ["CLIENTS", "MOMENTS", "Json", "normalise", "parse", "reply", "string"]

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
# Context given at a stop would keep the agent running, and nobody reads it at the end.
CAN_BE_TOLD: tuple[Moment, ...] = ("start", "prompt", "before_tool", "after_tool", "failure")
MAX_TEXT_CHARS = 1_000_000

_AUTHORS: dict[Moment, Author] = {"prompt": "user", "stop": "assistant", "subagent_stop": "agent"}
_ROLLOUT_BYTES = (64_000, 8_000_000)  # of its end, which as a rule has the call that just ended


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
    subagent = string(payload, "agent_id")[:200] or None
    is_delegated = subagent and moment == "prompt"  # a subagent is prompted by its parent
    timers = map(as_object, as_list(payload.get("session_crons")))
    event = HookEvent(
        id=event_id(session, f"{moment} {call or os.urandom(16).hex()}"),
        at=time.time(),
        client=client,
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
        event = with_call(event, string(payload, "tool_name"), as_object(payload.get("tool_input")))
        paths = [_from_root(path, event.cwd, root) for path in event.paths]
        if event.action == "run":  # elsewhere a command writes scratch files
            paths = [path for path in paths if not Path(path).is_absolute()]
        event = event._replace(paths=tuple(paths))
    if moment in ("after_tool", "failure"):
        event = with_result(event, _result(event, payload))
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


def _result(event: HookEvent, payload: Json) -> Result:
    is_interrupted = bool(payload.get("is_interrupt"))
    if event.moment == "failure":
        return Result(string(payload, "error"), is_error=True, is_interrupted=is_interrupted)
    call = string(payload, "tool_use_id")
    is_untold = event.client == "codex" and event.action == "run" and call
    code = _exit_code_in_rollout(event.transcript, call) if is_untold else None
    return Result(payload.get("tool_response"), exit_code=code, is_interrupted=is_interrupted)


def _exit_code_in_rollout(path: str, call: str) -> int | None:
    """Codex gives a hook only a command's output, but has written the rest to its rollout."""
    for size in _ROLLOUT_BYTES:
        for line in reversed(_last_bytes(path, size).split(b"\n")):
            if call.encode() in line:
                with suppress(ValueError, RecursionError):
                    told = as_object(as_object(json.loads(line)).get("payload"))
                    item = as_object(told.get("item")) or told
                    is_the_call = call in (item.get("id"), item.get("call_id"))
                    if is_the_call and (code := exit_code_in(item)) is not None:
                        return code
    return None


def _last_bytes(path: str, size: int) -> bytes:
    with suppress(OSError, ValueError):
        if Path(path).is_file():
            with Path(path).open("rb") as file:
                file.seek(max(0, file.seek(0, os.SEEK_END) - size))
                return file.read(size)
    return b""


def _from_root(path: str, cwd: str, root: Path) -> str:
    full = Path(os.path.realpath(Path(cwd, path.replace("\0", ""))))
    return (full.relative_to(root) if full.is_relative_to(root) else full).as_posix()


def _within_limit(text: str) -> str:
    if len(text) <= MAX_TEXT_CHARS:
        return text
    half = MAX_TEXT_CHARS // 2 - 50
    return f"{text[:half]}\n[{len(text) - 2 * half} characters left out]\n{text[-half:]}"
