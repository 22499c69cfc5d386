"""The formats in the order in which they are tried."""

from collections.abc import Iterable, Iterator

from graphlore.features.importer.readers import (
    decision_records,
    documents,
    eventloom,
    mcp_memory,
    prose,
)
from graphlore.features.importer.readers.format import File, Format, Item
from graphlore.features.importer.readers.json_lines import read_json_lines


def _holds_memories(file: File) -> bool:
    """Whether it has JSON lines with a `text`, and is not prose that only quotes one."""
    if file.suffix in prose.SUFFIXES and not file.opening.startswith("{"):
        return False
    return any("text" in map(str.lower, map(str.strip, line)) for line in file.objects)


def _read_memories(file: File) -> Iterator[Item]:
    return read_json_lines(file.path)


# It is also the fallback, since it says what is wrong with each line.
JSON_LINES = Format("json-lines", _holds_memories, _read_memories, is_cited=False)


def in_order(provided: Iterable[Format]) -> list[Format]:
    """All formats. Those that other features provide come after the binary ones."""
    return [
        *(documents.PDF, documents.WORD, documents.IMAGE),
        *provided,
        *(eventloom.FORMAT, mcp_memory.FORMAT, JSON_LINES),
        *(decision_records.FORMAT, prose.MARKDOWN, prose.TEXT),
    ]
