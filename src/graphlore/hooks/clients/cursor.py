"""Cursor's hooks. They follow its documents, and have not been run in Cursor."""

import json
import re
from contextlib import suppress
from typing import ClassVar

from graphlore.hooks.client import Client
from graphlore.hooks.event import Advice, HookEvent, Moment
from graphlore.hooks.fields import Json, as_list, as_object, string
from graphlore.hooks.tools import Ending, Result, output_of


class Cursor(Client):
    name = "cursor"
    moments: ClassVar[dict[str, Moment]] = {
        "sessionStart": "start",
        "beforeSubmitPrompt": "prompt",
        "preToolUse": "before_tool",
        "postToolUse": "after_tool",
        "postToolUseFailure": "failure",
        "afterAgentResponse": "stop",
        "sessionEnd": "end",
    }
    without_context = ("before_tool",)
    tool_names: ClassVar = {"Shell": "Bash", "Read": "Read", "Write": "Write"}
    folder_argument = "working_directory"

    def entry(self, moment: Moment, command: str, seconds: int) -> Json:
        matcher = {"matcher": "|".join(self.checked_tools)} if moment == "before_tool" else {}
        return {"command": command, "timeout": seconds} | matcher

    def translated(self, payload: Json) -> Json:
        first_root = next(map(str, as_list(payload.get("workspace_roots"))), "")
        response = payload.get("tool_output")
        with suppress(TypeError, ValueError, RecursionError):  # it is JSON in a string
            response = json.loads(payload["tool_output"]) if response else response
        if "exitCode" in as_object(response):
            response = as_object(response) | {"exit_code": as_object(response)["exitCode"]}
        was_stopped = payload.get("failure_type") in ("timeout", "permission_denied")
        return payload | {
            "session_id": string(payload, "conversation_id", "session_id"),
            "cwd": string(payload, "cwd") or re.sub(r"^/(?=[A-Za-z]:)", "", first_root),
            "last_assistant_message": string(payload, "text"),
            "tool_response": response,
            "error": string(payload, "error_message"),
            "is_interrupt": payload.get("is_interrupt") or was_stopped,
        }

    def reply(self, payload: Json, advice: Advice) -> str:
        moment = self.moment_of(payload)
        if moment == "before_tool" and advice.deny:
            return json.dumps({"permission": "deny", "agent_message": advice.deny})
        if not (advice.context and self.takes_context(moment)):
            return ""
        goes_on = {"continue": True} if moment == "prompt" else {}
        return json.dumps(goes_on | {"additional_context": advice.context})

    def ending_of(self, event: HookEvent, result: Result) -> Ending:
        text, code = output_of(result)
        return Ending(text, "", code)


CLIENT = Cursor()
