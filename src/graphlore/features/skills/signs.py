"""What a scanner reports about one text. `scan.py` turns these into the skill's findings."""

import posixpath
import re
from typing import Literal, NamedTuple

Rule = Literal[
    "eval",
    "shell-call",
    "deserialisation",
    "dynamic-import",
    "download-to-shell",
    "link-out",
    "hidden-text",
    "unscanned",
]

_ABSOLUTE = re.compile(r"[/~]|[a-z]:/|file:", re.IGNORECASE)


class Sign(NamedTuple):
    """A finding within one text."""

    rule: Rule
    line: int
    reason: str


class Unscannable(Exception):
    """The scan cannot say what this file does, so a person has to."""


def leaves_folder(path: str, seen_in: str) -> bool:
    """Whether a path that is written in the file `seen_in` leads out of the skill."""
    path = path.replace("\\", "/")
    joined = posixpath.normpath(posixpath.join(posixpath.dirname(seen_in), path))
    return bool(_ABSOLUTE.match(path)) or joined.split("/")[0] == ".."
