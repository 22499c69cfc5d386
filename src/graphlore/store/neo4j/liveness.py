"""Tells a slow server from a frozen one, and a slow query from one whose connection was dropped.

Each check opens a new connection, since the pooled ones may be the ones that were dropped.
"""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from math import inf
from typing import Generic, TypeVar

from graphlore.settings import Settings
from graphlore.store.neo4j.driver import Address
from graphlore.util.load import ORDINARY_SLOWDOWN, slowdown
from graphlore.util.threads import in_background

T = TypeVar("T")

TAG = "graphlore_call"  # in a transaction's metadata

_PROBE_AFTER_SECONDS = 0.4  # of silence
_FROZEN_SECONDS = 2  # for which calls fail at once, unless the server is heard sooner
_MOST_SECONDS = 30  # of silence, however busy the machine is
_PATIENCE_SECONDS = 3  # after which an unanswered check may itself have been dropped
_RUNNING = f"SHOW TRANSACTIONS YIELD metaData RETURN collect(metaData.{TAG})"


class Liveness:
    def __init__(self, settings: Settings, address: Address) -> None:
        self._address = address
        self._database = settings.neo4j_database
        self._heard_at = self._given_up_at = -inf
        self._probe = _Check(self._greet, seconds=_PROBE_AFTER_SECONDS)
        self._slowdown = _Check(slowdown, seconds=1)
        self._running = _Check(self._list_running, seconds=0.3)

    def heard(self) -> None:
        """Note a reply. Any reply shows that the server is alive, an error too."""
        self._heard_at = time.monotonic()

    @property
    def is_frozen(self) -> bool:
        """Whether a call has just given up on the server, and nothing was heard since."""
        is_recent = time.monotonic() - self._given_up_at < _FROZEN_SECONDS
        return is_recent and self._heard_at < self._given_up_at

    def has_been_silent(self, since: float, seconds: float) -> bool:
        """Whether the server was silent for `seconds`, or for longer on a busy machine."""

        def silence() -> float:
            return time.monotonic() - max(since, self._heard_at)

        if silence() >= _PROBE_AFTER_SECONDS:
            self._probe.start()
        if silence() < seconds:
            return False
        busy = self._slowdown.start().result() / ORDINARY_SLOWDOWN
        if silence() < max(seconds, min(seconds * busy, _MOST_SECONDS)):
            return False
        self._given_up_at = time.monotonic()
        return True

    def running(self, since: float) -> Future[list[str]] | None:
        """Ask for the tags of the server's transactions, if it has been heard since then."""
        return self._running.start() if self._heard_at > since else None

    def _greet(self) -> None:
        self._address.greet(timeout=_MOST_SECONDS)
        self.heard()

    def _list_running(self) -> list[str]:
        with self._address.driver() as driver, driver.session(database=self._database) as session:
            tags: list[str] = session.run(_RUNNING).value()[0]
        return tags


class _Check(Generic[T]):
    """A check that runs in the background at most once in `seconds`, for all who ask."""

    def __init__(self, check: Callable[[], T], seconds: float) -> None:
        self._check, self._seconds = check, seconds
        self._lock = threading.Lock()
        self._latest: Future[T] = Future()
        self._started_at = -inf

    def start(self) -> Future[T]:
        with self._lock:
            pause = self._seconds if self._latest.done() else _PATIENCE_SECONDS
            if time.monotonic() - self._started_at >= pause:
                self._latest, self._started_at = in_background(self._check), time.monotonic()
            return self._latest
