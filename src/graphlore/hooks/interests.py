"""Cache of the events that each hook step answers, so that a hook can skip the others quickly."""

import json
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from graphlore.hooks.event import HookEvent
from graphlore.hooks.mailbox import Mailbox, digest
from graphlore.util.files import replace_file

LONGEST_SECONDS = 3600  # for which a watch is fresh


class Interest(NamedTuple):
    """The events that one step answers."""

    moments: list[str]
    actions: list[str]  # empty for any
    clues: list[str] | None  # None for every such event
    guards: bool

    def is_about(self, event: HookEvent) -> bool:
        return event.moment in self.moments and (not self.actions or event.action in self.actions)

    def wants(self, event: HookEvent) -> bool:
        if not self.is_about(event):
            return False
        subject = "\n".join([*event.paths, event.command]).casefold()
        return self.clues is None or any(clue in subject for clue in self.clues)


class Watch(NamedTuple):
    """Every step's interest, saved in the mailbox, with what is needed to tell when it is stale."""

    interests: dict[str, Interest]  # by the step's name
    log_head: str | None  # the file that changes with every write, unless a team server has it
    stamp: str
    expires: float

    def is_fresh(self, mailbox: Mailbox) -> bool:
        # One that lasts longer than any should was made under a clock that was ahead.
        is_in_date = 0 < self.expires - time.time() <= LONGEST_SECONDS
        return is_in_date and self.stamp == stamp(mailbox, self.log_head)

    def may_want(self, mailbox: Mailbox, event: HookEvent) -> bool:
        if event.compacted:  # it stands for a start too
            return True
        about = [interest for interest in self.interests.values() if interest.is_about(event)]
        return bool(about) and (any(i.wants(event) for i in about) or not self.is_fresh(mailbox))

    def guard_of(self, event: HookEvent) -> str | None:
        guards = (name for name, i in self.interests.items() if i.guards and i.wants(event))
        return next(guards, None)

    def save(self, mailbox: Mailbox) -> None:
        replace_file(_path(mailbox), json.dumps(self).encode(), durably=False, parents=True)


def load(mailbox: Mailbox) -> Watch | None:
    with suppress(OSError, ValueError, TypeError, AttributeError):
        interests, *rest = json.loads(_path(mailbox).read_bytes())
        return Watch({name: Interest(*fields) for name, fields in interests.items()}, *rest)
    return None


def stamp(mailbox: Mailbox, log_head: str | None) -> str:
    """A digest that changes whenever a step's interest might."""
    installed = Path(__file__).stat().st_mtime_ns  # an upgrade may bring other steps
    config = _read(mailbox.home / "config.toml")
    return digest([installed, config, log_head and _read(log_head), _git_index(mailbox.root)])


def _git_index(root: Path) -> tuple[int, int, int] | None:
    """Git rewrites its index with every rename: by `git mv`, a pull or a change of branch."""
    folder = root / ".git"
    with suppress(OSError, ValueError):
        if pointer := _read(folder):  # a worktree or a submodule
            folder = root / os.fsdecode(pointer.removeprefix(b"gitdir:").strip())
        status = (folder / "index").stat()
        return status.st_mtime_ns, status.st_size, status.st_ino
    return None


def _path(mailbox: Mailbox) -> Path:
    return mailbox.folder / f"{mailbox.settings_digest}.watch"


def _read(path: str | Path) -> bytes | None:
    with suppress(OSError):
        return Path(path).read_bytes()
    return None
