"""Finding records in the activity chain. Its files are searched as bytes, newest first, and only
the lines that match are parsed and checked. So there is no index for a recall to keep up."""

import json
from collections.abc import Iterator
from datetime import datetime
from itertools import takewhile

from graphlore.log.event import Event
from graphlore.log.segments import Segments
from graphlore.project import Project

RECENT_BYTES = 8 * 2**20  # about 15,000 receipts
_BLOCK = 2**20


def naming(project: Project, word: str, most_bytes: int | None = None) -> Iterator[Event]:
    """The records in which `word` is a whole value: an id, an agent or a type."""
    project.activity.flush()
    chain, needle = project.activity.chain, json.dumps(word, ensure_ascii=False).encode()
    for block in _blocks(chain.segments, most_bytes):
        end = len(block)
        while (found := block.rfind(needle, 0, end)) >= 0:
            end = block.rfind(b"\n", 0, found) + 1
            if event := chain.event_on(block[end : block.find(b"\n", found) + 1]):
                yield event


def since(project: Project, word: str, moment: datetime) -> Iterator[Event]:
    return takewhile(lambda event: event.at >= moment, naming(project, word, RECENT_BYTES))


def moment_of(record: Event) -> float:
    """When it happened, in Unix seconds. Its own time is that of its batch."""
    said = (record.body or {}).get("happened_at")
    return (datetime.fromisoformat(said) if said else record.at).timestamp()


def _blocks(segments: Segments, most_bytes: int | None) -> Iterator[bytes]:
    """Whole lines."""
    read = 0
    for number in reversed(segments.numbers()):
        with segments.path(number).open("rb") as file:
            unread, cut_line = file.seek(0, 2), b""
            while unread:
                if most_bytes is not None and read >= most_bytes:
                    return
                size = min(unread, _BLOCK)
                unread, read = file.seek(unread - size), read + size
                block = file.read(size) + cut_line
                cut = (block.find(b"\n") + 1 or len(block)) if unread else 0
                cut_line = block[:cut]
                yield block[cut:]
