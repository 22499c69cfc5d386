"""Memories as compact text, fenced so that a model takes them for data."""

import json
import re
from typing import Any

from graphlore.recall.hits import Hit

OPEN = "<memories>"
CLOSE = "</memories>"

_FENCE = re.compile(r"<(?=\s*/?\s*memories)", re.IGNORECASE)
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def as_data(text: str) -> str:
    """Stored text cannot close the fence, pose as another hit, or drive a terminal."""
    lines = (line.rstrip() for line in text.strip().splitlines())
    return _FENCE.sub("‹", _CONTROL.sub("\ufffd", "\n  ".join(line for line in lines if line)))


def hit_line(hit: Hit) -> str:
    memory = hit.memory
    kind = [] if memory.kind in ("note", "turn") else [memory.kind]
    tags = " ".join([memory.id, memory.at.date().isoformat(), *kind, *hit.flags])
    speaker = f"{memory.body['speaker']}: " if "speaker" in memory.body else ""
    return as_data(f"[{tags}] {speaker}{hit.text}")


def fenced(lines: list[str]) -> str:
    return "\n".join([OPEN, *lines, CLOSE])


def to_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
