"""Read a skill's folder once, so that the bytes scanned are the bytes recorded."""

import os
import stat
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from typing import Literal, NamedTuple

from graphlore.errors import InvalidInput

MAX_FILES = 5000
MAX_BYTES = 100 * 1024 * 1024


class File(NamedTuple):
    name: str  # within the folder, with forward slashes
    sort: Literal["file", "link", "link out", "special"]
    content: bytes  # a link's is where it points

    @property
    def digest(self) -> str:
        return sha256(f"{self.sort}\0".encode() + self.content).hexdigest()


def skill_folder(path: Path) -> Path:
    """A skill is known by its real path. Its SKILL.md may stand for it."""
    folder = Path(os.path.realpath(path.parent if path.name.lower() == "skill.md" else path))
    if not folder.is_dir():
        raise InvalidInput(f"folder: there is no folder {printable(path.as_posix())}")
    return folder


def read_folder(folder: Path) -> list[File]:
    """No link is followed, and no pipe or device is opened."""
    files: list[File] = []
    room = MAX_BYTES
    try:
        for path in _walk(folder):
            files.append(file := _read(folder, path, room))
            room -= len(file.content)
            if len(files) > MAX_FILES or room < 0:
                raise InvalidInput(
                    f"{folder} is over the limit of {MAX_FILES:,} files or 100 MiB for a skill"
                )
    except OSError as error:
        raise InvalidInput(f"cannot read {error.filename}: {error.strerror}") from None
    return sorted(files)


def printable(name: str) -> str:
    """Distinct names stay distinct, and none can break a line or drive a terminal."""
    is_plain = name.isprintable() and "\\" not in name
    return name if is_plain else name.encode("unicode_escape").decode()


def _walk(folder: Path) -> Iterator[Path]:
    pending = [folder]
    while pending:
        for path in pending.pop().iterdir():
            if not _is_link(path) and path.is_dir():
                pending.append(path)
            else:
                yield path


def _is_link(path: Path) -> bool:
    """A junction on Windows is one too."""
    return path.is_symlink() or (path.is_dir() and Path(os.path.realpath(path)) != path)


def _name(folder: Path, path: Path) -> str:
    return printable(path.relative_to(folder).as_posix())


def _read(folder: Path, path: Path, room: int) -> File:
    name = _name(folder, path)
    if _is_link(path):
        target = Path(os.path.realpath(path))
        if target.is_relative_to(folder):
            return File(name, "link", _name(folder, target).encode())
        return File(name, "link out", os.fsencode(target))
    if not stat.S_ISREG(path.lstat().st_mode):
        return File(name, "special", b"")
    with path.open("rb") as file:
        return File(name, "file", file.read(min(room, path.stat().st_size) + 1))
