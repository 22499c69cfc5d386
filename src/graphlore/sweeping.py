"""Zeroing the unused middle of a SQLite file's pages: python sweeping.py FILE

When SQLite moves rows between pages it leaves copies of them there, which `secure_delete` never
overwrites. The layout is that of https://www.sqlite.org/fileformat.html#b_tree_pages.

This is a process of its own, because on POSIX, closing a file drops every lock that the process has
on it, and SQLite's too.
"""

import mmap
import sqlite3
import struct
import sys
import time
from contextlib import closing
from pathlib import Path
from typing import BinaryIO

# Any other page begins with a page's number, whose first byte is too small to be one of these.
_HEADER_BYTES = {2: 12, 5: 12, 10: 8, 13: 8}  # by the type of a b-tree page
_MOST_PAGES = 2**25
_HEADER = struct.Struct(">BxxHH")  # the type, the number of cells, and where their content begins
_ATTEMPTS = 20
_PATIENCE = 60


def can_sweep(db: sqlite3.Connection) -> bool:
    """Otherwise a page of another sort might pass for a b-tree's."""
    return not _pragma(db, "auto_vacuum") and _pragma(db, "page_count") < _MOST_PAGES


def sweep(path: Path) -> None:
    """Writers wait only for the zeroing, and readers not at all. A crash spoils nothing."""
    uri = f"{path.absolute().as_uri()}?mode=rw"
    with (
        path.open("r+b", buffering=0) as file,
        closing(sqlite3.connect(uri, timeout=_PATIENCE, isolation_level=None, uri=True)) as db,
    ):
        size = _pragma(db, "page_size")
        _checkpoint(db)
        littered = _littered_pages(file, size)
        _lock_with_all_in_the_file(db, path)
        for start in littered:
            file.seek(start)
            if gap := _gap(file.read(size), 0, size):
                file.seek(start + gap.start)
                file.write(bytes(len(gap)))
        # After any commit, others drop the pages that they have cached, and might write back.
        db.execute(f"PRAGMA user_version = {_pragma(db, 'user_version')}")
        db.commit()
        _checkpoint(db)  # which also syncs the file


def _littered_pages(file: BinaryIO, size: int) -> list[int]:
    """Where they start. The first page holds only the schema."""
    with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as pages:
        gaps = ((start, _gap(pages, start, size)) for start in range(size, len(pages), size))
        return [start for start, gap in gaps if pages[gap.start : gap.stop] != bytes(len(gap))]


def _gap(pages: bytes | mmap.mmap, start: int, size: int) -> range:
    """Between a page's pointers to its cells, and the cells."""
    type, cells, content = _HEADER.unpack_from(pages, start)
    if type not in _HEADER_BYTES or (content := content or 65536) > size:
        return range(0)
    return range(start + _HEADER_BYTES[type] + 2 * cells, start + content)


def _lock_with_all_in_the_file(db: sqlite3.Connection, path: Path) -> None:
    for _ in range(_ATTEMPTS):
        _checkpoint(db)
        db.execute("BEGIN IMMEDIATE")
        if not Path(f"{path}-wal").stat().st_size:
            return
        db.rollback()  # a writer got in between
    raise TimeoutError("other processes keep writing to it")


def _checkpoint(db: sqlite3.Connection) -> None:
    """While another connection makes one, SQLite refuses at once, whatever the timeout."""
    deadline = time.monotonic() + _PATIENCE
    while _pragma(db, "wal_checkpoint(TRUNCATE)"):
        if time.monotonic() > deadline:
            raise TimeoutError("another process is still reading it")
        time.sleep(0.01)


def _pragma(db: sqlite3.Connection, name: str) -> int:
    return int(db.execute(f"PRAGMA {name}").fetchone()[0])


if __name__ == "__main__":
    try:
        sweep(Path(sys.argv[1]))
    except (OSError, sqlite3.Error) as error:
        sys.exit(str(error))
