"""Private, durable files. Hooks import this module, so it uses only the standard library."""

import errno
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

_NEW_FILE = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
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
    """Ignore a read-only folder or a full disk, for work that a read can do without."""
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


@contextmanager
def atomic_write(path: Path, *, durably: bool = True) -> Iterator[BinaryIO]:
    """Write a private file whole or not at all. `durably` waits until it is on the disk.

    A killed process can leave its draft beside `path`, under a name that matches `.*.draft`.
    """
    draft = path.with_name(f".graphlore-{os.urandom(8).hex()}.draft")
    try:
        with os.fdopen(os.open(draft, _NEW_FILE, 0o600), "wb") as file:
            yield file
            if durably:
                file.flush()
                sync(file)
        move(draft, path)
    except BaseException:
        with suppress(OSError):
            draft.unlink()  # it may hold what `forget` would never find
        raise
    if durably:
        sync_folder(path.parent)


def replace_file(path: Path, data: bytes, *, durably: bool = True, parents: bool = False) -> None:
    """`atomic_write` for bytes at hand. `parents` first creates the missing folders."""
    if parents:
        make_private_folder(path.parent)
    with atomic_write(path, durably=durably) as file:
        file.write(data)
