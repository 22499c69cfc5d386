"""What a process measures. Labels come from fixed sets, never from input.

An HTTP server counts its samples for Prometheus (`exposition`); any other process leaves them in
the home (`timings`). Hooks import this package, so it needs only the standard library.
"""

import time
from collections import deque
from collections.abc import Callable
from contextvars import ContextVar
from pathlib import Path
from typing import Literal, Protocol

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
    "ServerBusy": "busy",
    "LogError": "log",
    "IndexDamaged": "store",
    "StoreUnavailable": "store",
    "ModelUnavailable": "model",
    "GraphloreError": "other",
    "Exception": "bug",
}


class Exporter(Protocol):
    def count(self, samples: list[Sample]) -> None: ...
    def latest(self) -> list[Sample]: ...


class Recorder:
    """Collects the process's samples. There is one, since a lane does not know its caller."""

    def __init__(self) -> None:
        self.entry_point: EntryPoint = "python"  # the label `door`
        self.home: Path | None = None  # that of the latest call, unless timings are off
        self.export: Exporter | None = None  # in an HTTP server, it gets them instead of the home
        self.unwritten: deque[Sample] = deque(maxlen=10_000)

    def add(self, measure: Measure, label: str, value: float = 1) -> None:
        self.unwritten.append(Sample(int(time.time()), self.entry_point, measure, label, value))

    def flush(self) -> None:
        samples = []
        try:
            while True:
                samples.append(self.unwritten.popleft())
        except IndexError:  # a test for emptiness would race with other threads
            if samples and self.export:
                self.export.count(samples)
            elif samples and self.home:
                timings.append(self.home, samples)

    def exported(self) -> list[Sample]:
        """An HTTP server's own latest samples, which are not in the home."""
        return self.export.latest() if self.export else []


class Arrival:
    """When an HTTP request came in. What it waited for since then counts as its time."""

    def __init__(self) -> None:
        self.at = time.monotonic()
        self._claimed: set[str] = set()

    def claim(self, timer: str) -> bool:
        """True once for each timer, since a call's later steps waited for nothing."""
        is_first = timer not in self._claimed
        self._claimed.add(timer)
        return is_first


recorder = Recorder()
arrival: ContextVar[Arrival | None] = ContextVar("arrival", default=None)
# Told of each lane's name and seconds, during a call that is traced.
lane_watcher: ContextVar[Callable[[str, float], None] | None] = ContextVar("lanes", default=None)


def start_of(timer: str, started: float) -> float:
    """When to time something from: the request's arrival if there is one, or else `started`."""
    request = arrival.get()
    return request.at if request and request.claim(timer) else started


def objective(name: Objective, seconds: float, *, degraded: bool) -> None:
    """Record a time against an objective. A degraded answer misses it, however fast it came."""
    now = time.monotonic()
    seconds = now - start_of(name, now - seconds)
    recorder.add("degraded_objective" if degraded else "objective", name, seconds)


def upsert(seconds: float) -> None:
    recorder.add("objective", "upsert", seconds)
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
