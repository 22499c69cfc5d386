"""Which projects a home holds."""

import json
from contextlib import suppress
from pathlib import Path

from graphlore.identity import project_folder
from graphlore.log.segments import START, Segments


def project_names(home: Path) -> list[str]:
    """A folder's name cannot be turned back into its project's, but a log begins with it."""
    names = []
    for folder in home.glob("projects/*"):
        with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
            name = json.loads(Segments(folder / "log").line_at(START))["body"]["project"]
            if project_folder(home, name) == folder:
                names.append(name)
    return sorted(names)
