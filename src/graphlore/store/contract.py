"""What a store must do. tests/store/test_contract.py holds both stores to it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from sqlite3 import Connection
from typing import NamedTuple, Protocol

from graphlore.embed.model import Vector
from graphlore.store.changes import FOREVER, Changes, Properties, Ref
from graphlore.store.passage import Passage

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


@dataclass(frozen=True)
class View:
    """Which memories a question may see. Every lane applies it before taking its best."""

    as_of: datetime  # they held then
    now: datetime  # and had not expired by then
    known_at: datetime | None = None  # going by what was recorded until then
    history: bool = False  # also those superseded, expired or retracted
    kind: str | None = None
    since: datetime | None = None  # only those that began to hold then or later
    until: datetime = FOREVER  # and then or earlier
    held_since: datetime = FOREVER  # also those superseded after that
    notes_only: bool = False  # only what someone wrote down: no turns, and no commits
    agent: str | None = None  # also this agent's private memories

    @classmethod
    def of_everything(cls) -> "View":
        return cls(as_of=FOREVER, now=FOREVER, history=True)

    @property
    def is_narrow(self) -> bool:
        """Whether it is likely to hide most memories."""
        return bool(self.notes_only or self.since or self.kind)

    def of_any_kind(self) -> "View":
        return replace(self, kind=None)

    def begun_between(self, since: datetime, until: datetime) -> "View":
        return replace(self, since=since, until=until)

    def reaching_back(self, moment: datetime) -> "View":
        return replace(self, held_since=min(self.held_since, moment))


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


class Store(Protocol):
    """Any method may raise StoreUnavailable, or IndexDamaged once it has discarded the damage."""

    name: str
    is_shared: bool  # whether another copy of the log may be projected into it

    @property
    def is_recovering(self) -> bool:
        """Whether it was lately away, and so may be very slow."""

    def cursor(self) -> Cursor | None:
        """None if the store is new, wiped, or half way through a reset."""

    def reset(self, unless: Cursor | None, to: Cursor) -> None:
        """Empty the store, unless another process has moved its cursor off what was seen."""

    def apply(self, changes: Changes, after: Cursor, to: Cursor) -> bool:
        """Commit the changes with the new cursor, or do nothing if the cursor is not `after`."""

    def settle(self) -> None:
        """Wait until searches show all that the cursor was just seen to hold."""

    def put_vectors(self, model: str, vectors: Mapping[str, Vector], after: int, to: int) -> bool:
        """Likewise for passages' vectors, whose cursor never passes the graph's."""

    def vectors(self, model: str, ids: Sequence[str]) -> dict[str, Vector]:
        """Of those passages that have one."""

    def agrees_with(self, replica: Connection) -> bool:
        """Whether it holds the same graph as a `Replica`, vectors apart. It reads everything."""

    def drop_vectors(self, model: str) -> None:
        """Delete a model's vectors, and its cursor."""

    def keyword(self, terms: Sequence[str], view: View, k: int) -> Scores:
        """The best passages by BM25 among those that hold any of the terms. Of very many, a
        store may score only those whose terms are rarest."""

    def nearest(self, probe: Probe, view: View, k: int) -> Scores:
        """The best passages by cosine."""

    def mentions(self, entities: Sequence[str], view: View, k: int) -> dict[str, list[str]]:
        """For each entity, the k latest memories that mention it, by date and then by arrival."""

    def passages(
        self, ids: Sequence[str], around: Sequence[str], view: View, probe: Probe | None
    ) -> list[Passage]:
        """Those with these ids, which a lane has found and so are not filtered again, and the
        first of each visible memory within two NEXT steps of `around`."""

    def find(self, ref: Ref) -> Properties | None:
        """A node's name and kind."""

    def expand(
        self, refs: Sequence[Ref], types: Sequence[str], view: View, k: int
    ) -> list[Neighbour]:
        """Up to k visible neighbours of each node, along edges of these types either way."""

    def count(self, label: str) -> int: ...

    def close(self) -> None: ...
