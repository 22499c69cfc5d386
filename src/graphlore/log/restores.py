"""How a process learns that a log that it has open was restored, moved or deleted."""

import secrets
from pathlib import Path

from graphlore.util.files import replace_file

_CLOSED = b"closed"


class RestoreMark:
    def __init__(self, project_folder: Path) -> None:
        self._path = project_folder / "restored"
        self._seen = self._read()

    def has_changed(self) -> bool:
        return self._seen == _CLOSED or self._read() != self._seen

    def is_closed(self) -> bool:
        return self._read() == _CLOSED

    def close(self) -> None:
        """Refuse every write, even from a process that starts later, until the next `change`."""
        replace_file(self._path, _CLOSED)

    def change(self) -> None:
        """The caller holds the locks of the project's chains."""
        replace_file(self._path, secrets.token_hex(8).encode())

    def _read(self) -> bytes | None:
        try:
            return self._path.read_bytes()
        except FileNotFoundError:
            return None
