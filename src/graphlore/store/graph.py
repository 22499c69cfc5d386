"""The few generic changes that a projection is made of.

Labels, edge types and property names are the code's own; a user's text is only ever a value.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, NamedTuple

FOREVER = datetime(9999, 1, 1, tzinfo=UTC)  # an interval's open end: an index cannot filter on null

MEMORY, PASSAGE, ENTITY, SESSION, AGENT = "Memory", "Passage", "Entity", "Session", "Agent"
LABELS = (MEMORY, PASSAGE, ENTITY, SESSION, AGENT)

Properties = dict[str, Any]


def audience(owner: str | None) -> str:
    """Who may see a memory. The prefix keeps an agent that is called `shared` from being all."""
    return f"agent:{owner}" if owner else "shared"


def day(moment: datetime) -> str:
    """A date as a word that sorts, by which a full-text index can filter."""
    return moment.date().isoformat().replace("-", "")


class Ref(NamedTuple):
    label: str
    id: str


class Node(NamedTuple):
    """Made if it does not exist, else left as it is."""

    ref: Ref
    properties: Properties
    also: str | None = None  # a second label


class Edge(NamedTuple):
    """Made if both ends exist. An edge with an id is part of the memory with that id."""

    source: Ref
    type: str
    target: Ref
    id: str = ""
    properties: Properties | None = None


class Retire(NamedTuple):
    """From `known_at` on, we know that a memory stopped holding by `ended_at`."""

    memory: str
    ended_at: datetime
    known_at: datetime


class Amend(NamedTuple):
    """Set properties on a memory and its parts: its passages and its edge."""

    memory: str
    properties: Properties


class Erase(NamedTuple):
    """Remove a memory, its parts, and each neighbour that existed for it alone."""

    memory: str


Change = Node | Edge | Retire | Amend | Erase


@dataclass
class Changes:
    """A batch, sorted into the order in which a store applies it."""

    nodes: dict[Ref, Node] = field(default_factory=dict)
    edges: list[Edge] = field(default_factory=list)
    retirements: list[Retire] = field(default_factory=list)
    amendments: list[Amend] = field(default_factory=list)
    erasures: list[Erase] = field(default_factory=list)

    @classmethod
    def of(cls, changes: Iterable[Change]) -> "Changes":
        batch = cls()
        for change in changes:
            match change:
                case Node():
                    batch.nodes.setdefault(change.ref, change)
                case Edge():
                    batch.edges.append(change)
                case Retire():
                    batch.retirements.append(change)
                case Amend():
                    batch.amendments.append(change)
                case Erase():
                    batch.erasures.append(change)
        return batch
