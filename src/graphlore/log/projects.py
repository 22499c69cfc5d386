"""Which projects a home holds."""

import json
from contextlib import suppress
from pathlib import Path

from graphlore.log.chain import CREATED
from graphlore.log.project_folders import project_folder
from graphlore.log.repair_record import REPAIRED
from graphlore.log.segments import Segments

_NAMING = tuple(f'"type":"{type}"'.encode() for type in (CREATED, REPAIRED))


def project_names(home: Path) -> list[str]:
    return sorted(filter(None, map(project_name, home.glob("projects/*"))))


def project_name(folder: Path) -> str | None:
    """The name of the project in a folder, read from its log's first event or from a repair.

    The folder's own name is a digest, and cannot be turned back.
    """
    with suppress(OSError):
        for _, line in Segments(folder / "log").lines():
            if any(type in line for type in _NAMING):
                with suppress(ValueError, LookupError, TypeError, AttributeError):
                    name: str = json.loads(line)["body"]["project"]
                    if project_folder(folder.parents[1], name) == folder:
                        return name
    return None
