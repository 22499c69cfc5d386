"""The interface of a store. tests/store/test_contract.py tests both stores against it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from sqlite3 import Connection
from typing import NamedTuple, Protocol

from graphlore.embed.model import Vector
from graphlore.store.changes import FOREVER, Changes, Properties, Ref
from graphlore.store.passage import Passage
from graphlore.store.walk import Route, Walk

Scores = dict[str, float]  # by passage id, best first

MAX_EDGES_READ = 1000  # of one node, so that a hub costs no more than this


@dataclass(frozen=True)
class Cursor:
    """How much of which log a store holds."""

    seq: int
    hash: str
    version: int  # of the projection
    writer: str = field(default="", compare=False)  # the copy of the log that last advanced it
    embedded: Mapping[str, int] = field(default_factory=dict, compare=False)  # seq by model tag
    refused: tuple[int, ...] = field(default=(), compare=False)  # events that it would not take
    # By feature, the first event on which its projection raised an exception.
    failed: Mapping[str, int] = field(default_factory=dict, compare=False)
    generation: str = field(default="", compare=False)  # new whenever the store is emptied

    def continues(self, earlier: "Cursor") -> bool:
        """Whether the store has only grown since it was at `earlier`."""
        is_same = (self.generation, self.version) == (earlier.generation, earlier.version)
        return is_same and self.seq >= earlier.seq


@dataclass(frozen=True)
class View:
    """Which memories a question may see. Every lane applies it before taking its best."""

    as_of: datetime  # only memories that held at this time
    now: datetime  # and had not expired by this one
    known_at: datetime | None = None  # going by what was recorded until then
    history: bool = False  # also those superseded, expired or retracted
    kind: str | None = None
    since: datetime | None = None  # only those that began to hold then or later
    until: datetime = FOREVER  # and then or earlier
    held_since: datetime = FOREVER  # also those superseded after that
    notes_only: bool = False  # only what someone wrote down: no turns, and no commits
    agent: str | None = None  # also this agent's private memories
    tags: tuple[str, ...] = ()  # only those that have all of these

    @classmethod
    def of_everything(cls) -> "View":
        return cls(as_of=FOREVER, now=FOREVER, history=True)

    @property
    def is_narrow(self) -> bool:
        """Whether it is likely to hide most memories."""
        return bool(self.notes_only or self.kind or self.is_filtered)

    @property
    def is_filtered(self) -> bool:
        return bool(self.since or self.until < FOREVER or self.tags)

    def admits(self, at: datetime, tags: Sequence[str]) -> bool:
        """Whether a memory of that date and with those tags passes `since`, `until` and `tags`."""
        return (self.since or at) <= at <= self.until and all(tag in tags for tag in self.tags)

    def of_any_kind(self) -> "View":
        return replace(self, kind=None)

    def begun_between(self, since: datetime, until: datetime) -> "View":
        return replace(self, since=max(since, self.since or since), until=min(until, self.until))

    def reaching_back(self, moment: datetime) -> "View":
        return replace(self, held_since=min(self.held_since, moment))


class Window(NamedTuple):
    """What one search is asked for: the best `k` passages that `view` shows.

    The views of one call differ only in `since`, `until`, `kind` and `notes_only`.
    """

    view: View
    k: int


class Probe(NamedTuple):
    """A vector to compare passages with."""

    model: str  # its tag
    vector: Vector


class Neighbour(NamedTuple):
    origin: str  # the id that was expanded
    type: str
    outgoing: bool
    ref: Ref
    name: str | None
    relation: str | None  # of a RELATES edge
    link: str | None  # the memory that such an edge is part of


Shown = Mapping[tuple[str, str, str | None], list[datetime]]  # when, by memory, agent and session


class Readers(Protocol):
    """A store's counts of who was shown which memory."""

    def bookmark(self) -> str:
        """How far the receipts have been counted. It is empty if none has."""

    def add(self, shown: Shown, after: str, to: str, seq: int) -> bool:
        """Count these, unless the bookmark is not at `after` or the graph lacks event `seq`."""

    def clear(self, after: str) -> bool:
        """Remove all counts, unless the bookmark is not at `after`."""


class Store(Protocol):
    """Any method may raise StoreUnavailable, or IndexDamaged once it has discarded the damage."""

    name: str
    is_shared: bool  # whether another copy of the log may be projected into it

    @property
    def is_recovering(self) -> bool:
        """Whether it was recently unreachable, and so may be very slow."""

    @property
    def readers(self) -> Readers | None:
        """None if it runs no Cypher, and so needs no copy of the receipts."""

    def cursor(self) -> Cursor | None:
        """How far the store has got. None if it is new, wiped, or half way through a reset."""

    def reset(self, unless: Cursor | None, to: Cursor) -> None:
        """Empty the store, unless another process has moved its cursor off what was seen."""

    def apply(self, changes: Changes, after: Cursor, to: Cursor) -> bool:
        """Commit the changes with the new cursor, or do nothing if the cursor is not `after`."""

    def settle(self) -> None:
        """Wait until searches see every event up to the cursor that was just read."""

    def put_vectors(self, model: str, vectors: Mapping[str, Vector], after: int, to: int) -> bool:
        """Commit passages' vectors and move the model's cursor, unless that is not at `after`.

        It never passes the graph's cursor.
        """

    def vectors(self, model: str, ids: Sequence[str]) -> dict[str, Vector]:
        """The vectors of those of the passages that have one."""

    def agrees_with(self, replica: Connection) -> bool:
        """Whether it holds the same graph as a `Replica`, vectors apart. It reads everything."""

    def mend_vector_index(self, model: str, dimensions: int) -> bool:
        """Make a model's index anew if it does not suit the store or the model. True if it did."""

    def drop_vectors(self, model: str) -> None:
        """Delete a model's vectors, and its cursor."""

    def keyword(self, terms: Sequence[str], windows: Sequence[Window]) -> list[Scores]:
        """For each window, the best passages that hold any of the terms, by BM25 or nearly so."""

    def nearest(self, probe: Probe, windows: Sequence[Window]) -> list[Scores]:
        """For each window, the best passages by cosine."""

    def mentions(self, entities: Sequence[str], view: View, k: int) -> dict[str, list[str]]:
        """For each entity, the k latest memories that mention it, by date and then by arrival."""

    def passages(
        self, ids: Sequence[str], around: Sequence[str], view: View, probe: Probe | None
    ) -> list[Passage]:
        """The passages with these ids, and the first passage of each memory near `around`.

        Near means visible and within two NEXT edges. `ids` are not filtered, since a lane has done
        that.
        """

    def passages_and_cursor(
        self, ids: Sequence[str], around: Sequence[str], view: View, probe: Probe | None
    ) -> tuple[list[Passage], Cursor | None]:
        """`passages`, with the cursor that the same query saw."""

    def cosines(self, ids: Sequence[str], probe: Probe) -> Scores:
        """The cosine with the probe of those of the passages that have a vector, in any order."""

    def find(self, ref: Ref) -> Properties | None:
        """A node's name and kind."""

    def expand(
        self, refs: Sequence[Ref], types: Sequence[str], view: View, k: int
    ) -> list[Neighbour]:
        """Up to k visible neighbours of each node, along edges of these types either way."""

    def walk(self, route: Route, view: View, probe: Probe | None) -> Walk:
        """The steps of a route, and the passages of the memories that they reach."""

    def count(self, label: str) -> int: ...

    def close(self) -> None: ...
