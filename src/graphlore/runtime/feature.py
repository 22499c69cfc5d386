"""A feature, and the catalog through which the core is handed all of them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from graphlore.index.journal import Reducer
    from graphlore.log.event import Event
    from graphlore.projection.features import FeatureProjection
    from graphlore.runtime.call import Call
    from graphlore.runtime.event_model import EventModel
    from graphlore.runtime.extension import Extension
    from graphlore.runtime.hook_step import HookStep
    from graphlore.runtime.verb import Verb
    from graphlore.store.changes import Change

    # The verbs that an extension is for: one, several, or those that pass a test.
    Verbs = Verb[Any] | tuple[Verb[Any], ...] | Callable[[Verb[Any]], bool]

T = TypeVar("T")


@dataclass(frozen=True)
class Feature:
    """All that one folder of `features/` adds to Graphlore."""

    name: str
    requires: Sequence[str] = ()  # the only other features that it may import
    verbs: Sequence[Verb[Any]] = ()
    events: Sequence[type[EventModel]] = ()
    # These two see every event of the log, after the core has.
    reducers: Sequence[Reducer] = ()  # keep tables in the log's index
    project: Callable[[Event, str], Iterable[Change]] | None = None  # changes the graph; pure
    labels: Sequence[str] = ()  # of the nodes that `project` makes, besides the core's
    extends: Mapping[Verbs, Extension] = field(default_factory=dict)
    hooks: Sequence[HookStep] = ()
    # What `doctor` runs, by name. A check returns a line or None, or raises GraphloreError.
    checks: Mapping[str, Callable[[Call], str | None]] = field(default_factory=dict)
    # Objects for the core or a required feature to use, such as a `Format` for the importer.
    provides: Sequence[object] = ()


class Catalog:
    """Features in order. They are imported when first needed."""

    def __init__(self, package: str, names: Sequence[str]) -> None:
        """Each name is a folder of `package`, whose `feature.py` defines FEATURE."""
        self.names = names
        self._package = package
        self._extensions: dict[Verb[Any], list[Extension]] = {}

    @cached_property
    def features(self) -> list[Feature]:
        features = [import_module(f"{self._package}.{name}.feature").FEATURE for name in self.names]
        for feature in features:
            if missing := sorted(set(feature.requires).difference(self.names)):
                raise LookupError(f"the feature {feature.name} requires {', '.join(missing)}")
        return features

    @cached_property
    def verbs(self) -> dict[str, Verb[Any]]:
        """Those that a user or an agent can call, by name."""
        return {name: verb for name, verb in self.all_verbs.items() if verb.reach != "service"}

    @cached_property
    def all_verbs(self) -> dict[str, Verb[Any]]:
        """Every verb by name, including the services, which only other verbs call."""
        return {verb.name: verb for feature in self.features for verb in feature.verbs}

    @cached_property
    def events(self) -> dict[str, type[EventModel]]:
        return {model.TYPE: model for feature in self.features for model in feature.events}

    @cached_property
    def pushed_events(self) -> dict[str, type[EventModel]]:
        """The types of event that `push` and the unsigned export carry."""
        return {type: model for type, model in self.events.items() if model.IS_PUSHED}

    @cached_property
    def reducers(self) -> list[Reducer]:
        return [reducer for feature in self.features for reducer in feature.reducers]

    def owners(self, type: str) -> list[Reducer]:
        """The reducers of the feature that defines a type of event."""
        for each in self.features:
            if any(type == model.TYPE for model in each.events):
                return list(each.reducers)
        return []

    @cached_property
    def hooks(self) -> list[HookStep]:
        return [step for feature in self.features for step in feature.hooks]

    @cached_property
    def checks(self) -> dict[str, Callable[[Call], str | None]]:
        return {name: check for each in self.features for name, check in each.checks.items()}

    def provided(self, kind: type[T]) -> list[T]:
        """The instances of `kind` in every feature's `provides`."""
        return [item for each in self.features for item in each.provides if isinstance(item, kind)]

    @cached_property
    def projections(self) -> list[FeatureProjection]:
        from graphlore.projection.features import FeatureProjection

        return [FeatureProjection(f.name, f.labels, f.project) for f in self.features if f.project]

    def extensions_of(self, verb: Verb[Any]) -> list[Extension]:
        if verb not in self._extensions:
            self._extensions[verb] = [
                extension
                for feature in self.features
                for verbs, extension in feature.extends.items()
                if _is_among(verb, verbs)
            ]
        return self._extensions[verb]


def _is_among(verb: Verb[Any], verbs: Verbs) -> bool:
    if callable(verbs):
        return verbs(verb)
    return verb in verbs if isinstance(verbs, tuple) else verb is verbs
