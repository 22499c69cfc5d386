"""How far the store is behind the log. Latency histograms miss a write that never arrives."""

import time
from collections import defaultdict, deque
from collections.abc import Mapping
from typing import NamedTuple

_MAX_SEEN = 10_000


class Position(NamedTuple):
    log: int  # the latest event's seq
    store: int

    @property
    def lag(self) -> int:
        return max(0, self.log - self.store)


class LagClock:
    """Times each wait from the scrape that first saw it, so that no wall clock is needed."""

    def __init__(self) -> None:
        self._seen: defaultdict[str, deque[tuple[int, float]]] = defaultdict(deque)

    def longest_wait(self, projects: Mapping[str, Position]) -> float:
        now = oldest = time.monotonic()
        for name, (log, store) in projects.items():
            waiting = self._seen[name]
            while waiting and not store < waiting[0][0] <= log:
                waiting.popleft()
            if log > (waiting[-1][0] if waiting else store) and len(waiting) < _MAX_SEEN:
                waiting.append((log, now))
            if waiting:
                oldest = min(oldest, waiting[0][1])
        return now - oldest
