"""Long tool output, kept for a while on this machine under the hash of its redacted text."""

import hashlib
import json
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from graphlore.errors import GraphloreError, NotFound
from graphlore.log.project_folders import project_folder
from graphlore.runtime.call import Call
from graphlore.settings import Settings
from graphlore.util.files import replace_file

_ID = re.compile(r"out-[0-9a-f]{16}")
_SOURCE_CHARS = 200


class Blob(NamedTuple):
    id: str
    at: float  # when it was last produced
    size: int
    source: str  # the command or the tool
    sessions: list[str]


class Blobs:
    def __init__(self, settings: Settings, project: str) -> None:
        self.folder = settings.home / "blobs" / project_folder(settings.home, project).name
        self._settings = settings

    def put(self, text: str, session: str, source: str) -> str | None:
        """Store redacted text and return its id, or None if the settings leave no room for it."""
        data = text.encode()
        if not self._settings.blob_days or len(data) > _room(self._settings):
            return None
        id = _id_of(data)
        sessions = list(dict.fromkeys([*self._described(id).get("sessions", ()), session]))
        described = {"source": source[:_SOURCE_CHARS], "sessions": sessions}
        replace_file(self.folder / f"{id}.txt", data, parents=True)
        replace_file(
            self.folder / f"{id}.json", json.dumps(described).encode(), durably=False, parents=True
        )
        prune(self._settings)
        return id

    def text(self, id: str) -> str:
        with suppress(FileNotFoundError):
            data = (self.folder / f"{id}.txt").read_bytes() if _ID.fullmatch(id) else b""
            if _id_of(data) == id:
                return data.decode()
            if data:
                raise NotFound(
                    f"id: the output {id} has been altered on disk, so it is not served; "
                    "run its command again"
                )
        raise NotFound(
            f"id: no output {id!r} is kept on this machine; it is kept for "
            f"{self._settings.blob_days:g} days, and `output` alone lists what there is"
        )

    def erase(self, id: str) -> None:
        for suffix in ("json", "txt"):
            (self.folder / f"{id}.{suffix}").unlink(missing_ok=True)

    def latest(self) -> Iterator[Blob]:
        for path, at, size in _newest_first(self.folder, "*.txt"):
            described = self._described(path.stem)
            source, sessions = str(described.get("source", "")), described.get("sessions", [])
            yield Blob(path.stem, at, size, source, sessions)

    def _described(self, id: str) -> dict[str, list[str]]:
        with suppress(FileNotFoundError, ValueError, TypeError):
            return dict(json.loads((self.folder / f"{id}.json").read_bytes()))
        return {}


def texts(call: Call) -> Iterator[tuple[str, dict[str, str]]]:
    """Each blob's id and fields, for `doctor`'s search for unmasked secrets."""
    blobs = Blobs(call.workspace.settings, call.project_name or call.workspace.default_project)
    for blob in blobs.latest():
        with suppress(GraphloreError):  # it has just been pruned, or was altered
            yield blob.id, {"source_command": blob.source, "text": blobs.text(blob.id)}


def is_blob_id(id: str) -> bool:
    return _ID.fullmatch(id) is not None


def prune(settings: Settings) -> None:
    """Delete expired output, then the oldest until all projects together fit the size limit."""
    oldest, room = time.time() - settings.blob_days * 86_400, _room(settings)
    for path, at, size in _newest_first(settings.home / "blobs", "*/*.txt"):
        room -= size
        if at < oldest or room < 0:
            path.with_suffix(".json").unlink(missing_ok=True)
            path.unlink(missing_ok=True)


def _newest_first(folder: Path, pattern: str) -> list[tuple[Path, float, int]]:
    found = []
    for path in folder.glob(pattern):
        with suppress(FileNotFoundError):  # another process is pruning
            status = path.stat()
            found.append((path, status.st_mtime, status.st_size))
    return sorted(found, key=lambda each: -each[1])


def _room(settings: Settings) -> float:
    return settings.blob_megabytes * 1_000_000


def _id_of(data: bytes) -> str:
    return f"out-{hashlib.sha256(data).hexdigest()[:16]}"
