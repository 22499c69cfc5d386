"""Fills in an event from a tool call and its result, whether a hook or a transcript gave them."""

import json
import re
from contextlib import suppress
from typing import Any, NamedTuple

from graphlore.hooks import shell
from graphlore.hooks.event import Action, HookEvent, Outcome, fingerprint
from graphlore.hooks.fields import Json, as_object, encodable, string
from graphlore.hooks.outcome import outcome_of

ACTIONS: dict[str, Action] = {
    "Read": "read",
    **dict.fromkeys(("Edit", "MultiEdit", "Write", "NotebookEdit", "apply_patch"), "edit"),
    **dict.fromkeys(("Bash", "PowerShell"), "run"),
}
MAX_COMMAND_CHARS = 64_000
HEADER_CHARS = 300  # a client says how a command ended before its output
PATCHED = r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\r?$"

_MAX_ARGUMENT_CHARS, _MAX_EDIT_CHARS = 2000, 16_000
_MAX_PATHS = 200
_SCHEDULERS = ("CronCreate", "ScheduleWakeup")
_EXIT_CODE = r"(?im)^(?:Error: )?(?:Exit code:?|Process exited with code) (-?\d{1,10})\r?$"
_UNFINISHED = (
    r"(?im)^(?:Error: )?(?:Command (?:timed out|running in background|did not complete within"
    r"|was (?:manually backgrounded|aborted|interrupted))|Process running|aborted by user"
    r"|\[Request interrupted)"
)
_UNFINISHED_FIELDS = ("interrupted", "backgroundTaskId", "timedOutAfterMs")


class Result(NamedTuple):
    response: Any  # text, blocks or an object, as the client gave it
    is_error: bool = False  # the client says that the call failed
    exit_code: int | None = None  # if it is known from elsewhere
    is_interrupted: bool = False


class Ending(NamedTuple):
    """How a tool call ended, as a client reads it from a `Result`."""

    text: str  # the output
    header: str  # the start of the text, if the client may have written that itself
    exit_code: int | None


def with_call(event: HookEvent, tool: str, given: Json) -> HookEvent:
    """Add a tool call to the event. Its paths are left as they were given."""
    action, command = ACTIONS.get(tool, "other"), command_of(given)
    paths = [string(given, "file_path", "notebook_path")]
    if tool == "apply_patch":
        paths = re.findall(PATCHED, command)
    elif action == "run" and event.moment != "before_tool":
        paths = shell.written_by(command[:MAX_COMMAND_CHARS], event.cwd)
    most = _MAX_EDIT_CHARS if action == "edit" else _MAX_ARGUMENT_CHARS
    return event._replace(
        author="tool",
        tool=tool[:200],
        action=action,
        paths=tuple(filter(None, paths[:_MAX_PATHS])),
        command=command[:MAX_COMMAND_CHARS] if action == "run" else "",
        input={name: value for name, value in given.items() if _is_short(value, most)},
        scheduled=(fingerprint(string(given, "prompt")),) if tool in _SCHEDULERS else (),
    )


def with_result(event: HookEvent, result: Result, ending: Ending) -> HookEvent:
    """Add the result of the event's call. The moment becomes `failure` if it is known to fail."""
    text, header, code = ending
    outcome: Outcome
    if _is_unfinished(event, result, header):
        code, outcome = None, "unknown"
    elif event.action == "run":
        outcome = _outcome_of_run(event, result, text, code)
    else:
        outcome = "failed" if result.is_error or code else "passed"
    is_in_checkout = event.action in ("read", "edit") and outcome != "failed"
    return event._replace(
        moment="failure" if outcome == "failed" else "after_tool",
        outcome=outcome,
        exit_code=code if event.action == "run" else None,
        text="" if is_in_checkout else text,
    )


def command_of(given: Json) -> str:
    match given.get("command"):
        case [_, "-c" | "-lc", str(script)] | [_, *_, "-Command", str(script)]:
            return encodable(script)
        case [*words]:
            return encodable(" ".join(map(str, words)))
    return string(given, "command", "cmd")


def output_of(result: Result) -> tuple[str, int | None]:
    """The text of a result, and its exit code if a field gives one."""
    text, code = _output(result.response)
    return text, code if result.exit_code is None else result.exit_code


def exit_code_in_header(header: str) -> int | None:
    return int(found[1]) if (found := re.search(_EXIT_CODE, header)) else None


def exit_code_in(response: Json) -> int | None:
    match response:
        case {"exit_code": int(code)} | {"metadata": {"exit_code": int(code)}}:
            return code if abs(code) < 2**32 else None
    return None


def _outcome_of_run(event: HookEvent, result: Result, text: str, code: int | None) -> Outcome:
    marks = as_object(result.response)
    # Claude Code sees some failures behind a pipe. That it saw none proves nothing.
    if marks.get("hiddenRunFailure") or (result.is_error and not code):
        return "failed"
    is_excused = marks.get("returnCodeInterpretation")  # not 0, as when grep finds nothing
    return outcome_of(event.command, text, None if is_excused else code)


def _is_unfinished(event: HookEvent, result: Result, header: str) -> bool:
    if result.is_interrupted or (event.input or {}).get("run_in_background"):
        return True
    is_marked = any(map(as_object(result.response).get, _UNFINISHED_FIELDS))
    return is_marked or (result.exit_code is None and bool(re.search(_UNFINISHED, header)))


def _output(response: Any) -> tuple[str, int | None]:
    if isinstance(response, str) and response.startswith(('{"output":', '{"chunk_id":')):
        with suppress(ValueError, RecursionError):  # Codex wraps it once more
            response = json.loads(response)
    match response:
        case str(text):
            return encodable(text), None
        case [*blocks]:
            return "\n".join(_output(block)[0] for block in blocks), None
        case dict():
            streams = [string(response, "stdout"), string(response, "stderr")]
            text = "\n".join(filter(None, streams))
            text = text or string(response, "output", "aggregated_output", "text", "result")
            return text or _output(response.get("content"))[0], exit_code_in(response)
    return "", None


def _is_short(value: object, most: int) -> bool:
    if isinstance(value, str):
        return len(value) <= most and value == encodable(value)
    text = json.dumps(value, ensure_ascii=False)
    return len(text) <= max(most, 5 * _MAX_ARGUMENT_CHARS) and text == encodable(text)
