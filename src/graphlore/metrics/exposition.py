"""An HTTP server's /metrics: its own samples, and those that local processes leave in its home."""

import os
import threading
from collections import deque
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple, get_args

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    disable_created_metrics,
    generate_latest,
)

from graphlore.metrics import ERROR_KINDS, LANES, OBJECTIVES, EntryPoint
from graphlore.metrics.intake import take_new_samples
from graphlore.metrics.lag import LagClock, Position
from graphlore.metrics.processes import ProcessTotals
from graphlore.metrics.timings import Measure, Sample

# The plain format, which every Prometheus reads.
CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"

_BUCKETS = sorted(
    {0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.5, 1, 2, 5, 10, 60, *OBJECTIVES.values()}
)
_ENTRY_POINTS = get_args(EntryPoint)
_KEPT_FOR_STATUS = 10_000
_GAUGES = {
    "projection_lag_events": "Events in the logs that the store lacks",
    "projection_lag_seconds": "How long the oldest of them has waited",
    "workers": "Processes that answer calls",
    "open_projects": "Projects that are open, counted once for each worker",
    "calls_running": "Calls that are being answered",
    "calls_waiting": "Calls that wait for their turn",
}


class _Family(NamedTuple):
    metric: Histogram | Counter
    labels: Collection[str]
    fixed: tuple[str, ...] = ()  # the values of any further labels
    entry_points: tuple[EntryPoint, ...] = ("http", "stdio")  # whose series begin at zero


class WorkerState(NamedTuple):
    """What only a worker itself knows."""

    pid: int
    positions: Mapping[str, Position]  # of the projects that it follows
    open_projects: int = 0
    running: int = 0  # calls
    waiting: int = 0


class Exposition:
    """There is one for a server, however many workers it has."""

    def __init__(
        self, verbs: Iterable[str], home: Path | None, rare_verbs: Collection[str] = ()
    ) -> None:
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self._home = home
        self._workers: dict[int, WorkerState] = {}
        self._latest: deque[Sample] = deque(maxlen=_KEPT_FOR_STATUS)
        self._registry = CollectorRegistry()
        self._registry.register(ProcessTotals(lambda: {os.getpid(), *self._workers.copy()}))
        self._families = _families(self._registry, [*verbs, *rare_verbs, "hook"])
        self._gauges = {
            name: Gauge(f"graphlore_{name}", help, registry=self._registry)
            for name, help in _GAUGES.items()
        }
        self._lag_clock = LagClock()
        self._scraping = threading.Lock()
        self._series = cache(self._make_series)
        # A rate misses a series' first sample, so those that alerts read begin at zero.
        # A rare verb's would be thousands of series that mostly stay there.
        for measure, family in self._families.items():
            for label in (label for label in family.labels if label not in rare_verbs):
                for entry_point in family.entry_points:
                    self._series(entry_point, measure, label)

    def count(self, samples: list[Sample]) -> None:
        self._latest.extend(samples)
        for sample in samples:
            self._count(sample)

    def latest(self) -> list[Sample]:
        return list(self._latest.copy())

    def report(self, worker: WorkerState) -> None:
        self._workers[worker.pid] = worker

    def remove_worker(self, pid: int) -> None:
        self._workers.pop(pid, None)

    def lag(self) -> int:
        """Events that the store lacks, as far as any worker knows."""
        return sum(position.lag for position in self._positions().values())

    def scrape(self) -> bytes:
        with self._scraping:
            for sample in take_new_samples(self._home) if self._home else ():
                self._count(sample)
            workers = list(self._workers.values())
            values = {
                "projection_lag_events": self.lag(),
                "projection_lag_seconds": self._lag_clock.longest_wait(self._positions()),
                "workers": len(workers),
                "open_projects": sum(worker.open_projects for worker in workers),
                "calls_running": sum(worker.running for worker in workers),
                "calls_waiting": sum(worker.waiting for worker in workers),
            }
            for name, value in values.items():
                self._gauges[name].set(value)
            return generate_latest(self._registry)

    def _positions(self) -> dict[str, Position]:
        """For each project, the furthest that any worker has seen its log and its store."""
        furthest: dict[str, Position] = {}
        for worker in list(self._workers.values()):
            for name, position in worker.positions.items():
                furthest[name] = Position(*map(max, position, furthest.get(name, position)))
        return furthest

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
    wait = Histogram(
        "graphlore_wait_seconds",
        "How long a call waited for its turn, until it was admitted or refused",
        ["door", "turn"],
        buckets=_BUCKETS,
        registry=registry,
    )
    return {
        "wait": _Family(wait, ("admitted", "refused"), entry_points=("http",)),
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
