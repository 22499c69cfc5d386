"""An HTTP server's /metrics: its own samples, and those that local processes leave in its home."""

import threading
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple, get_args

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    disable_created_metrics,
    generate_latest,
)

from graphlore.metrics import ERROR_KINDS, LANES, OBJECTIVES, EntryPoint, recorder
from graphlore.metrics.intake import take_new_samples
from graphlore.metrics.lag import LagClock, Position
from graphlore.metrics.timings import Measure, Sample

# The plain format, which every Prometheus reads.
CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"

_BUCKETS = sorted(
    {0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.5, 1, 2, 5, 10, 60, *OBJECTIVES.values()}
)
_ENTRY_POINTS = get_args(EntryPoint)


class _Family(NamedTuple):
    metric: Histogram | Counter
    labels: Collection[str]
    fixed: tuple[str, ...] = ()  # the values of any further labels


class Exposition:
    def __init__(
        self,
        verbs: Iterable[str],
        positions: Callable[[], Mapping[str, Position]],
        home: Path | None,
        rare_verbs: Collection[str] = (),
    ) -> None:
        """From here on, this process's samples are counted here and not written to the home."""
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self._positions, self._home = positions, home
        self._registry = CollectorRegistry()
        ProcessCollector(registry=self._registry)
        self._families = _families(self._registry, [*verbs, *rare_verbs, "hook"])
        self._lag_events = self._gauge("events", "Events in the logs that the store lacks")
        self._lag_seconds = self._gauge("seconds", "How long the oldest of them has waited")
        self._lag_clock = LagClock()
        self._scraping = threading.Lock()
        self._series = cache(self._make_series)
        # A rate misses a series' first sample, so those that alerts read begin at zero.
        # A rare verb's would be thousands of series that mostly stay there.
        for measure, family in self._families.items():
            for label in (label for label in family.labels if label not in rare_verbs):
                self._series("http", measure, label)
                self._series("stdio", measure, label)
        recorder.entry_point, recorder.export = "http", self._count

    def scrape(self) -> bytes:
        with self._scraping:
            for sample in take_new_samples(self._home) if self._home else ():
                self._count(sample)
            positions = self._positions()
            self._lag_events.set(sum(position.lag for position in positions.values()))
            self._lag_seconds.set(self._lag_clock.longest_wait(positions))
            return generate_latest(self._registry)

    def _count(self, sample: Sample) -> None:
        _, entry_point, measure, label, value = sample
        if entry_point in _ENTRY_POINTS:
            known = label in self._families[measure].labels
            self._series(entry_point, measure, label if known else "other")(value)

    def _make_series(
        self, entry_point: str, measure: Measure, label: str
    ) -> Callable[[float], None]:
        family = self._families[measure]
        series = family.metric.labels(entry_point, label, *family.fixed)
        return series.observe if isinstance(series, Histogram) else series.inc

    def _gauge(self, unit: str, help: str) -> Gauge:
        return Gauge(f"graphlore_projection_lag_{unit}", help, registry=self._registry)


def _families(registry: CollectorRegistry, verbs: list[str]) -> dict[Measure, _Family]:
    def seconds(name: str, help: str, *more: str) -> Histogram:
        labels = ["door", name, *more]
        return Histogram(
            f"graphlore_{name}_seconds", help, labels, buckets=_BUCKETS, registry=registry
        )

    def total(name: str, help: str, label: str) -> Counter:
        return Counter(f"graphlore_{name}", help, ["door", label], registry=registry)

    objectives = seconds(
        "objective",
        "upsert: from a write's call until the store has committed it; hybrid: a search, ranked; "
        "context: a recall, packed",
        "outcome",
    )
    return {
        "objective": _Family(objectives, OBJECTIVES, ("complete",)),
        "degraded_objective": _Family(objectives, ("hybrid", "context"), ("degraded",)),
        "verb": _Family(seconds("verb", "A call, whether it succeeded or not"), verbs),
        "lane": _Family(seconds("lane", "One lane of a search"), LANES),
        "errors": _Family(total("errors", "Calls that failed", "kind"), {*ERROR_KINDS.values()}),
        "degraded": _Family(
            total("degraded_answers", "Answers that named something they lacked", "verb"), verbs
        ),
        "tokens": _Family(
            total("tokens_served", "The size of replies, at four characters a token", "verb"), verbs
        ),
        "retries": _Family(total("retries", "Calls that were tried again", "store"), ["neo4j"]),
    }
