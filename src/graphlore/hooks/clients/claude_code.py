"""Claude Code's hooks."""

from pathlib import PureWindowsPath

from graphlore.hooks.client import Client
from graphlore.hooks.event import HookEvent
from graphlore.hooks.fields import Json, as_object, string
from graphlore.hooks.tools import HEADER_CHARS, Ending, Result, exit_code_in_header, output_of


class ClaudeCode(Client):
    name = "claude-code"

    def is_from_another_client(self, payload: Json) -> bool:
        """Cursor and VS Code also run the hooks in Claude Code's settings, and have their own."""
        folders = PureWindowsPath(string(payload, "transcript_path")).parts  # either slash
        has_own_transcript = folders[-3:-2] == ("projects",)
        is_vscode = "hookEventName" in payload or "timestamp" in payload
        return "cursor_version" in payload or (is_vscode and not has_own_transcript)

    def with_result(self, event: HookEvent, result: Result) -> HookEvent:
        """A new to-do gets the id by which `TaskUpdate` will name it."""
        task = as_object(as_object(result.response).get("task"))
        if event.tool == "TaskCreate" and (id := string(task, "id")):
            event = event._replace(input=(event.input or {}) | {"taskId": id[:100]})
        return super().with_result(event, result)

    def ending_of(self, event: HookEvent, result: Result) -> Ending:
        """Claude Code reports any exit code but 0 as an error, whose text starts with the code."""
        text, code = output_of(result)
        # An object holds only what the command itself printed.
        header = "" if isinstance(result.response, dict) else text[:HEADER_CHARS]
        if code is None and result.is_error:
            code = exit_code_in_header(header)
        elif code is None and event.action == "run":
            code = 0
        return Ending(text, header, code)


CLIENT = ClaudeCode()
