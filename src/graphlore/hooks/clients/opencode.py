"""OpenCode's hooks. The plugin that `init` writes sends its events in the common protocol."""

from typing import ClassVar

from graphlore.hooks.client import Client
from graphlore.hooks.event import HookEvent
from graphlore.hooks.tools import Ending, Result, output_of


class OpenCode(Client):
    name = "opencode"
    tool_names: ClassVar = {
        "bash": "Bash",
        "read": "Read",
        "edit": "Edit",
        "write": "Write",
        "apply_patch": "apply_patch",
    }
    argument_names: ClassVar = {
        "filePath": "file_path",
        "oldString": "old_string",
        "newString": "new_string",
        "patchText": "command",
    }
    folder_argument = "workdir"

    def ending_of(self, event: HookEvent, result: Result) -> Ending:
        """A command that timed out or was aborted has no exit code."""
        text, code = output_of(result)
        is_unfinished = event.action == "run" and code is None and not result.is_error
        return Ending(text, "Command was interrupted" * is_unfinished, code)


CLIENT = OpenCode()
