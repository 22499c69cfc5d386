"""The formats in the order in which they are tried."""

from collections.abc import Iterable, Iterator

from graphlore.errors import InvalidInput
from graphlore.features.importer.readers import (
    beads,
    decision_records,
    documents,
    eventloom,
    facts,
    mcp_memory,
    notes,
    prose,
)
from graphlore.features.importer.readers.format import File, Format, Item
from graphlore.features.importer.readers.json_lines import (
    numbered_lines,
    parse_object,
    read_json_lines,
)


def _holds_memories(file: File) -> bool:
    """Whether it has JSON lines with a `text`, and is not prose that only quotes one."""
    if file.suffix in prose.SUFFIXES and not file.opening.startswith("{"):
        return False
    return any(map(_has_text, file.objects))


def _has_text(line: object) -> bool:
    return isinstance(line, dict) and "text" in map(str.lower, map(str.strip, line))


def _read_memories(file: File) -> Iterator[Item]:
    return read_json_lines(file.path)


JSON_LINES = Format("json-lines", _holds_memories, _read_memories, is_cited=False)


def unrecognised(file: File) -> Format:
    """JSON Lines, if the file seems meant as that: its reader says what is wrong with each line."""
    is_broken = not file.objects and '"text"' in file.opening.partition("\n")[0].lower()
    if is_broken or not file.opening:  # or it is empty, or a pipe
        return JSON_LINES
    lines = (line for _, line in numbered_lines(file.path) if isinstance(line, str))
    if any(_has_text(parse_object(line, "")) for line in lines if '"text' in line.lower()):
        return JSON_LINES
    raise InvalidInput(
        "it is of no format that `import` knows; give each memory a `text`, as in "
        '{"text": "…"}, or pass --read-as text to keep it as a document'
    )


def in_order(provided: Iterable[Format]) -> list[Format]:
    """All formats. Those that other features provide come after the binary ones."""
    return [
        *(documents.PDF, documents.WORD, documents.IMAGE),
        *provided,
        *(eventloom.FORMAT, mcp_memory.FORMAT, beads.FORMAT, facts.CSV, facts.JSON, JSON_LINES),
        *(
            decision_records.FORMAT,
            notes.CLAUDE_MEMORY,
            notes.BASIC_MEMORY,
            prose.MARKDOWN,
            prose.TEXT,
        ),
    ]
