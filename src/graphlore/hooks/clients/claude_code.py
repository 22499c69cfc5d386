"""Claude Code's hooks."""

from graphlore.hooks.client import Client
from graphlore.hooks.event import HookEvent
from graphlore.hooks.tools import HEADER_CHARS, Ending, Result, exit_code_in_header, output_of


class ClaudeCode(Client):
    name = "claude-code"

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
