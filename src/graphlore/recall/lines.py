"""Memories as compact text, fenced so that a model takes them for data."""

import json
import re
from datetime import date, datetime, time
from typing import Any

from graphlore.index.source_location import SHARED
from graphlore.recall.hits import Hit
from graphlore.text.zones import asker_zone, in_zone

OPEN = "<memories>"
CLOSE = "</memories>"

_OLD_DAYS = 60
_FENCE = re.compile(r"<(?=\s*/?\s*memories)", re.IGNORECASE)
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def as_data(text: str) -> str:
    """Stored text cannot close the fence, pose as another hit, or drive a terminal."""
    lines = (line.rstrip() for line in text.strip().splitlines())
    return defused("\n  ".join(line for line in lines if line))


def defused(text: str) -> str:
    return _FENCE.sub("‹", _CONTROL.sub("\ufffd", text))


def hit_lines(hits: list[Hit], now: datetime) -> list[str]:
    """Old hits show their age, since a model may not know the date. A run of one age, once."""
    ages = [_age((now - hit.memory.at).days) for hit in hits]
    steps = zip(hits, ages, [None, *ages], strict=False)
    return [hit_line(hit, None if age == before else age) for hit, age, before in steps]


def hit_line(hit: Hit, age: str | None = None) -> str:
    memory = hit.memory
    tags = [
        memory.id,
        _day(memory.at).isoformat(),
        age,
        None if memory.kind in ("note", "turn") else memory.kind,
        *(flag for flag in hit.flags if flag != "excerpt"),
        hit.project and f"from {hit.project}",
        _place(memory.cited_place),
    ]
    speaker = f"{memory.body['speaker']}: " if "speaker" in memory.body else ""
    cut = " …" if "excerpt" in hit.flags and "…" not in hit.text else ""
    return as_data(f"[{' '.join(filter(None, tags))}] {speaker}{hit.text}{cut}")


def _day(at: datetime) -> date:
    """The asker's. A date that was given with no time is that date in every zone."""
    return (at if at.time() == time.min else in_zone(at, asker_zone())).date()


def _place(place: dict[str, Any] | None) -> str | None:
    if place is None:
        return None
    if place["format"] == SHARED:
        return f"the repository's word at {place.get('commit', '')[:7]}"
    path = place["path"] if "repository" in place else place["path"].rpartition("/")[2]
    spot = (
        f":{place['line']}" if "line" in place else f" p.{place['page']}" if "page" in place else ""
    )
    return f"in {path}{spot}".replace("[", "(").replace("]", ")")  # no file's name ends the tags


def _age(days: int) -> str | None:
    if days >= 730:
        return f"{days // 365}y old"
    return f"{days // 30}mo old" if days >= _OLD_DAYS else None


def fenced(lines: list[str]) -> str:
    return "\n".join([OPEN, *lines, CLOSE])


def to_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
