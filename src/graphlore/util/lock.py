"""A lock that threads and processes share through a file."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import filelock

from graphlore.util.files import unless_unwritable


class Lock:
    """Re-entrant, and exclusive among threads and processes. It is freed if its holder dies."""

    def __init__(self, path: Path) -> None:
        self._threads = threading.RLock()  # so that only processes poll
        self._processes = filelock.FileLock(path, mode=0o600, thread_local=False)

    @contextmanager
    def held(self, seconds: float = 60) -> Iterator[None]:
        """Raises TimeoutError when another holder keeps it for longer than `seconds`."""
        if not self._threads.acquire(timeout=seconds):
            raise filelock.Timeout(self._processes.lock_file)
        try:
            with self._processes.acquire(timeout=seconds, poll_interval=0.002):
                yield
        finally:
            self._threads.release()

    @contextmanager
    def held_to_read(self, seconds: float = 60) -> Iterator[None]:
        """As `held`, but where the lock's file cannot be written, only threads are kept out."""
        if not self._threads.acquire(timeout=seconds):
            raise filelock.Timeout(self._processes.lock_file)
        with ExitStack() as stack:
            stack.callback(self._threads.release)
            with unless_unwritable():
                stack.enter_context(self.held(seconds))
            yield
