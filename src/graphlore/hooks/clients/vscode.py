"""VS Code's hooks. They follow its documents, and have not been run in VS Code."""

import re
from typing import ClassVar

from graphlore.hooks.client import Client
from graphlore.hooks.event import HookEvent, Moment
from graphlore.hooks.fields import Json, as_list, as_object, string
from graphlore.hooks.tools import Ending, Result, output_of

_EXIT_CODE = r"\s{0,9}Command exited with code (\d{1,10})\s{0,9}\Z"


class VSCode(Client):
    name = "vscode"
    unreported = ("failure", "end")
    tool_names: ClassVar = {
        "run_in_terminal": "Bash",
        "read_file": "Read",
        "create_file": "Write",
        "apply_patch": "apply_patch",
        **dict.fromkeys(("replace_string_in_file", "insert_edit_into_file", "editFiles"), "Edit"),
        "multi_replace_string_in_file": "MultiEdit",
    }
    argument_names: ClassVar = {
        "filePath": "file_path",
        "oldString": "old_string",
        "newString": "new_string",
        "startLine": "offset",
        "endLine": "limit",
        "input": "command",
        "isBackground": "run_in_background",
    }

    def entry(self, moment: Moment, command: str, seconds: int) -> Json:
        return {"type": "command", "command": command, "timeout": seconds}  # it has no matchers

    def translated(self, payload: Json) -> Json:
        """Its documents have spelled these two fields both ways."""
        return payload | {
            "hook_event_name": string(payload, "hook_event_name", "hookEventName"),
            "session_id": string(payload, "session_id", "sessionId"),
        }

    def with_call(self, event: HookEvent, tool: str, given: Json) -> HookEvent:
        event = super().with_call(event, tool, given)
        if event.action != "edit" or event.paths:
            return event
        edits = map(as_object, as_list(given.get("replacements")))
        paths = [*as_list(given.get("files")), *(edit.get("filePath") for edit in edits)]
        return event._replace(paths=tuple(dict.fromkeys(p for p in paths if isinstance(p, str))))

    def ending_of(self, event: HookEvent, result: Result) -> Ending:
        """No exit code is promised. Without one, a command is judged by its output."""
        text, _ = output_of(result)
        found = re.search(_EXIT_CODE, text) if event.action == "run" else None
        return Ending(text[: found.start()], "", int(found[1])) if found else Ending(text, "", None)


CLIENT = VSCode()
