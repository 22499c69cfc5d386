"""Keep the sketch of the commands in the user's cache folder, and redraw it when the code changes.

The cache only saves time. Where it cannot be written, the real commands answer.
"""

import json
import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import click
import platformdirs

import graphlore

Drawings = dict[str, Any]  # by the words that name a command

_PACKAGE = str(Path(graphlore.__file__).parent)


def cached(draw: Callable[[], Drawings]) -> Drawings | None:
    """What `draw` returns for the installed code, or None if there is nowhere to keep it."""
    try:
        file, key = path(), _key()
        with suppress(OSError, ValueError, LookupError, TypeError):  # missing or damaged
            if (saved := json.loads(file.read_bytes()))["key"] == key:
                return dict(saved["drawings"])
        from graphlore.util.files import make_private_folder, replace_file

        make_private_folder(file.parent)
        if not os.access(file.parent, os.W_OK):
            return None
        drawings = draw()
        replace_file(file, json.dumps({"key": key, "drawings": drawings}).encode())
    except (OSError, RuntimeError):  # the latter if the user has no home folder
        return None
    return drawings


def path() -> Path:
    """One file for each installation, so that two of them do not redraw each other's."""
    folder = platformdirs.user_cache_path("graphlore", appauthor=False)
    return folder / f"commands-{zlib.crc32(os.fsencode(_PACKAGE)):08x}.json"


def _key() -> str:
    """It changes when a source file is edited, added or removed, or click is upgraded."""
    files = [*sorted(_sources(_PACKAGE)), Path(click.__file__).stat().st_mtime_ns]
    return f"{graphlore.__version__} {zlib.crc32(ascii(files).encode()):08x}"


def _sources(folder: str) -> Iterator[tuple[str, int, int]]:
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.endswith(".py"):
                stat = entry.stat()
                yield entry.path, stat.st_mtime_ns, stat.st_size
            elif entry.name != "__pycache__" and entry.is_dir():
                yield from _sources(entry.path)
