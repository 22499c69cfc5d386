"""A pool of daemon threads, for calls that a frozen peer can hang for ever."""

import os
import queue
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextvars import copy_context
from functools import partial
from typing import Any, Generic, TypeVar

T = TypeVar("T")

_IDLE_SECONDS = 60

_jobs: queue.SimpleQueue[tuple[Future[Any], Callable[[], Any]]] = queue.SimpleQueue()
_idle = threading.Semaphore(0)


def at_fork(**handlers: Callable[[], None]) -> None:
    """`os.register_at_fork`, on the systems that can fork."""
    if sys.platform != "win32":
        os.register_at_fork(**handlers)


def _empty_pool() -> None:
    """A forked child has none of its parent's threads, so no job may wait for one."""
    global _jobs, _idle
    _jobs, _idle = queue.SimpleQueue(), threading.Semaphore(0)


at_fork(after_in_child=_empty_pool)


def in_background(work: Callable[[], T]) -> Future[T]:
    """Start `work` at once: it never waits in a queue behind other work."""
    future: Future[T] = Future()
    _jobs.put((future, partial(copy_context().run, work)))
    if not _idle.acquire(blocking=False):
        threading.Thread(target=_serve, name="graphlore", daemon=True).start()
    return future


class ReadAhead(Generic[T]):
    """Prepares the next batch while the caller waits for a server to take this one."""

    def __init__(self, make: Callable[[int], T]) -> None:
        self._make = make
        self._next: dict[int, Future[T]] = {}

    def prepare(self, position: int) -> None:
        self._next = {position: in_background(lambda: self._make(position))}

    def take(self, position: int) -> T:
        prepared = self._next.pop(position, None)
        return prepared.result() if prepared else self._make(position)


def _serve() -> None:
    while True:
        try:
            _run(*_jobs.get(timeout=_IDLE_SECONDS))
        except queue.Empty:
            if _idle.acquire(blocking=False):  # else a job is on its way to this thread
                return


def _run(future: Future[T], work: Callable[[], T]) -> None:
    try:
        result = work()
    except BaseException as error:  # noqa: BLE001 - the future carries it to the caller
        _idle.release()
        future.set_exception(error)
    else:
        _idle.release()
        future.set_result(result)
