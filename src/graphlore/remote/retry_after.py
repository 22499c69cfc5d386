"""Until when a busy server asked to be left alone. It is a file, as each command is a process."""

import os
import time
from contextlib import suppress
from pathlib import Path

from graphlore.util.files import make_private_folder

_USUAL_SECONDS = 1
_MOST_SECONDS = 60


def seconds_in(header: str | None) -> float:
    """The wait that a `Retry-After` header asks for, within reason. A date counts as a second."""
    digits = (header or "").strip()[:9]
    return min(max(int(digits), 1), _MOST_SECONDS) if digits.isdecimal() else _USUAL_SECONDS


class RetryAfter:
    """The moment is kept as the time of an empty file."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def seconds_left(self) -> float:
        try:
            left = self._path.stat().st_mtime - time.time()
        except OSError:
            return 0
        return left if 0 < left <= _MOST_SECONDS else 0  # more means that the clock was set back

    def note(self, seconds: float) -> None:
        with suppress(OSError):  # then other processes are told by the server
            make_private_folder(self._path.parent)
            self._path.touch(0o600)
            os.utime(self._path, (time.time() + seconds,) * 2)
