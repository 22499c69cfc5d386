"""Native JSON Lines: each line holds `remember`'s arguments."""

import json
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from graphlore.capture.source import Problem, Record

MAX_LINE_CHARS = 8 * 1024 * 1024  # room for the longest text, even if all of it is escaped


def read_json_lines(path: Path) -> Iterator[Record | Problem]:
    # An undecodable byte becomes a lone surrogate, which is refused with its line.
    with path.open(encoding="utf-8-sig", errors="surrogateescape") as file:
        for number in count(1):
            line, where = file.readline(MAX_LINE_CHARS + 1), f"{path}:{number}"
            if not line:
                return
            if len(line) > MAX_LINE_CHARS:
                while line and not line.endswith("\n"):
                    line = file.readline(MAX_LINE_CHARS)
                yield Problem(where, "the line is over the limit of 8 MiB")
            elif line.strip():
                yield _parse(line, where)


def _parse(line: str, where: str) -> Record | Problem:
    try:
        value = json.loads(line)
    except json.JSONDecodeError as error:
        return Problem(where, f"not JSON in UTF-8 ({error.msg}, at column {error.colno})")
    except (ValueError, RecursionError):
        return Problem(where, "its JSON is nested too deeply, or holds too long a number")
    if not isinstance(value, dict):
        return Problem(where, 'not a JSON object; each line should look like {"text": "…"}')
    return Record(where, {name.strip().lower(): item for name, item in value.items()})
