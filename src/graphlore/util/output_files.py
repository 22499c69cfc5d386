"""Writing a file that the user named: private, whole or not at all, and never over another."""

import os
from collections.abc import Iterable
from pathlib import Path

from graphlore.errors import InvalidInput
from graphlore.util.files import atomic_write


def require_new(path: Path) -> None:
    """Refuse a path that is taken or has no folder. Call it before the work begins."""
    if os.path.lexists(path):
        raise InvalidInput(f"{path} exists; name a new file")
    if not path.parent.is_dir():
        raise InvalidInput(f"there is no folder {path.parent}; make it, or choose another")


def write_lines(path: Path, lines: Iterable[bytes]) -> None:
    with atomic_write(path.resolve()) as file:  # replacing a link would leave the old content
        file.writelines(line + b"\n" for line in lines)
