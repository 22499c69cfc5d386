"""What a feature hands to the write path. The core imports no feature: the catalog lists them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pkgutil import resolve_name

from graphlore.log.event import Event
from graphlore.log.journal import Reducer
from graphlore.store.graph import Change


def _no_changes(event: Event, project: str) -> Iterable[Change]:
    return ()


@dataclass(frozen=True)
class Feature:
    """Its reducers and its projection see every event, after the core's."""

    event_types: frozenset[str] = frozenset()
    reducers: Sequence[Reducer] = ()
    changes_of: Callable[[Event, str], Iterable[Change]] = _no_changes


@cache
def features() -> Sequence[Feature]:
    listed: Sequence[Feature] = resolve_name("graphlore.catalog:FEATURES")
    return listed
