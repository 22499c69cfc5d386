"""What a feature hands to the write path. The core imports no feature: the catalog lists them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pkgutil import resolve_name

from graphlore.index.journal import Reducer, Writer
from graphlore.log.event import Event, Json
from graphlore.projection.provenance import Provenance
from graphlore.remote.caller import Caller
from graphlore.store.changes import Change

# Appends an event that `push` brings, given its type, links and body. It may raise InvalidInput.
Merge = Callable[[Writer, Caller, str, Json, Json, Provenance], None]


def _no_changes(event: Event, project: str) -> Iterable[Change]:
    return ()


@dataclass(frozen=True)
class Feature:
    """Its reducers and its projection see every event, after the core's."""

    event_types: frozenset[str] = frozenset()
    reducers: Sequence[Reducer] = ()
    changes_of: Callable[[Event, str], Iterable[Change]] = _no_changes
    merge: Merge | None = None  # without it, `push` leaves its events behind


@cache
def features() -> Sequence[Feature]:
    listed: Sequence[Feature] = resolve_name("graphlore.catalog:FEATURES")
    return listed


def merge_for(event_type: str) -> Merge | None:
    return next((f.merge for f in features() if event_type in f.event_types), None)
