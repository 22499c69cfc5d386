"""Writing a file that the user named: private, whole or not at all, and never over another."""

import os
import tempfile
from collections.abc import Iterable
from pathlib import Path

from graphlore.errors import InvalidInput
from graphlore.util.files import sync, sync_folder


def require_new(path: Path) -> None:
    """To be asked before the work, and not after it."""
    if os.path.lexists(path):
        raise InvalidInput(f"{path} exists; name a new file")
    if not path.parent.is_dir():
        raise InvalidInput(f"there is no folder {path.parent}; make it, or choose another")


def write_lines(path: Path, lines: Iterable[bytes]) -> None:
    path = path.resolve()  # replacing a link would leave the old content behind it
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".graphlore-") as scratch:
        draft = Path(scratch, "draft")
        draft.touch(0o600)
        with draft.open("wb") as file:
            file.writelines(line + b"\n" for line in lines)
            file.flush()
            sync(file)
        draft.replace(path)
    sync_folder(path.parent)
