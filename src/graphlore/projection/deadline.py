"""How long a caller will wait for a backlog."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

# This few events are always waited for: as a rule they are the caller's own last writes.
_SMALL_BACKLOG = 100


class Patience:
    def __init__(self, seconds: float | None = None) -> None:
        self._deadline = None if seconds is None else time.monotonic() + seconds

    @property
    def is_endless(self) -> bool:
        return self._deadline is None

    def extend(self, seconds: float) -> None:
        if self._deadline is not None:
            self._deadline += seconds

    @contextmanager
    def turn(self, lock: threading.Lock, backlog: int) -> Iterator[bool]:
        """Whether the caller has the lock, and time left to use it."""
        if self._deadline is None or backlog <= _SMALL_BACKLOG:
            ours = lock.acquire()
        else:
            left = self._deadline - time.monotonic()
            ours = left > 0 and lock.acquire(timeout=left)
        try:
            yield ours
        finally:
            if ours:
                lock.release()
