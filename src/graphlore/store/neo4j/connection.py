"""The connection to Neo4j: runs queries, repeats them after a fault, and names what failed."""

import os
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
from graphlore.store.neo4j.driver import Address, explain
from graphlore.store.neo4j.liveness import TAG, Liveness
from graphlore.store.neo4j.pool import Pool
from graphlore.util.threads import in_background

T = TypeVar("T")
Metadata = dict[str, Any]
Work = Callable[[neo4j.Session, Metadata], T]  # it gives the metadata to its transactions

_TICK_SECONDS = 0.05
_FIRST_CHECK_SECONDS = 0.7  # after which a call asks whether the server is running it
_REPLY_SECONDS = 0.2  # for the reply to a query that had just ended
_MOST_RUNS = 3  # a cluster's member lists only its own queries, so one may seem lost every time
_CLOSE_SECONDS = 0.4
_BULK_SILENCE_SECONDS = 15  # heavy writes can stall a small server, and nobody waits for an answer
# Wrong passwords lock an account for five seconds, and for everyone who shares it.
_LOGIN_PAUSE_SECONDS = 10
_RECOVERY_SECONDS = 60  # a server that is back has every query to plan and compile anew

_BAD_VALUES = (".TypeError", ".ArgumentError", ".ConstraintValidationFailed")
_NOT_UNDERSTOOD = (".SyntaxError", ".ArgumentError", ".SemanticError")
_SEARCH_PROBE = "CYPHER 25 EXPLAIN CREATE VECTOR INDEX probe FOR (n:Probe) ON n.a WITH [n.b]"
_BAD_LOGINS = (".Unauthorized", ".AuthenticationRateLimit")


class QueryFailed(StoreUnavailable):
    """The server is there, and refused a query."""

    @property
    def code(self) -> str:
        return getattr(self.__cause__, "code", None) or ""

    @property
    def is_about_values(self) -> bool:
        """Whether the data was refused, as opposed to a full disk or a read-only database."""
        return self.code.endswith(_BAD_VALUES) or "too large to index" in str(self)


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
        address = Address(settings)
        self.pool = Pool(address)
        self._liveness = Liveness(settings, address)
        self._database = settings.neo4j_database
        self._silence_seconds = settings.neo4j_timeout
        self._where = f"Neo4j at {settings.neo4j_uri}"
        self._refused_login: tuple[float, str] | None = None  # until when it stands, and why
        self._recovered_at = 0.0

    def row(
        self, query: str, *, bulk: bool = False, any_member: bool = False, **values: Any
    ) -> list[Any]:
        """The values of a query's one row. Rows are costly, so queries collect into one."""
        mode = neo4j.READ_ACCESS if any_member else neo4j.WRITE_ACCESS
        return self._call(
            lambda session, tag: _first_row(session.run(neo4j.Query(query, tag), values)),
            bulk=bulk,
            default_access_mode=mode,
        )

    def transaction(
        self,
        work: Callable[[neo4j.Transaction], T],
        *,
        bulk: bool = False,
        timeout: float | None = None,
        **session: Any,
    ) -> T:
        """Run `work` in a transaction. It may be repeated, so it must be idempotent."""

        def commit(session: neo4j.Session, tag: Metadata) -> T:
            with session.begin_transaction(tag, timeout) as transaction:
                return work(transaction)

        return self._call(commit, bulk=bulk, **session)

    @cached_property
    def filters_inside_vector_index(self) -> bool:
        """Whether the server has SEARCH. Its version does not say: Aura calls itself 5.27."""
        try:
            self.row(_SEARCH_PROBE)
        except QueryFailed as error:
            if not error.code.endswith(_NOT_UNDERSTOOD):
                raise
            return False
        return True

    @property
    def is_recovering(self) -> bool:
        return time.monotonic() < self._recovered_at

    def close(self) -> None:
        wait([in_background(self.pool.driver.close)], _CLOSE_SECONDS)

    def _call(self, work: Work[T], *, bulk: bool = False, **session: Any) -> T:
        """Run `work` in a session, and wait for as long as the server shows that it is alive."""
        if self._liveness.is_frozen:
            raise StoreUnavailable(f"{self._where} does not answer")
        if self._refused_login and time.monotonic() < self._refused_login[0]:
            raise StoreUnavailable(self._refused_login[1])
        seconds = self._silence_seconds
        if bulk:
            seconds = max(seconds, _BULK_SILENCE_SECONDS)
            if self.is_recovering:  # it is not over while a backlog is being written
                self._note_outage()
        tag, ended = os.urandom(8).hex(), threading.Event()

        def attempt() -> T:
            # A run that was left behind may fail minutes later. By then a rebuild may have put
            # the cursor back where that run expects it, so it must not try again.
            if ended.is_set():
                raise StoreUnavailable("the call has ended")
            return self._attempt(work, {TAG: tag}, session)

        try:
            return self._await(lambda: _retrying(attempt), tag, seconds)
        except (DriverError, Neo4jError, OSError) as error:
            if isinstance(error, Neo4jError) and not _is_transient(error) and not _is_login(error):
                raise QueryFailed(f"{self._where} says: {error.message}") from error
            complaint = f"{self._where} {explain(error)}"
            if isinstance(error, ServiceUnavailable | SessionExpired):
                self._note_outage()
            if isinstance(error, Neo4jError) and (error.code or "").endswith(_BAD_LOGINS):
                self._refused_login = time.monotonic() + _LOGIN_PAUSE_SECONDS, complaint
            raise StoreUnavailable(complaint) from error
        finally:
            ended.set()

    def _await(self, run: Callable[[], T], tag: str, seconds: float) -> T:
        """Wait for `run`, and repeat it on new connections if the server has not received it."""
        started, driver = time.monotonic(), self.pool.driver
        runs = [in_background(run)]
        running: Future[list[str]] | None = None
        check_after = _FIRST_CHECK_SECONDS
        while not (done := wait(runs, _TICK_SECONDS, "FIRST_COMPLETED").done):
            if self._liveness.has_been_silent(started, seconds):
                self._note_outage()
                raise StoreUnavailable(f"{self._where} does not answer")
            if running and running.done():
                is_lost = not running.exception() and tag not in running.result()
                running = None
                if is_lost and not wait(runs, _REPLY_SECONDS, "FIRST_COMPLETED").done:
                    metrics.retry()
                    self.pool.replace(driver)
                    driver = self.pool.driver
                    runs.append(in_background(run))
            elif len(runs) < _MOST_RUNS and (waited := time.monotonic() - started) > check_after:
                running = self._liveness.running(since=started)
                check_after = 2 * waited if running else check_after
        return done.pop().result()

    def _attempt(self, work: Work[T], tag: Metadata, options: dict[str, Any]) -> T:
        try:
            with self.pool.session(database=self._database, **options) as session:
                result = work(session, tag)
        except Neo4jError:
            self._liveness.heard()
            raise
        self._liveness.heard()
        return result

    def _note_outage(self) -> None:
        self._recovered_at = time.monotonic() + _RECOVERY_SECONDS


def _first_row(result: neo4j.Result) -> list[Any]:
    rows = result.values()
    return rows[0] if rows else []


def _is_login(error: Neo4jError) -> bool:
    return ".Security." in (error.code or "")
