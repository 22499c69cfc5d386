"""Codex's hooks."""

import json
import re
from contextlib import suppress

from graphlore.hooks.client import Client
from graphlore.hooks.event import HookEvent
from graphlore.hooks.fields import Json, as_object, last_bytes, string
from graphlore.hooks.tools import (
    HEADER_CHARS,
    Ending,
    Result,
    command_of,
    exit_code_in,
    exit_code_in_header,
    output_of,
)

_VIEWING = r"(?:cat|nl|head|tail|sed -n)(?: -\w+| '?[\d,$]+p?'?)* ([\w./-]+)(?: \| sed -n \S+)?"
_HEADER_STARTS = ("Exit code:", "Chunk ID:", "Wall time:", "Process ")
_ROLLOUT_BYTES = (64_000, 8_000_000)  # read from its end, where the latest call usually is


class Codex(Client):
    name = "codex"
    unreported = ("failure",)

    def with_call(self, event: HookEvent, tool: str, given: Json) -> HookEvent:
        """Codex has no tool for reading, so a command that only shows a file counts as a read."""
        command = command_of(given)
        viewed = re.fullmatch(_VIEWING, command)
        if not viewed or tool == "apply_patch":
            return super().with_call(event, tool, given)
        given = given if command.startswith("cat ") else given | {"limit": "some lines"}
        event = super().with_call(event, tool, given)
        return event._replace(action="read", paths=(viewed[1],), command="")

    def result_of(self, event: HookEvent, payload: Json) -> Result:
        result, call = super().result_of(event, payload), string(payload, "tool_use_id")
        if event.action == "run" and call and not result.is_error:
            return result._replace(exit_code=_exit_code_in_rollout(event.transcript, call))
        return result

    def ending_of(self, event: HookEvent, result: Result) -> Ending:
        text, code = output_of(result)
        has_header = text.startswith(_HEADER_STARTS)
        header = text[:HEADER_CHARS].partition("\nOutput:")[0] if has_header else ""
        return Ending(text, header, exit_code_in_header(header) if code is None else code)


CLIENT = Codex()


def _exit_code_in_rollout(path: str, call: str) -> int | None:
    """Codex gives a hook only a command's output, but has written the rest to its rollout."""
    for size in _ROLLOUT_BYTES:
        for line in reversed(last_bytes(path, size).split(b"\n")):
            if call.encode() in line:
                with suppress(ValueError, RecursionError):
                    told = as_object(as_object(json.loads(line)).get("payload"))
                    item = as_object(told.get("item")) or told
                    is_the_call = call in (item.get("id"), item.get("call_id"))
                    if is_the_call and (code := exit_code_in(item)) is not None:
                        return code
    return None
