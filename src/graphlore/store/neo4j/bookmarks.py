"""Reading one's own writes from any member of a cluster."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import neo4j
from neo4j.exceptions import Neo4jError, ServiceUnavailable, SessionExpired


class Bookmarks:
    """One manager for all sessions, so that a follower waits until it has all we have seen.

    Every search first reads the cursor from the leader, which covers other processes' writes too.
    """

    def __init__(self, driver: neo4j.Driver) -> None:
        self._driver = driver
        self._is_routed = isinstance(driver, neo4j.Neo4jDriver)
        self.manager = neo4j.GraphDatabase.bookmark_manager()

    @contextmanager
    def session(self, **options: Any) -> Iterator[neo4j.Session]:
        manager = self.manager if self._is_routed else None
        try:
            with self._driver.session(bookmark_manager=manager, **options) as session:
                yield session
        except (ServiceUnavailable, SessionExpired, Neo4jError) as error:
            # It may come back wiped or from an older copy, and would never reach our bookmarks.
            if not isinstance(error, Neo4jError) or "Bookmark" in (error.code or ""):
                self.manager = neo4j.GraphDatabase.bookmark_manager()
            raise
