"""Writes that wait for the server: one fsynced file each, numbered in order."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import ValidationError

from graphlore.projection.provenance import FORGOTTEN_TEXT
from graphlore.remote.protocol import Message
from graphlore.util.files import make_private_folder, replace_file, sync_folder
from graphlore.util.lock import Lock

# What a forgotten memory still needs, so that the one it replaced stays replaced.
_OUTLIVES_TEXT = ("project", "key", "supersedes", "at", "private")


class SpooledWrite(Message):
    agent: str
    key: str  # the id of the key that it was written with
    refusal: str | None = None

    @property
    def project(self) -> str:
        return str(self.arguments.get("project"))


class Spool:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._editing = Lock(folder / "editing.lock")
        self._delivering = Lock(folder / "delivering.lock")  # a slow server holds up no `add`

    def waiting(self) -> list[Path]:
        return sorted(self.folder.glob("*.json"))

    def refused(self) -> list[Path]:
        return sorted(self.folder.glob("*.refused"))

    def add(self, write: SpooledWrite) -> None:
        make_private_folder(self.folder)
        with self._editing.held():
            if not any(self.folder.glob(f"*-{write.id}.json")):
                last = max((path.name for path in self.folder.glob("[0-9]*-*")), default="0-")
                number = int(last.partition("-")[0]) + 1
                _save(self.folder / f"{number:012d}-{write.id}.json", write)

    def read(self, path: Path) -> SpooledWrite | None:
        """None if the file is damaged, or gone."""
        try:
            return SpooledWrite.model_validate_json(path.read_bytes())
        except (FileNotFoundError, ValidationError):
            return None

    @contextmanager
    def delivering(self, seconds: float) -> Iterator[None]:
        with self._delivering.held(seconds):
            yield

    def remove(self, path: Path) -> None:
        with self._editing.held():
            path.unlink(missing_ok=True)

    def set_aside(self, path: Path, refusal: str) -> None:
        with self._editing.held():
            if write := self.read(path):
                _save(path, write.model_copy(update={"refusal": refusal}))
            if path.exists():
                path.replace(path.with_suffix(".refused"))

    def retry_refused(self) -> None:
        for path in self.refused():
            with self._editing.held():
                path.replace(path.with_suffix(".json"))

    def misaddressed(self, key: str) -> list[Path]:
        """What was written with this key, and waits for a server at another address."""
        others = sorted(p for p in self.folder.parent.glob("*/*.json") if p.parent != self.folder)
        return [path for path in others if (write := self.read(path)) and write.key == key]

    def adopt_misaddressed(self, key: str) -> None:
        for path in self.misaddressed(key):
            other = Spool(path.parent)
            with other._delivering.held(), other._editing.held():
                if write := other.read(path):
                    self.add(write)
                    other.remove(path)

    def erase(self, id: str) -> bool:
        """Remove a memory's text from the spool. Returns whether the server had refused it.

        One that waits may have arrived already, so a blank takes its place and is forgotten there.
        """
        if not self.folder.is_dir():
            return False
        was_refused = False
        with self._editing.held():
            for draft in self.folder.glob(".*"):  # left by a crash
                draft.unlink()
            for path in self.waiting() + self.refused():
                write, is_target = self.read(path), path.stem.partition("-")[2] == id
                if is_target and (write is None or path.suffix == ".refused"):
                    path.unlink()
                    was_refused = write is not None
                elif write and is_target:
                    _save(path, _blank(write))
                elif write and write.verb == "retract" and write.arguments["id"] == id:
                    write.arguments.pop("why", None)  # it may well quote the memory
                    _save(path, write)
            sync_folder(self.folder)
        return was_refused


def _blank(write: SpooledWrite) -> SpooledWrite:
    kept = {name: write.arguments[name] for name in _OUTLIVES_TEXT if name in write.arguments}
    blank = {"verb": "remember", "arguments": kept | {"text": FORGOTTEN_TEXT}, "enclosed": {}}
    return write.model_copy(update=blank)


def _save(path: Path, write: SpooledWrite) -> None:
    replace_file(path, write.model_dump_json(exclude_none=True).encode())
