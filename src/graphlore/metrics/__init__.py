"""What a process measures. Labels come from fixed sets, never from input.

An HTTP server counts its samples for Prometheus (`exposition`); any other process leaves them in
the home (`timings`). Hooks import this package, so it needs only the standard library.
"""

import time
from collections import deque
from collections.abc import Callable
from contextvars import ContextVar
from pathlib import Path
from typing import Literal

from graphlore.metrics import timings
from graphlore.metrics.timings import Measure, Sample

EntryPoint = Literal["http", "stdio", "cli", "python", "hook"]
Objective = Literal["upsert", "hybrid", "context"]

OBJECTIVES: dict[Objective, float] = {"upsert": 0.1, "hybrid": 0.2, "context": 0.3}
LANES = ("exact", "keyword", "vector", "traversal")
ERROR_KINDS = {
    "InvalidInput": "invalid",
    "NotFound": "not_found",
    "Forbidden": "forbidden",
    "TooManyCalls": "rate_limited",
    "LogError": "log",
    "IndexDamaged": "store",
    "StoreUnavailable": "store",
    "ModelUnavailable": "model",
    "GraphloreError": "other",
    "Exception": "bug",
}


class Recorder:
    """Collects the process's samples. There is one, since a lane does not know its caller."""

    def __init__(self) -> None:
        self.entry_point: EntryPoint = "python"  # the label `door`
        self.home: Path | None = None  # that of the latest call, unless timings are off
        self.export: Callable[[Sample], None] | None = None
        # An exporting process keeps its latest here for `status`, and never writes them.
        self.unwritten: deque[Sample] = deque(maxlen=10_000)

    def add(self, measure: Measure, label: str, value: float = 1) -> None:
        sample = Sample(int(time.time()), self.entry_point, measure, label, value)
        self.unwritten.append(sample)
        if self.export:
            self.export(sample)

    def flush(self) -> None:
        if self.export:
            return
        samples = []
        try:
            while True:
                samples.append(self.unwritten.popleft())
        except IndexError:  # a test for emptiness would race with other threads
            if samples and self.home:
                timings.append(self.home, samples)


recorder = Recorder()
# Told of each lane's name and seconds, during a call that is traced.
lane_watcher: ContextVar[Callable[[str, float], None] | None] = ContextVar("lanes", default=None)


def objective(name: Objective, seconds: float, *, degraded: bool) -> None:
    """Record a time against an objective. A degraded answer misses it, however fast it came."""
    recorder.add("degraded_objective" if degraded else "objective", name, seconds)


def upsert(seconds: float) -> None:
    objective("upsert", seconds, degraded=False)
    recorder.flush()  # in a server, the call has long returned


def lane(name: str, seconds: float) -> None:
    recorder.add("lane", name, seconds)
    if watch := lane_watcher.get():
        watch(name, seconds)


def retry() -> None:
    recorder.add("retries", "neo4j")


def failure(error: Exception) -> str:
    """Count an error, and return its kind."""
    kind = next(ERROR_KINDS[c.__name__] for c in type(error).__mro__ if c.__name__ in ERROR_KINDS)
    recorder.add("errors", kind)
    return kind
