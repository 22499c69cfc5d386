"""Runs the features' projections, so that a bug in one of them cannot stop the store."""

import logging
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from graphlore.log.event import Event
from graphlore.store.changes import CORE_LABELS, VIEW_PROPERTIES, Change, Node, Ref, Remove

logger = logging.getLogger(__name__)


class FeatureProjection(NamedTuple):
    """One feature's part of the graph."""

    name: str
    labels: Sequence[str]  # of the nodes that it makes, besides the core's
    changes_of: Callable[[Event, str], Iterable[Change]]  # given the project's name


class FeatureProjections:
    """Collects the changes for one batch of events, and notes which features failed."""

    def __init__(self, features: Sequence[FeatureProjection]) -> None:
        self._features = features
        self._labels = {*CORE_LABELS, *(label for each in features for label in each.labels)}
        self.failed: dict[str, int] = {}  # by feature, the first event on which it failed

    def changes_of(self, event: Event, project: str) -> Iterable[Change]:
        """A feature that raises an exception contributes none of its changes for this event."""
        changes: list[Change] = []
        for feature in self._features:
            try:
                changes += list(map(self._checked, feature.changes_of(event, project)))
            except Exception:
                logger.exception("a projection failed on event %d", event.seq)
                self.failed.setdefault(feature.name, event.seq)
                # Forgotten text must leave the graph even so.
                changes += [Remove(Ref(each, id)) for each in feature.labels for id in event.erases]
        return changes

    def _checked(self, change: Change) -> Change:
        """Refuse a node that the two stores would treat differently."""
        if isinstance(change, Node):
            label, properties = change.ref.label, change.properties
            if label not in self._labels:
                raise ValueError(f"no feature lists {label} in its `labels`")
            if "valid_from" in properties and not properties.keys() >= {*VIEW_PROPERTIES}:
                raise ValueError(f"a {label} has `valid_from` without the other VIEW_PROPERTIES")
        return change
