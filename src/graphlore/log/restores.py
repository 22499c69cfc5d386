"""How a process learns that `restore` has replaced a log that it has open."""

import secrets
from pathlib import Path

from graphlore.util.files import replace_file


class RestoreMark:
    def __init__(self, project_folder: Path) -> None:
        self._path = project_folder / "restored"
        self._seen = self._read()

    def has_changed(self) -> bool:
        return self._read() != self._seen

    def change(self) -> None:
        """The caller holds the locks of the project's chains."""
        replace_file(self._path, secrets.token_hex(8).encode())

    def _read(self) -> bytes | None:
        try:
            return self._path.read_bytes()
        except FileNotFoundError:
            return None
