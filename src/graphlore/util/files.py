"""Private, durable files, and the lock that processes share."""

import errno
import os
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import filelock

_RENAME_SECONDS = 5.0
_UNSUPPORTED = {errno.EINVAL, errno.ENOTSUP, errno.EOPNOTSUPP, errno.ENOTTY, errno.ENOSYS}

_UNWRITABLE = {errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOSPC, errno.EDQUOT, errno.EFBIG}


def is_unwritable(error: BaseException | None) -> bool:
    """Whether the error, or its cause, says that a folder is read-only or its disk is full."""
    if isinstance(error, OSError):
        return error.errno in _UNWRITABLE
    return error is not None and is_unwritable(error.__cause__)


@contextmanager
def unless_unwritable() -> Iterator[None]:
    """For upkeep that a read can do without."""
    try:
        yield
    except Exception as error:
        if not is_unwritable(error):
            raise


def make_private_folder(folder: Path) -> None:
    if not folder.is_dir():
        make_private_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
        sync_folder(folder.parent)


def open_private(path: Path) -> BinaryIO:
    """Open for reading and writing anywhere, creating the file for its owner alone."""
    flags = os.O_RDWR | os.O_CREAT | getattr(os, "O_BINARY", 0)
    return os.fdopen(os.open(path, flags, 0o600), "r+b", buffering=0)


def write_at(file: BinaryIO, offset: int, data: bytes) -> None:
    file.seek(offset)
    rest = memoryview(data)
    while rest:  # an unbuffered write may be partial
        rest = rest[file.write(rest) :]


def sync(file: BinaryIO) -> None:
    if sys.platform == "darwin":  # there, fsync stops at the drive's cache
        import fcntl

        with _unless_unsupported():  # as on a network drive
            fcntl.fcntl(file, fcntl.F_FULLFSYNC)
            return
    os.fsync(file)


@contextmanager
def _unless_unsupported() -> Iterator[None]:
    """Pass over a call that the file system lacks. A call that failed still raises."""
    try:
        yield
    except OSError as error:
        if error.errno not in _UNSUPPORTED:
            raise


def sync_folder(folder: Path) -> None:
    """Make a new file's name durable. Windows has no such call, and needs none."""
    if sys.platform != "win32":
        with suppress(PermissionError), _unless_unsupported():
            descriptor = os.open(folder, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)


def move(source: Path, target: Path) -> None:
    """Rename over `target`. Windows refuses while another process reads either, so wait for it."""
    deadline = time.monotonic() + _RENAME_SECONDS
    while True:
        try:
            source.replace(target)
            return
        except PermissionError:
            if time.monotonic() > deadline or not os.access(target.parent, os.W_OK):
                raise
            time.sleep(0.01)


def replace_file(path: Path, data: bytes) -> None:
    """Write a private file whole or not at all."""
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with os.fdopen(descriptor, "wb", buffering=0) as file:
            write_at(file, 0, data)
            sync(file)
        move(Path(draft), path)
    except BaseException:
        Path(draft).unlink(missing_ok=True)  # it may hold what `forget` would never find
        raise
    sync_folder(path.parent)


class Lock:
    """Re-entrant, and exclusive among threads and processes. It dies with its holder."""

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
