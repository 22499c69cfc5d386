"""A server's thread that projects a write straight after its reply, and retries what failed."""

import logging
import threading
import time
from collections.abc import Iterable

from graphlore.errors import GraphloreError
from graphlore.log.segments import Position
from graphlore.projection.receipts import project_receipts
from graphlore.runtime.project import Project

_POLL_SECONDS = 1.0  # between retries, and checks for what other processes have written
_SLICE_SECONDS = 5.0  # between checks of whether the server is closing
_RECEIPTS_SECONDS = 30.0  # between two batches of receipts

logger = logging.getLogger(__name__)


class Follower:
    def __init__(self) -> None:
        self._due = threading.Event()
        self._closed = False
        self._threads: list[threading.Thread] = []
        self._vectors_due = threading.Event()
        self._receipts_due = time.monotonic() + _RECEIPTS_SECONDS
        self._receipts_counted: Position | None = None

    def start(self, project: Project) -> None:
        for due, vectors in ((self._due, False), (self._vectors_due, True)):
            thread = threading.Thread(
                target=self._follow, args=(project, due, vectors), daemon=True
            )
            thread.start()
            self._threads.append(thread)
        self.wake()

    def wake(self) -> None:
        self._due.set()

    def stop(self) -> list[threading.Thread]:
        self._closed = True
        self._due.set()
        self._vectors_due.set()
        return self._threads

    def _follow(self, project: Project, due: threading.Event, vectors: bool) -> None:
        # Two threads, so that a backlog of embedding never holds up the graph.
        last_error = None
        while not self._closed:
            woken = due.wait(_POLL_SECONDS)
            try:
                if vectors and not last_error and time.monotonic() > self._receipts_due:
                    self._count_receipts(project)
                if not (woken or last_error or (not vectors and _is_behind(project))):
                    continue
                due.clear()
                while project.catch_up(_SLICE_SECONDS, vectors=vectors) and not self._closed:
                    pass
                last_error = None
            except Exception as error:  # this thread must outlive any fault
                if str(error) != last_error:
                    unexpected = not isinstance(error, GraphloreError)
                    logger.warning("the store is falling behind: %s", error, exc_info=unexpected)
                last_error = str(error) or "failed"
            if not vectors and project.vectors:
                self._vectors_due.set()

    def _count_receipts(self, project: Project) -> None:
        """A project that nobody reads costs the store no query."""
        self._receipts_due = time.monotonic() + _RECEIPTS_SECONDS
        if not project.store.is_shared:
            return
        end = project.activity.chain.segments.end()
        if end != self._receipts_counted and project_receipts(
            project.activity, project.journal, project.projector
        ):
            self._receipts_counted = end


def close_followers(followers: Iterable[Follower]) -> None:
    """Give the last writes a moment to reach the store. Any later process would finish them."""
    deadline = time.monotonic() + _POLL_SECONDS
    for thread in [thread for follower in followers for thread in follower.stop()]:
        thread.join(max(0, deadline - time.monotonic()))


def _is_behind(project: Project) -> bool:
    changing = project.vectors is not None and project.vectors.is_changing
    return changing or project.journal.refresh().tip.seq > project.projector.seq
