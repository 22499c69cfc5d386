"""Puts a verb's error, which is written for an agent, into the words of a page's reader."""

import re

from graphlore.console.glossary import FIELDS

_ID = "[a-z][a-z0-9]{11}"
_REWORDINGS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"\. Allowed next: .*", ""),
        (r"; (?:`[a-z ]+`|[a-z]+_[a-z]+) (?:shows|lists|says) .*|; try `[a-z]+`$", ""),
        (r"^[a-z]+_[a-z]+ is refused: ", "that cannot be done now: "),
        (rf"\b(task|finding|mission) {_ID} is\b", r"this \1 is"),
        (rf"needed by {_ID}(?:, {_ID})*; task_cancel", "needed by other tasks; cancel"),
        (r"String should match pattern .*", "is not valid"),
        (r": (?:Input|String|List|Tuple|Value) should ", ": should "),
        (r"(?:^|(?<=; ))([a-z_]+)(?:\.\d+)*: (?=is |should |has )", lambda m: f"{_field(m[1])} "),
        (r"^[a-z_]+(?:\.\d+)*: ", ""),
    )
]


def reworded(message: str) -> str:
    for pattern, replacement in _REWORDINGS:
        message = pattern.sub(replacement, message)
    return message


def _field(argument: str) -> str:
    return FIELDS.get(argument, "a value in the form or the address")
