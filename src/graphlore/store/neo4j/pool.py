"""The driver's connections, which can be replaced all at once, and their bookmarks."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import neo4j
from neo4j.exceptions import Neo4jError, ServiceUnavailable, SessionExpired

from graphlore.store.neo4j.driver import Address
from graphlore.util.threads import in_background


class Pool:
    """All sessions share their bookmarks, so a cluster's follower waits for all that we have seen.

    After any write to the log, a search reads the cursor from the leader, which covers other
    processes' writes.
    """

    def __init__(self, address: Address) -> None:
        self._address = address
        self.driver = address.driver()
        self.bookmarks = neo4j.GraphDatabase.bookmark_manager()
        self._lock = threading.Lock()
        self._sessions: Counter[neo4j.Driver] = Counter()

    @contextmanager
    def session(self, **options: Any) -> Iterator[neo4j.Session]:
        with self._lock:
            driver = self.driver
            self._sessions[driver] += 1
        manager = self.bookmarks if isinstance(driver, neo4j.Neo4jDriver) else None
        try:
            with driver.session(bookmark_manager=manager, **options) as session:
                yield session
        except (ServiceUnavailable, SessionExpired, Neo4jError) as error:
            # It may come back wiped or from an older copy, and would never reach our bookmarks.
            if not isinstance(error, Neo4jError) or "Bookmark" in (error.code or ""):
                self.bookmarks = neo4j.GraphDatabase.bookmark_manager()
            raise
        finally:
            with self._lock:
                self._sessions[driver] -= 1
                self._close_if_unused(driver)

    def replace(self, driver: neo4j.Driver) -> None:
        """Stop using this driver, unless another call has done so. Its open sessions go on."""
        with self._lock:
            if driver is self.driver:
                self.driver = self._address.driver()
                self._close_if_unused(driver)

    def _close_if_unused(self, driver: neo4j.Driver) -> None:
        if driver is not self.driver and not self._sessions[driver]:
            del self._sessions[driver]
            in_background(driver.close)
