"""Quote stored text inside a fence, so that a model takes it for data."""

import json
import re
from collections.abc import Iterable
from typing import Any

OPEN = "<memories>"
CLOSE = "</memories>"
_FENCE = re.compile(r"<(?=\s*/?\s*memories)", re.IGNORECASE)
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def as_data(text: str) -> str:
    """Escape stored text, so that it cannot close the fence, pose as a hit or drive a terminal."""
    lines = (line.rstrip() for line in text.strip().splitlines())
    return defused("\n  ".join(line for line in lines if line))


def defused(text: str) -> str:
    return _FENCE.sub("‹", _CONTROL.sub("\ufffd", text))


def fenced(lines: Iterable[str]) -> str:
    return "\n".join([OPEN, *lines, CLOSE])


def to_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
