"""Notes that hooks keep between a session's events.

If they are lost, an agent may be told something twice, but no memory is lost.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from graphlore.hooks.event import HookEvent
from graphlore.hooks.mailbox import Mailbox, digest
from graphlore.util.files import make_private_folder, replace_file
from graphlore.util.lock import Lock

RECEIVED = "received"

_MOST_SHOWN = 2000

Notes = dict[str, Any]


@contextmanager
def for_update(mailbox: Mailbox, session: str, name: str) -> Iterator[Notes]:
    """Lock and read the notes, then save any change. Hooks run in parallel."""
    path = _path(mailbox, session, name)
    make_private_folder(path.parent)
    with Lock(path.with_suffix(".lock")).held():
        notes = read(mailbox, session, name)
        before = json.dumps(notes)
        yield notes
        if (after := json.dumps(notes)) != before:
            replace_file(path, after.encode(), durably=False, parents=True)


def read(mailbox: Mailbox, session: str, name: str) -> Notes:
    with suppress(FileNotFoundError, ValueError, TypeError):
        return dict(json.loads(_path(mailbox, session, name).read_bytes()))
    return {}


def context_of(event: HookEvent) -> str:
    """The name of the notes on what this agent has been shown. Each subagent has its own."""
    return f"context-{digest(event.subagent)}" if event.subagent else "context"


def add_shown(context: Notes, ids: list[str]) -> None:
    if ids:
        context["shown"] = list(dict.fromkeys([*context.get("shown", ()), *ids]))[-_MOST_SHOWN:]


def _path(mailbox: Mailbox, session: str, name: str) -> Path:
    return mailbox.folder / "sessions" / digest(session) / f"{name}.json"
