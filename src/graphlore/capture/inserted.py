"""What a client, a hook or a command put into a message, and nobody said."""

import re

_TAGS = (
    "system-reminder|memories|environment_context|user_instructions|INSTRUCTIONS|turn_aborted"
    "|user_shell_command|user_action|skill|subagent_notification|task-notification|ide_[a-z_]+"
    "|teammate-message|local-command-[a-z]+|command-(?!args)[a-z]+|bash-[a-z]+"
    "|user-prompt-submit-hook"
)
_BLOCK = re.compile(rf"(?ms)(?:^[ \t]*|(?<=>))<({_TAGS})(?:\s[^<>]{{0,500}})?>.*?(?:</\1>|\Z)")
_TYPED = re.compile(r"</?command-args>")  # around the user's own words after a slash command
_NOTICES = ("Caveat: The messages below", "[Request interrupted", "# AGENTS.md instructions")


def without_insertions(text: str) -> str:
    text = _TYPED.sub("", _BLOCK.sub("", text)).strip()
    return "" if text.startswith(_NOTICES) else text
