"""How long a caller will wait for a backlog."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

# This few events are always waited for: as a rule they are the caller's own last writes.
_SMALL_BACKLOG = 100


class Deadline:
    def __init__(self, seconds: float | None = None) -> None:
        self._at = None if seconds is None else time.monotonic() + seconds

    @property
    def is_endless(self) -> bool:
        return self._at is None

    def extend(self, seconds: float) -> None:
        if self._at is not None:
            self._at += seconds

    @contextmanager
    def holding(self, lock: threading.Lock, backlog: int) -> Iterator[bool]:
        """Whether the caller has the lock, and time left to use it."""
        if self._at is None or backlog <= _SMALL_BACKLOG:
            ours = lock.acquire()
        else:
            left = self._at - time.monotonic()
            ours = left > 0 and lock.acquire(timeout=left)
        try:
            yield ours
        finally:
            if ours:
                lock.release()
