"""The notes that a project leaves in its folder when it is renamed, merged or deleted.

One says where it went, so that checkouts, servers and spools that know only the old name go on
working. Another lists the deleted logs, so that no restore brings them back.
"""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from graphlore.log.project_folders import project_folder
from graphlore.util.files import make_private_folder, replace_file
from graphlore.util.lock import Lock

MOVED = "moved"
DELETED = "deleted"


def moving_lock(home: Path) -> Lock:
    """One rename, merge, deletion, backup or restore at a time. It is taken before other locks."""
    make_private_folder(home)
    return Lock(home / "moving.lock")


def record_move(home: Path, name: str, to: str) -> None:
    replace_file(_note(home, name), json.dumps({"from": name, "to": to}).encode())


def forget_move(home: Path, name: str) -> None:
    _note(home, name).unlink(missing_ok=True)


def current_name(home: Path, name: str) -> str:
    """Every call asks this, so it costs one look at the disk if the project has not moved."""
    seen = set()
    while name not in seen and os.access(note := _note(home, name), os.F_OK):
        seen.add(name)
        name = _read(note).get("to", name)
    return name


def former_names(home: Path, name: str) -> list[str]:
    moved = (_read(note).get("from") for note in home.glob(f"projects/*/{MOVED}"))
    return sorted(old for old in moved if old and old != name and current_name(home, old) == name)


def record_deletion(folder: Path, log_ids: Iterable[str]) -> None:
    ids = sorted({*_ids_in(folder / DELETED), *log_ids})
    replace_file(folder / DELETED, "\n".join(ids).encode())


def deleted_logs(home: Path) -> set[str]:
    return {id for note in home.glob(f"projects/*/{DELETED}") for id in _ids_in(note)}


def _ids_in(note: Path) -> list[str]:
    return note.read_text("ascii", errors="replace").split() if note.exists() else []


@lru_cache(maxsize=1024)
def _note(home: Path, name: str) -> Path:
    return project_folder(home, name) / MOVED


def _read(note: Path) -> dict[str, str]:
    with suppress(OSError, ValueError):
        match json.loads(note.read_bytes()):
            case {"from": str(old), "to": str(new)}:
                return {"from": old, "to": new}
    return {}
