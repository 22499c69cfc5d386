"""Gemini CLI's hooks."""

import json
import os
import re
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import ClassVar

from graphlore.hooks.client import Client
from graphlore.hooks.event import Advice, HookEvent, Moment
from graphlore.hooks.fields import Json, as_object, last_bytes, string
from graphlore.hooks.tools import Ending, Result, output_of

_DELEGATE = "invoke_agent"
_NO_ANSWER = "[no response text]"
# What Gemini CLI writes after a command's output. It leaves out an exit code of 0.
_FOOTER = r"(Exit Code|Signal|Background PIDs|Process Group PGID): ([^\n]*)"
_TRANSCRIPT_BYTES = 4_000_000  # a compaction writes again the part of the history that it keeps
_AFTER_A_SUMMARY = b'"content":[{"text":"Got it. Thanks for the additional context!"}]'
_MOST_REPLIES_SINCE = 12  # lines; a reply is written again as each of its calls ends


class Gemini(Client):
    name = "gemini"
    moments: ClassVar[dict[str, Moment]] = {
        "SessionStart": "start",
        "BeforeAgent": "prompt",
        "BeforeTool": "before_tool",
        "AfterTool": "after_tool",
        "AfterAgent": "stop",
        "SessionEnd": "end",
    }
    without_context = ("before_tool",)
    tool_names: ClassVar = {
        "run_shell_command": "Bash",
        "read_file": "Read",
        "replace": "Edit",
        "write_file": "Write",
    }
    argument_names: ClassVar = {"start_line": "offset", "end_line": "limit"}
    folder_argument = "dir_path"

    def entry(self, moment: Moment, command: str, seconds: int) -> Json:
        handler = {"name": "graphlore", "type": "command", "command": command}
        tools = "|".join([*self.checked_tools, _DELEGATE])
        matcher = {"matcher": f"^({tools})$"} if moment == "before_tool" else {}
        return matcher | {"hooks": [handler | {"timeout": seconds * 1000}]}

    def translated(self, payload: Json) -> Json:
        prompt = string(payload, "prompt")
        if prompt.startswith("<hook_context>"):  # headless, what hooks said at the start
            prompt = prompt.partition("</hook_context>")[2].lstrip()
        if payload.get("hook_event_name") == "AfterAgent":
            prompt = string(payload, "prompt_response").replace(_NO_ANSWER, "")
        return payload | {"prompt": prompt}

    def moment_of(self, payload: Json) -> Moment | None:
        """A subagent has no events of its own, so the call that starts it stands for its start."""
        moment = super().moment_of(payload)
        is_delegating = moment == "before_tool" and payload.get("tool_name") == _DELEGATE
        return "subagent_start" if is_delegating else moment

    def event_of(self, payload: Json, root: Path) -> HookEvent | None:
        event = super().event_of(payload, root)
        if event and event.moment == "subagent_start":
            return event._replace(subagent=os.urandom(8).hex())
        if event and event.moment in ("prompt", "after_tool", "failure"):
            return event._replace(compacted=_recent_compaction(event.transcript))
        return event

    def reply(self, payload: Json, advice: Advice) -> str:
        moment, given = self.moment_of(payload), as_object(payload.get("tool_input"))
        if moment == "before_tool":
            return json.dumps({"decision": "deny", "reason": advice.deny}) if advice.deny else ""
        if moment == "subagent_start":
            task = string(given, "prompt")
            prompt = f"{task}\n\n<hook_context>\n{advice.context}\n</hook_context>"
            # These take the place of the call's arguments, so the others must be repeated.
            said = {"hookEventName": "BeforeTool", "tool_input": given | {"prompt": prompt}}
            return json.dumps({"hookSpecificOutput": said}) if task and advice.context else ""
        return super().reply(payload, advice)

    def result_of(self, event: HookEvent, payload: Json) -> Result:
        response = as_object(payload.get("tool_response"))
        return Result(response.get("llmContent"), is_error=bool(response.get("error")))

    def ending_of(self, event: HookEvent, result: Result) -> Ending:
        text = output_of(result)[0].removeprefix("<untrusted_context>\n")
        text = text.removesuffix("\n</untrusted_context>")
        if event.action != "run":
            return Ending(text, "", None)
        if not text.startswith("Output: "):  # it was cancelled, or went to the background
            return Ending(text, "" if result.is_error else "Command was interrupted", None)
        lines = text.removeprefix("Output: ").split("\n")
        footer: dict[str, str] = {}
        while lines and (found := re.fullmatch(_FOOTER, lines[-1])):
            footer.setdefault(found[1], found[2])
            lines.pop()
        code = re.fullmatch(
            r"-?\d{1,10}", footer.get("Exit Code", "-1" * ("Signal" in footer) or "0")
        )
        return Ending("\n".join(lines), "", int(code[0]) if code else None)


CLIENT = Gemini()


def _recent_compaction(transcript: str) -> float:
    """When the conversation was just compacted, or 0. Only the transcript shows it."""
    before, mark, after = last_bytes(transcript, _TRANSCRIPT_BYTES).rpartition(_AFTER_A_SUMMARY)
    if mark and after.count(b'"tokens":{') <= _MOST_REPLIES_SINCE:
        with suppress(ValueError, RecursionError):
            line = json.loads(before.rpartition(b"\n")[2] + mark + after.partition(b"\n")[0])
            return datetime.fromisoformat(string(as_object(line), "timestamp")).timestamp()
    return 0
