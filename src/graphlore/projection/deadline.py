"""How long a caller waits for the store to catch up."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

# A backlog this small is always waited for: as a rule it is the caller's own last writes.
_SMALL_BACKLOG = 100


class Deadline:
    """A moment `seconds` from now, or never."""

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
        """Take the lock unless time runs out first. Yields whether it was taken."""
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
