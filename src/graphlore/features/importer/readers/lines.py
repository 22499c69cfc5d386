"""Helpers for reading other tools' JSON Lines, whose lines may have any shape."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from graphlore.features.importer.readers.format import File
from graphlore.features.importer.readers.json_lines import numbered_lines, parse_object
from graphlore.features.importer.records import Problem
from graphlore.text.names.entities import MAX_NAME_CHARS


class Line(NamedTuple):
    number: int
    where: str
    value: dict[str, Any]


def json_objects(file: File) -> Iterator[Line | Problem]:
    for number, line in numbered_lines(file.path):
        where = f"{file.path}:{number}"
        value = line if isinstance(line, Problem) else parse_object(line, where)
        yield value if isinstance(value, Problem) else Line(number, where, value)


def as_text(value: Any) -> str:
    return value.strip() if isinstance(value, str) else ""


def can_name_an_entity(name: str) -> bool:
    return bool(name.strip()) and name.isprintable() and len(name) <= MAX_NAME_CHARS
