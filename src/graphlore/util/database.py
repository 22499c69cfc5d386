"""A SQLite file that holds nothing irreplaceable: it may be deleted or corrupted at any time."""

import errno
import os
import sqlite3
import threading
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import TypeVar
from weakref import WeakValueDictionary

from graphlore.errors import CannotWrite, IndexDamaged, StoreUnavailable
from graphlore.util import descriptors
from graphlore.util.files import is_unwritable, make_private_folder, open_private
from graphlore.util.lock import Lock
from graphlore.util.threads import at_fork

T = TypeVar("T")

_CORRUPT = {sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB}
_SIGNS_OF_DAMAGE = (  # these have no error code of their own
    *("no such table", "malformed JSON", "unsupported file format", "vtable constructor failed"),
    *("Could not decode to UTF-8", "'utf-8' codec can't decode"),
)
_OUT_OF_REACH = {
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_READONLY,
}
_NO_ROOM = {sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR}  # a quota shows as the second
_DEFINITIONS = """SELECT type, name, tbl_name, sql FROM sqlite_master
    WHERE name NOT GLOB 'sqlite_stat*' ORDER BY name"""
_BUSY_SECONDS = 60
_DESCRIPTOR_SHARE = 0.5  # the rest is left for clients' connections, and for calls under way
_PRAGMAS = "PRAGMA synchronous=NORMAL; PRAGMA secure_delete=ON; PRAGMA temp_store=MEMORY;"


def retry_after_damage(work: Callable[[], T], attempts: int = 4) -> T:
    """Run `work`, and again each time it finds a damaged database, which is then rebuilt."""
    for _ in range(attempts - 1):
        with suppress(IndexDamaged):
            return work()
    return work()


class Database:
    """A pool of connections. A file made with another schema is discarded like a corrupt one.

    Where the file cannot be opened, because its folder is read-only or its disk is full, a copy
    in memory stands in for it from then on.
    """

    def __init__(self, path: Path, schema: str) -> None:
        self.path = path
        self._schema = schema
        self._version = _version_of(schema)
        self.lock = Lock(path.with_suffix(".lock"))
        self._idle: list[tuple[int | None, sqlite3.Connection]] = []
        self._borrowed: list[sqlite3.Connection] = []
        self._copy: _MemoryCopy | None = None
        _databases[id(self)] = self

    def __del__(self) -> None:
        self.close()  # a connection is in a cycle, so it would stay open until the next collection

    @property
    def is_in_memory(self) -> bool:
        return self._copy is not None

    def why_unwritable(self) -> str | None:
        """While it is in memory: why the file still cannot be used."""
        try:
            self._open().close()
        except (OSError, sqlite3.DatabaseError) as error:
            if _is_unwritable(error):
                return f"{self.path.parent} is read-only, or its disk is full: {error}"
        return None

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        inode = self._inode()
        try:
            if self._copy is None and (borrowed := self._borrow(inode)):
                inode, connection = borrowed
                self._borrowed.append(connection)
                try:
                    yield connection
                finally:
                    connection.rollback()
                    self._idle.append((inode, connection))
                    self._borrowed.remove(connection)
            else:
                assert self._copy
                with self._copy.held() as connection:
                    yield connection
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            code = _code(error)
            if _is_damage(error) or self._only_claims_to_be_read_only(error):
                self._discard(inode)
                raise IndexDamaged(f"{self.path} was damaged and is being rebuilt") from error
            if code in _OUT_OF_REACH:
                raise StoreUnavailable(f"cannot use {self.path}: {error}") from error
            raise

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        with self.reading() as connection:
            try:
                connection.execute("BEGIN IMMEDIATE")
                yield connection
                connection.commit()
            except sqlite3.OperationalError as error:
                if _code(error) in _NO_ROOM:
                    raise CannotWrite(f"cannot write to {self.path}: {error}") from error
                raise

    def scrub(self) -> None:
        """Empty the write-ahead log, which still holds the rows that were just deleted."""
        if self._copy:  # then the file holds them all
            with suppress(OSError), self.lock.held():
                self._unlink()
            return
        with self.reading() as connection:
            connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def is_sound(self) -> bool:
        with self.reading() as connection:
            return connection.execute("PRAGMA integrity_check(1)").fetchall() == [("ok",)]

    def delete(self) -> None:
        self._discard(self._inode())

    def replace_with(self, source: sqlite3.Connection) -> None:
        """Become a copy of `source`, which `scratch` made. Nobody sees the file empty meanwhile."""
        if self._copy:
            self._copy.replace_with(source)
            return
        self.close()
        with self.lock.held():
            with suppress(PermissionError):
                self._unlink()
            self._overwrite(source)

    def close(self) -> None:
        with suppress(IndexError):
            while True:
                self._idle.pop()[1].close()

    def _borrow(self, current: int | None) -> tuple[int | None, sqlite3.Connection] | None:
        """A pooled connection with its file's inode. None if the copy in memory is in use."""
        with suppress(IndexError):
            while True:
                inode, connection = self._idle.pop()
                if inode == current:
                    return inode, connection
                connection.close()
        if descriptors.share_in_use() > _DESCRIPTOR_SHARE:
            _close_idle_connections()
        try:
            make_private_folder(self.path.parent)
            with self.lock.held_to_read():
                if self._copy:
                    return None
                connection = self._connect() if self._borrowed else self._open()
                return self._inode(), connection
        except (OSError, sqlite3.OperationalError) as error:
            if _is_unwritable(error) and not self._borrowed:  # threads must all see one state
                self._copy = self._copy or _MemoryCopy(self.path, self._schema)
                return None
            if isinstance(error, OSError):
                raise StoreUnavailable(f"cannot use {self.path}: {error}") from error
            raise

    def _open(self) -> sqlite3.Connection:
        """Open the file for writing. SQLite itself would open a read-only file, and fail later."""
        with self.lock.held():
            if self.path.exists() and not os.access(self.path, os.W_OK):
                raise PermissionError(errno.EACCES, "it is read-only")
            return self._connect()

    def _connect(self) -> sqlite3.Connection:
        if not self.path.exists():
            with suppress(PermissionError):
                self._unlink()  # another process may still hold the old file's journal
            open_private(self.path).close()
        connection = sqlite3.connect(
            self.path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        try:
            connection.executescript(_PRAGMAS)
            (version,) = connection.execute("PRAGMA user_version").fetchone()
            definitions = connection.execute(_DEFINITIONS).fetchall()
            if version == 0 and not definitions:
                connection.executescript(
                    f"PRAGMA journal_mode=WAL; BEGIN; {self._schema};"
                    f"PRAGMA user_version={self._version}; COMMIT;"
                )
            elif (version, definitions) != (self._version, _definitions_of(self._schema)):
                connection.close()
                self._empty()
                return self._connect()
        except (sqlite3.Error, UnicodeDecodeError):
            connection.close()
            raise
        return connection

    def _discard(self, inode: int | None) -> None:
        if self._copy:
            with closing(scratch(self._schema)) as blank:
                self._copy.replace_with(blank)
            return
        self.close()
        with self.lock.held():
            if self._inode() == inode:  # else another process has replaced it already
                self._empty()

    def _empty(self) -> None:
        try:
            self._unlink()
        except PermissionError:  # Windows deletes no file that a process has open
            with closing(scratch(self._schema)) as blank:
                self._overwrite(blank)

    def _overwrite(self, source: sqlite3.Connection) -> None:
        """Copy `source` over the file in one transaction, so other processes may keep it open."""
        try:
            if not self.path.exists():
                open_private(self.path).close()
            try:
                _copy(source, self.path)
            except sqlite3.DatabaseError as error:
                if not (_is_damage(error) or self._only_claims_to_be_read_only(error)):
                    raise
                _write_blank_first_page(self.path)
                _copy(source, self.path)
        except (sqlite3.Error, OSError) as error:
            raise CannotWrite(f"cannot make {self.path} anew: {error}") from error

    def _only_claims_to_be_read_only(self, error: Exception) -> bool:
        """Whether SQLite calls a writable file read-only, as after damage to its header."""
        is_read_only = getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_READONLY
        files = [self.path.parent, *self.path.parent.glob(f"{self.path.name}*")]
        return is_read_only and all(os.access(file, os.W_OK) for file in files)

    def _unlink(self) -> None:
        for suffix in ("", "-wal", "-shm"):
            Path(f"{self.path}{suffix}").unlink(missing_ok=True)

    def _inode(self) -> int | None:
        try:
            return self.path.stat().st_ino
        except FileNotFoundError:
            return None


class _MemoryCopy:
    """One connection, which threads take in turn. It starts from the file without its write-ahead
    log, so it may be behind, as any index may."""

    def __init__(self, path: Path, schema: str) -> None:
        self._turn = threading.RLock()
        self._depth = 0
        self._db = _in_memory()
        with suppress(OSError, sqlite3.DatabaseError, UnicodeDecodeError):
            written = path.stat().st_mtime_ns
            uri = f"{path.absolute().as_uri()}?immutable=1"
            with closing(sqlite3.connect(uri, uri=True)) as file:
                file.backup(self._db)
            fits = self._db.execute(_DEFINITIONS).fetchall() == _definitions_of(schema)
            if fits and path.stat().st_mtime_ns == written:
                return
        with closing(scratch(schema)) as blank:
            self.replace_with(blank)

    @contextmanager
    def held(self) -> Iterator[sqlite3.Connection]:
        with self._turn:
            self._depth += 1
            db = self._db
            try:
                yield db
            finally:
                self._depth -= 1
                if not self._depth:
                    db.rollback()

    def replace_with(self, source: sqlite3.Connection) -> None:
        with self._turn:
            self._db = _in_memory()
            source.backup(self._db)


def _in_memory() -> sqlite3.Connection:
    db = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
    db.executescript(_PRAGMAS)
    return db


def _is_unwritable(error: Exception) -> bool:
    return is_unwritable(error) or _code(error) in _OUT_OF_REACH - {sqlite3.SQLITE_BUSY}


_databases: WeakValueDictionary[int, Database] = WeakValueDictionary()


def _close_idle_connections() -> None:
    """Close every connection of this process that is not in use. Each reopens when it is needed."""
    for reference in _databases.valuerefs():  # a copy, since other threads add to them
        if database := reference():
            database.close()


at_fork(before=_close_idle_connections)  # a child would take its parent's file locks for its own


def scratch(schema: str) -> sqlite3.Connection:
    """An empty database with no name, which is gone once it is closed or its process dies."""
    db = sqlite3.connect("", isolation_level=None, check_same_thread=False)
    db.executescript(
        f"PRAGMA secure_delete=ON; PRAGMA cache_size=-65536; BEGIN; {schema};"
        f"PRAGMA user_version={_version_of(schema)}; COMMIT;"
    )
    return db


def _version_of(schema: str) -> int:
    return zlib.crc32(schema.encode()) >> 1


@cache
def _definitions_of(schema: str) -> list[tuple[str, ...]]:
    with closing(scratch(schema)) as db:
        return db.execute(_DEFINITIONS).fetchall()


def _copy(source: sqlite3.Connection, path: Path) -> None:
    deadline = time.monotonic() + _BUSY_SECONDS

    def give_up_in_time(status: int, _remaining: int, _total: int) -> None:
        if status != sqlite3.SQLITE_DONE and time.monotonic() > deadline:
            raise TimeoutError("another process is writing to it")

    with closing(sqlite3.connect(path, isolation_level=None)) as target:
        source.backup(target, progress=give_up_in_time, sleep=0.01)
        target.executescript("PRAGMA journal_mode=WAL; PRAGMA wal_checkpoint(TRUNCATE);")


def _write_blank_first_page(path: Path) -> None:
    """Make the file a blank database. SQLite does not overwrite one with an unreadable header."""
    with closing(sqlite3.connect(":memory:")) as blank:
        blank.execute("PRAGMA user_version=0")
        page = bytearray(blank.serialize())
    page[18:20] = b"\2\2"  # the file format's mark of a write-ahead log
    with open_private(path) as file:
        file.write(page)
        file.truncate()


def scrub_file(path: Path, *, rewrite: bool = False) -> None:
    """Empty a file's write-ahead log. `rewrite` first vacuums the file, which drops the copies of
    rows that SQLite left behind in moving them between pages: `secure_delete` misses those."""
    if not path.exists():
        return
    try:
        with closing(sqlite3.connect(path, timeout=_BUSY_SECONDS, isolation_level=None)) as db:
            if rewrite:  # through a temporary file, since the store may not fit in memory
                db.executescript("PRAGMA secure_delete=ON; VACUUM;")
            deadline = time.monotonic() + _BUSY_SECONDS
            # While another connection makes a checkpoint, SQLite refuses without waiting.
            while db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                if time.monotonic() > deadline:
                    raise StoreUnavailable(f"cannot scrub {path}: another process is reading it")
                time.sleep(0.01)
    except sqlite3.DatabaseError as error:
        if _is_damage(error):
            Database(path, "").delete()
            return
        kind = CannotWrite if _code(error) in _NO_ROOM else StoreUnavailable
        raise kind(f"cannot scrub {path}: {error}") from error


def is_fault_of_file(error: Exception) -> bool:
    """Whether the error comes from the file or the disk, and not from the values or the SQL."""
    if isinstance(error, sqlite3.IntegrityError | sqlite3.ProgrammingError | sqlite3.DataError):
        return False
    if _code(error) == sqlite3.SQLITE_ERROR:  # a mistake in a statement, as a rule
        return _is_damage(error)
    return isinstance(error, sqlite3.Error | UnicodeDecodeError | OSError | MemoryError)


def _is_damage(error: Exception) -> bool:
    return _code(error) in _CORRUPT or str(error).startswith(_SIGNS_OF_DAMAGE)


def _code(error: Exception) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF
