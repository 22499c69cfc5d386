"""Native JSON Lines: each line holds `remember`'s arguments."""

import json
from collections import Counter
from collections.abc import Iterator
from io import TextIOWrapper
from itertools import count
from pathlib import Path
from typing import Any

from graphlore.errors import InvalidInput
from graphlore.features.importer.records import Problem, Record
from graphlore.text.private import is_all_private, tags_left_open
from graphlore.util.text_encoding import is_utf_16

MAX_LINE_CHARS = 8 * 1024 * 1024  # room for the longest text, even if all of it is escaped


def read_json_lines(path: Path) -> Iterator[Record | Problem]:
    for number, line in numbered_lines(path):
        yield line if isinstance(line, Problem) else _parse(line, f"{path}:{number}")


def numbered_lines(path: Path) -> Iterator[tuple[int, str | Problem]]:
    """Yield the lines that are neither blank nor within private tags, each with its number."""
    open_tags = 0
    # An undecodable byte becomes a lone surrogate, which is refused with its line.
    with path.open("rb") as raw, TextIOWrapper(raw, "utf-8-sig", "surrogateescape") as file:
        if is_utf_16(raw.peek(2)):
            raise InvalidInput(f"{path}: the file is in UTF-16; save it as UTF-8")
        for number in count(1):
            line = file.readline(MAX_LINE_CHARS + 1)
            if not line:
                return
            if len(line) > MAX_LINE_CHARS:
                while line and not line.endswith("\n"):
                    line = file.readline(MAX_LINE_CHARS)
                yield number, Problem(f"{path}:{number}", "the line is over the limit of 8 MiB")
            elif open_tags or _starts_a_private_part(line):
                open_tags = max(0, open_tags + tags_left_open(line))
            elif line.strip():
                yield number, line


def _starts_a_private_part(line: str) -> bool:
    """Whether a tag stands before its JSON. One within a string hides only what is in there."""
    return line.lstrip().startswith("<") and is_all_private(line) and tags_left_open(line) >= 0


def _parse(line: str, where: str) -> Record | Problem:
    value = parse_object(line, where, '; each line should look like {"text": "…"}')
    if isinstance(value, Problem):
        return value
    try:
        named = [(name.strip().lower(), item) for name, item in value.items()]
        return Record(where, _without_repeats(named))
    except InvalidInput as error:
        return Problem(where, str(error))


def parse_object(line: str, where: str, hint: str = "") -> dict[str, Any] | Problem:
    try:
        value = json.loads(line, object_pairs_hook=_without_repeats)
    except InvalidInput as error:
        return Problem(where, str(error))
    except json.JSONDecodeError as error:
        if line.strip() in ("[", "{"):
            return Problem(where, "put each object on one line, as `jq -c '.[]'` does to an array")
        return Problem(where, f"not JSON in UTF-8 ({error.msg}, at column {error.colno})")
    except (ValueError, RecursionError):
        return Problem(where, "its JSON is nested too deeply, or holds too long a number")
    return value if isinstance(value, dict) else Problem(where, f"not a JSON object{hint}")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Refuse a repeated name. JSON parsers keep the last value and silently drop the first."""
    merged = dict(pairs)
    if len(merged) < len(pairs):
        ((repeated, _),) = Counter(name for name, _ in pairs).most_common(1)
        raise InvalidInput(f"{repeated[:60]}: is given twice")
    return merged
