"""Which projects a home holds."""

import json
from contextlib import suppress
from pathlib import Path

from graphlore.log.chain import CREATED, RENAMED
from graphlore.log.project_folders import project_folder
from graphlore.log.repair_record import REPAIRED
from graphlore.log.segments import Segments

NAME_FILE = "name"  # after a rename, which may be far into the log
_NAMING = tuple(f'"type":"{type}"'.encode() for type in (CREATED, RENAMED, REPAIRED))


def project_names(home: Path) -> list[str]:
    return sorted(filter(None, map(project_name, home.glob("projects/*"))))


def claimed_log_ids(folder: Path) -> set[str]:
    """The id of the log in a project's folder, as its head record and its first line claim it."""
    ids = set()
    with suppress(OSError, ValueError, LookupError, TypeError):
        ids.add(str(json.loads((folder / "log.head").read_bytes())["log"]))
    with suppress(OSError, ValueError, LookupError, TypeError, StopIteration):
        ids.add(str(json.loads(next(Segments(folder / "log").lines())[1])["id"]))
    return ids


def project_name(folder: Path) -> str | None:
    """The name of the project in a folder, read from its log's first event, a rename or a repair.

    The folder's own name is a digest, and cannot be turned back.
    """
    with suppress(OSError, ValueError):
        noted = (folder / NAME_FILE).read_text("utf-8")
        if project_folder(folder.parents[1], noted) == folder:
            return noted
    with suppress(OSError):
        for _, line in Segments(folder / "log").lines():
            if any(type in line for type in _NAMING):
                with suppress(ValueError, LookupError, TypeError, AttributeError):
                    name: str = json.loads(line)["body"]["project"]
                    if project_folder(folder.parents[1], name) == folder:
                        return name
    return None
