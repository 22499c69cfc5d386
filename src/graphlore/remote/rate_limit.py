"""Limit how often each key may call."""

import threading
import time

_BURST_SECONDS = 2


class RateLimiter:
    """A token bucket for each key."""

    def __init__(self, calls_per_second: float) -> None:
        self.rate = calls_per_second
        self._burst = max(1, _BURST_SECONDS * calls_per_second)
        self._left: dict[str, tuple[float, float]] = {}  # calls, and as of when
        self._lock = threading.Lock()

    def spend(self, key: str) -> float:
        """0 if the call may go ahead, else the seconds until one may."""
        if not self.rate:
            return 0
        with self._lock:
            now = time.monotonic()
            calls, then = self._left.get(key, (self._burst, now))
            calls = min(self._burst, calls + (now - then) * self.rate)
            if calls < 1:
                return (1 - calls) / self.rate
            self._left[key] = calls - 1, now
            return 0
