"""The few generic changes that a projection is made of.

Labels, edge types and property names are the code's own; a user's text is only ever a value.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any, NamedTuple

FOREVER = datetime(9999, 1, 1, tzinfo=UTC)  # an interval's open end: an index cannot filter on null

MEMORY, PASSAGE, ENTITY, SESSION, AGENT = "Memory", "Passage", "Entity", "Session", "Agent"
CORE_LABELS = (MEMORY, PASSAGE, ENTITY, SESSION, AGENT)  # a feature declares its own

# What a View filters on. A node or an edge has all of these, or else no `valid_from`.
VIEW_PROPERTIES = (
    *("kind", "audience", "status", "origin", "tier"),
    *("valid_from", "valid_to", "recorded_at", "retracted_at", "expires_at"),
)

Properties = dict[str, Any]


def audience(owner: str | None) -> str:
    """Who may see a memory. The prefix tells an agent that is called `shared` from everyone."""
    return f"agent:{owner}" if owner else "shared"


def day(moment: datetime) -> str:
    """A date as a sortable word, such as 20240131, on which a full-text index can filter."""
    return moment.date().isoformat().replace("-", "")


class Ref(NamedTuple):
    label: str
    id: str


class Node(NamedTuple):
    """Create a node. An existing one is left as it is."""

    ref: Ref
    properties: Properties
    also: str | None = None  # a second label


class Edge(NamedTuple):
    """Create an edge if both ends exist. An existing edge keeps its properties.

    An edge with an id is part of the memory with that id. Unless it is a RELATES edge, it must
    start at an entity that the memory mentions.
    """

    source: Ref
    type: str
    target: Ref
    id: str = ""
    properties: Properties | None = None


class Retire(NamedTuple):
    """End a memory at `ended_at`, as has been known since `known_at`."""

    memory: str
    ended_at: datetime
    known_at: datetime


class Amend(NamedTuple):
    """Set properties on a memory and its parts: its passages and its edge."""

    memory: str
    properties: Properties


class Erase(NamedTuple):
    """Remove a memory, its parts, and each node it pointed to that is left with no edge.

    Other memories stay.
    """

    memory: str


class Update(NamedTuple):
    """Set properties on a node if it exists; None removes one. Use `Amend` for VIEW_PROPERTIES."""

    ref: Ref
    properties: Properties


class Unlink(NamedTuple):
    """Remove an edge that has no id."""

    source: Ref
    type: str
    target: Ref


class Remove(NamedTuple):
    """Remove a node with its edges. A memory is removed by `Erase`."""

    ref: Ref


class Prune(NamedTuple):
    """Remove a node if the batch leaves it with no edge."""

    ref: Ref


Change = Node | Edge | Retire | Amend | Erase | Update | Unlink | Remove | Prune


@dataclass
class Changes:
    """A batch, sorted into the order in which a store applies it.

    It leaves the graph as its changes would, taken one at a time.
    """

    removals: set[Ref] = field(default_factory=set)
    unlinks: set[Unlink] = field(default_factory=set)
    nodes: dict[Ref, Node] = field(default_factory=dict)
    edges: list[Edge] = field(default_factory=list)
    updates: dict[Ref, Properties] = field(default_factory=dict)
    retirements: list[Retire] = field(default_factory=list)
    amendments: list[Amend] = field(default_factory=list)
    erasures: list[Erase] = field(default_factory=list)
    prunings: set[Ref] = field(default_factory=set)
    later: list["Changes"] = field(default_factory=list)  # what could not be sorted in with these

    @classmethod
    def of(cls, changes: Iterable[Change]) -> "Changes":
        rounds = [_Round()]
        for change in changes:
            if not rounds[-1].takes(change):
                rounds.append(_Round())
                rounds[-1].takes(change)
        first, *later = (each.finished() for each in rounds)
        return replace(first, later=later)

    def rounds(self) -> list["Changes"]:
        return [self, *self.later]


class _Round:
    """Groups changes by kind, for as long as reordering them leaves the same graph."""

    def __init__(self) -> None:
        self._batch = Changes()
        self._relied_on: set[Ref] = set()  # by an edge or an update, which must not see it made
        self._cuts: dict[Ref | Unlink, int] = {}  # how many edges had come when each was removed

    def takes(self, change: Change) -> bool:
        """Add the change, or return False if it must wait for the next round."""
        batch = self._batch
        match change:
            case Node(ref) if ref in batch.prunings:
                return False
            case Node(ref) if ref not in batch.nodes:
                if ref in self._relied_on:
                    return False
                batch.nodes[ref] = change
            case Edge(source, _, target):
                self._relied_on.update((source, target))
                batch.edges.append(change)
            case Update(ref, properties):
                self._relied_on.add(ref)
                batch.updates.setdefault(ref, {}).update(properties)
            case Unlink() | Remove() if batch.erasures:  # which ask what edges a neighbour has
                return False
            case Unlink():
                batch.unlinks.add(change)
                self._cuts[change] = len(batch.edges)
            case Remove(ref):
                batch.removals.add(ref)
                batch.nodes.pop(ref, None)
                batch.updates.pop(ref, None)
                self._relied_on.discard(ref)
                self._cuts[ref] = len(batch.edges)
            case Retire():
                batch.retirements.append(change)
            case Amend():
                batch.amendments.append(change)
            case Erase():
                batch.erasures.append(change)
            case Prune(ref):
                batch.prunings.add(ref)
        return True

    def finished(self) -> Changes:
        if not self._cuts:
            return self._batch
        edges = [edge for n, edge in enumerate(self._batch.edges) if n >= self._last_cut(edge)]
        return replace(self._batch, edges=edges)

    def _last_cut(self, edge: Edge) -> int:
        unlinked = 0 if edge.id else self._cuts.get(Unlink(edge.source, edge.type, edge.target), 0)
        return max(unlinked, self._cuts.get(edge.source, 0), self._cuts.get(edge.target, 0))
