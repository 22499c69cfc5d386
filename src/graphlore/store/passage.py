"""What ranking needs to know of a passage, and the one property in which a store keeps it.

Neo4j pays for each property that is read, and a search reads some hundreds of passages.
"""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple


class Features(NamedTuple):
    """What never changes."""

    memory: str
    traits: int
    entities: list[str]
    kind: str
    at: float  # Unix seconds
    session: str | None
    speaker: str | None
    position: int  # of its memory in the session, from 0
    importance: float | None
    pinned: bool

    def packed(self) -> str:
        return json.dumps(self, ensure_ascii=False, separators=(",", ":"))


class Passage(NamedTuple):
    id: str
    terms: str  # separated by spaces
    until: float | None  # if it was superseded
    similarity: float | None  # the cosine with the probe
    memory: str  # from here on, its Features
    traits: int
    entities: list[str]
    kind: str
    at: float
    session: str | None
    speaker: str | None
    position: int
    importance: float | None
    pinned: bool


def unpacked(rows: Sequence[Sequence[Any]]) -> list[Passage]:
    """From rows of id, terms, until, similarity and the packed features."""
    features = json.loads(f"[{','.join(row[4] for row in rows)}]")
    return [Passage._make((*row[:4], *rest)) for row, rest in zip(rows, features, strict=True)]
