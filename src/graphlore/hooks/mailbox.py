"""The files through which one checkout's hooks reach the rest of Graphlore."""

import hashlib
import os
import time
from collections.abc import Mapping
from pathlib import Path

from graphlore.hooks.event import HookEvent
from graphlore.hooks.settings import in_file
from graphlore.util.files import replace_file

OWNER_SETTINGS = ("project", "agent", "server")  # the settings that say where an event belongs
_IRRELEVANT_SETTINGS = ("home", "timings", "log_level", "hook_timeout")


def find_root(*folders: str | Path | None) -> Path:
    """The checkout around the first folder that is in one; failing that, the last folder."""
    given = [Path(os.path.realpath(folder)) for folder in folders if folder]
    around = (place for folder in given for place in (folder, *folder.parents))
    roots = (place for place in around if os.path.lexists(place / ".git"))
    return next((root for root in roots if not is_above_projects(root)), given[-1])


def is_above_projects(folder: Path) -> bool:
    """Whether it is the user's own folder, or holds it. A repository there is one of dotfiles."""
    return Path(os.path.realpath(os.path.expanduser("~"))).is_relative_to(folder)  # noqa: PTH111


class Mailbox:
    """The folder in the home that belongs to one checkout's hooks.

    `inbox` holds events that wait to be captured, `outbox` tool calls that wait for a team server,
    and `servers` the socket addresses of running servers.
    """

    def __init__(self, home: Path, root: Path, environment: Mapping[str, str]) -> None:
        self.home, self.root = home, root
        self.owner = {name: environment[name] for name in OWNER_SETTINGS if name in environment}
        self.folder = home / "hooks" / digest([str(root), self.owner])
        self.inbox = self.folder / "inbox"
        self.outbox = self.folder / "outbox"
        self.servers = self.folder / "servers"
        # A process answers for a hook only if it would answer as the hook itself would.
        relevant = dict(environment)
        if gate := in_file(home).get("skill_gate"):  # a server that started before it has no gate
            relevant.setdefault("skill_gate", str(gate))
        self.settings_digest = digest(
            sorted(item for item in relevant.items() if item[0] not in _IRRELEVANT_SETTINGS)
        )

    def post(self, event: HookEvent) -> None:
        """Store a masked event durably. It waits in the inbox until some process captures it."""
        replace_file(
            self.inbox / f"{time.time_ns():020d}-{event.id}.json", event.encode(), parents=True
        )

    def waiting(self) -> list[Path]:
        """The events in the inbox, oldest first."""
        try:
            names = os.listdir(self.inbox)  # noqa: PTH208 - before every call of a verb
        except OSError:  # as a rule, no hook has ever run here
            return []
        return [self.inbox / name for name in sorted(names) if name.endswith(".json")]


def digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:16]
