"""A server's work in the background: it projects a write straight after its reply, and retries
what failed. It has threads only while there is work, so an idle project costs none."""

import logging
import threading
import time
from collections.abc import Callable, Iterable
from contextvars import Context
from functools import partial
from weakref import ref

from graphlore.errors import GraphloreError
from graphlore.log.segments import Position
from graphlore.projection.receipts import project_receipts
from graphlore.runtime.project import Project
from graphlore.util.threads import in_background

_SLICE_SECONDS = 5.0  # between checks of whether the server is closing
_CLOSING_SECONDS = 1.0
_RECEIPTS_SECONDS = 30.0  # between two batches of receipts

logger = logging.getLogger(__name__)


class _Job:
    """Runs once after each request, but never twice at once."""

    def __init__(self) -> None:
        self.error: str | None = None  # of the latest run
        self.idle = threading.Event()
        self.idle.set()
        self._lock = threading.Lock()
        self._next: Callable[[], None] | None = None

    def request(self, work: Callable[[], None]) -> None:
        with self._lock:
            self._next = work
            if self.idle.is_set():
                Context().run(in_background, self._run)  # it is no part of the call that asked
                self.idle.clear()

    def _run(self) -> None:
        while work := self._take():
            try:
                work()
                self.error = None
            except Exception as error:  # it is tried again, whatever the fault
                if str(error) != self.error:
                    unexpected = not isinstance(error, GraphloreError)
                    logger.warning("the store is falling behind: %s", error, exc_info=unexpected)
                self.error = str(error) or "failed"

    def _take(self) -> Callable[[], None] | None:
        with self._lock:
            work, self._next = self._next, None
            if work is None:
                self.idle.set()
            return work


class Follower:
    def __init__(self) -> None:
        # Apart, so that a backlog of embedding never holds up the graph.
        self._graph, self._vectors, self._receipts = _Job(), _Job(), _Job()
        self._project: Callable[[], Project | None] = lambda: None
        self._closed = False
        self._receipts_due = time.monotonic() + _RECEIPTS_SECONDS
        self._receipts_counted: Position | None = None

    @property
    def is_busy(self) -> bool:
        return not (self._graph.idle.is_set() and self._vectors.idle.is_set())

    @property
    def is_failing(self) -> bool:
        return self._graph.error is not None

    def start(self, project: Project) -> None:
        self._project = ref(project)  # weakly, so that a closed project is freed
        self.wake()

    def wake(self) -> None:
        if (project := self._project()) and not self._closed:
            self._graph.request(partial(self._follow_graph, project))

    def poll(self, project: Project) -> None:
        """Retry what failed, and take up what other processes wrote. It waits for nothing."""
        if self._graph.idle.is_set() and (self._graph.error or _is_behind(project)):
            self.wake()
        elif self._vectors.error:
            self._vectors.request(partial(self._catch_up, project, vectors=True))
        if time.monotonic() > self._receipts_due and not self.is_failing:
            self._receipts_due = time.monotonic() + _RECEIPTS_SECONDS
            self._receipts.request(partial(self._count_receipts, project))

    def stop(self) -> list[threading.Event]:
        """Returns what is set once the work under way has ended."""
        self._closed = True
        return [self._graph.idle, self._vectors.idle, self._receipts.idle]

    def _follow_graph(self, project: Project) -> None:
        try:
            self._catch_up(project, vectors=False)
        finally:
            if project.vectors:
                self._vectors.request(partial(self._catch_up, project, vectors=True))

    def _catch_up(self, project: Project, *, vectors: bool) -> None:
        while project.catch_up(_SLICE_SECONDS, vectors=vectors) and not self._closed:
            pass

    def _count_receipts(self, project: Project) -> None:
        """A project that nobody reads costs the store no query."""
        if project.store.readers is None:
            return
        end = project.activity.chain.segments.end()
        if end != self._receipts_counted and project_receipts(
            project.activity, project.journal, project.projector
        ):
            self._receipts_counted = end


def close_followers(followers: Iterable[Follower]) -> None:
    """Give the last writes a moment to reach the store. Any later process would finish them."""
    deadline = time.monotonic() + _CLOSING_SECONDS
    for idle in [idle for follower in followers for idle in follower.stop()]:
        idle.wait(max(0, deadline - time.monotonic()))


def _is_behind(project: Project) -> bool:
    if project.vectors and project.vectors.is_changing:
        return True
    tip = project.journal.chain.recorded_tip()  # a refresh could wait for another process
    return tip is not None and tip.seq > project.projector.seq
