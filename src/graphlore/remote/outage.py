"""Remember that a call to the server timed out. It is a file, since each command is a process."""

import time
from contextlib import suppress
from pathlib import Path

from graphlore.util.files import make_private_folder

_REMEMBERED_SECONDS = 60  # after which a server that is merely slow is given its full time again


class RecentTimeout:
    def __init__(self, path: Path) -> None:
        self._path = path

    def is_recent(self) -> bool:
        try:
            return abs(time.time() - self._path.stat().st_mtime) < _REMEMBERED_SECONDS
        except OSError:
            return False

    def note(self) -> None:
        with suppress(OSError):  # then the next call waits as long as this one did
            make_private_folder(self._path.parent)
            self._path.touch()

    def clear(self) -> None:
        with suppress(OSError):
            self._path.unlink()
