"""The home's list of the folders in which projects were used."""

import json
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from graphlore.util.files import make_private_folder, replace_file
from graphlore.util.lock import Lock

PLACES_FILE = "places.json"

_LOCK_SECONDS = 2


@dataclass
class Place:
    """A folder and a project that it has had. A folder's latest entry is its present one."""

    folder: str
    project: str
    inode: int  # of the folder
    addresses: list[str] = field(default_factory=list)  # none outside git
    stamp: str = ""  # of the git config from which they were read
    first_commit: str | None = None  # while it has no remote by which a clone could be known
    left: str | None = None  # the shared project that it left on getting a remote of its own
    related: list[str] = field(default_factory=list)  # projects that may hold more of its memory
    is_older: bool = False  # its project was named by a release that kept no such list
    since: float = field(default_factory=time.time)

    def __post_init__(self) -> None:
        texts = [self.folder, self.project, self.left or "", *self.addresses, *self.related]
        if not (all(isinstance(text, str) for text in texts) and isinstance(self.since, float)):
            raise TypeError("a damaged entry")

    def is_at(self, addresses: list[str]) -> bool:
        return not set(self.addresses).isdisjoint(addresses)


def read_places(home: Path) -> list[Place]:
    """The list, oldest first.

    If it is lost, each repository still has its name in its git config.
    """
    try:
        return [Place(**entry) for entry in json.loads((home / PLACES_FILE).read_bytes())]
    except (OSError, TypeError, ValueError):
        return []


@contextmanager
def editing_places(home: Path) -> Iterator[list[Place]]:
    """Lock the list, and save it afterwards. In a read-only home, the changes are dropped."""
    with ExitStack() as stack:
        with suppress(OSError):
            make_private_folder(home)
            stack.enter_context(Lock(home / "places.lock").held(_LOCK_SECONDS))
        places = read_places(home)
        yield places
        with suppress(OSError):
            replace_file(home / PLACES_FILE, json.dumps([*map(asdict, places)], indent=1).encode())
