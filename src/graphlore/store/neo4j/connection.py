"""The connection to Neo4j: retries, and telling a slow server from a frozen one."""

import re
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from functools import cached_property
from typing import Any, TypeVar

import neo4j
from neo4j.exceptions import DriverError, Neo4jError, ServiceUnavailable, SessionExpired
from tenacity import Retrying, retry_if_exception, stop_after_attempt, wait_random_exponential

from graphlore import metrics
from graphlore.errors import StoreUnavailable
from graphlore.settings import Settings
from graphlore.store.neo4j.bookmarks import Bookmarks
from graphlore.store.neo4j.driver import explain, open_driver
from graphlore.util.threads import in_background

T = TypeVar("T")

_PING_AFTER_SECONDS = 0.4  # after which a call asks whether the server is still there
_BULK_SILENCE_SECONDS = 15  # heavy writes can stall a small server, and nobody waits for an answer
# Wrong passwords lock an account for five seconds, and for everyone who shares it.
_LOGIN_PAUSE_SECONDS = 10
_RECOVERY_SECONDS = 60  # a server that is back has every query to plan and compile anew

_BAD_VALUES = (".TypeError", ".ArgumentError", ".ConstraintValidationFailed")
_BAD_LOGINS = (".Unauthorized", ".AuthenticationRateLimit")


class QueryFailed(StoreUnavailable):
    """The server is there, and refused a query."""

    @property
    def is_about_values(self) -> bool:
        """Whether the data was refused, as opposed to a full disk or a read-only database."""
        code = getattr(self.__cause__, "code", None) or ""
        return code.endswith(_BAD_VALUES) or "too large to index" in str(self)


def _is_transient(error: BaseException) -> bool:
    return isinstance(error, DriverError | Neo4jError) and error.is_retryable()


_retrying = Retrying(
    retry=retry_if_exception(_is_transient),
    stop=stop_after_attempt(4),
    wait=wait_random_exponential(multiplier=0.02, max=0.2),
    before_sleep=lambda _: metrics.retry(),
    reraise=True,
)


class Connection:
    def __init__(self, settings: Settings) -> None:
        self._driver = open_driver(settings)
        self.bookmarks = Bookmarks(self._driver)
        self._database = settings.neo4j_database
        self._silence_seconds = settings.neo4j_timeout
        self._where = f"Neo4j at {settings.neo4j_uri}"
        self._lock = threading.Lock()
        self._ping: Future[Any] | None = None
        self._unanswered: Future[Any] | None = None
        self._refused_login: tuple[float, str] | None = None  # until when it stands, and why
        self._recovered_at = 0.0

    def row(
        self, query: str, *, bulk: bool = False, any_member: bool = False, **values: Any
    ) -> list[Any]:
        """The values of a query's one row. Rows are costly, so queries collect into one."""
        mode = neo4j.READ_ACCESS if any_member else neo4j.WRITE_ACCESS
        return self.call(
            lambda session: _first_row(session.run(query, values)),
            bulk=bulk,
            default_access_mode=mode,
        )

    def transaction(self, work: Callable[[neo4j.Transaction], T], *, bulk: bool) -> T:
        """Run `work` in a transaction. It may be retried, so it must be idempotent."""

        def commit(session: neo4j.Session) -> T:
            with session.begin_transaction() as transaction:
                return work(transaction)

        return self.call(commit, bulk=bulk)

    def call(self, work: Callable[[neo4j.Session], T], *, bulk: bool = False, **session: Any) -> T:
        """Run `work` in a session, and wait for as long as the server answers pings."""
        if self._unanswered and not self._unanswered.done():
            raise StoreUnavailable(f"{self._where} does not answer")
        if self._refused_login and time.monotonic() < self._refused_login[0]:
            raise StoreUnavailable(self._refused_login[1])
        seconds = self._silence_seconds
        if bulk:
            seconds = max(seconds, _BULK_SILENCE_SECONDS)
            if self.is_recovering:  # it is not over while a backlog is being written
                self._note_outage()
        future = in_background(lambda: _retrying(lambda: self._attempt(work, session)))
        self._await(future, seconds)
        try:
            return future.result()
        except (DriverError, Neo4jError, OSError) as error:
            if isinstance(error, Neo4jError) and not _is_transient(error) and not _is_login(error):
                raise QueryFailed(f"{self._where} says: {error.message}") from error
            complaint = f"{self._where} {explain(error)}"
            if isinstance(error, Neo4jError) and (error.code or "").endswith(_BAD_LOGINS):
                self._refused_login = time.monotonic() + _LOGIN_PAUSE_SECONDS, complaint
            raise StoreUnavailable(complaint) from error

    @cached_property
    def version(self) -> tuple[int, ...]:
        (versions,) = self.row(
            "CALL dbms.components() YIELD name, versions "
            "WHERE name = 'Neo4j Kernel' RETURN versions"
        )
        return tuple(int(part) for part in re.findall(r"\d+", versions[0])[:2])

    @property
    def filters_inside_vector_index(self) -> bool:
        return self.version >= (2026, 6)

    @property
    def is_recovering(self) -> bool:
        return time.monotonic() < self._recovered_at

    def close(self) -> None:
        wait([in_background(self._driver.close)], _PING_AFTER_SECONDS)

    def _await(self, work: Future[Any], seconds: float) -> None:
        """Give up once the server has been silent for `seconds`."""
        deadline = time.monotonic() + seconds
        while not wait([work], min(_PING_AFTER_SECONDS, deadline - time.monotonic())).done:
            ping = self._start_ping()
            wait([work, ping], deadline - time.monotonic(), "FIRST_COMPLETED")
            # An error from the server shows that it is alive, unlike a connection that failed.
            if ping.done() and isinstance(ping.exception(), Neo4jError | None):
                deadline = time.monotonic() + seconds
            elif time.monotonic() >= deadline and not work.done():
                self._unanswered = ping
                self._note_outage()
                raise StoreUnavailable(f"{self._where} does not answer")

    def _attempt(self, work: Callable[[neo4j.Session], T], options: dict[str, Any]) -> T:
        try:
            with self.bookmarks.session(database=self._database, **options) as session:
                return work(session)
        except (ServiceUnavailable, SessionExpired):
            self._note_outage()
            raise

    def _note_outage(self) -> None:
        self._recovered_at = time.monotonic() + _RECOVERY_SECONDS

    def _start_ping(self) -> Future[Any]:
        with self._lock:
            if self._ping is None or self._ping.done():
                self._ping = in_background(self._driver.verify_connectivity)
            return self._ping


def _first_row(result: neo4j.Result) -> list[Any]:
    rows = result.values()
    return rows[0] if rows else []


def _is_login(error: Neo4jError) -> bool:
    return ".Security." in (error.code or "")
