"""Cleans up at a session's start: expired output and notes, and inboxes that were abandoned."""

import json
import shutil
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from graphlore.features.sessions.capture import blobs
from graphlore.hooks.mailbox import Mailbox
from graphlore.runtime.hook_dispatch import OWNER_FILE, Dispatcher
from graphlore.runtime.hook_step import Hook, HookStep
from graphlore.runtime.workspace import Workspace

_ABANDONED_SECONDS = 600
_NOTES_SECONDS = 30 * 86_400


def _tidy(hook: Hook) -> None:
    settings = hook.call.workspace.settings
    blobs.prune(settings)
    for folder in settings.home.glob("hooks/*/sessions/*"):
        if _age(folder) > _NOTES_SECONDS:
            shutil.rmtree(folder, ignore_errors=True)
    for pattern in ("hooks/*/*box/*.draft", "blobs/*/*.draft"):  # a killed process left them
        for draft in settings.home.glob(pattern):
            if _age(draft) > _ABANDONED_SECONDS:
                draft.unlink(missing_ok=True)
    for inbox in settings.home.glob("hooks/*/inbox"):
        is_left = inbox != hook.mailbox.inbox and _age(inbox) > _ABANDONED_SECONDS
        if is_left and any(inbox.iterdir()):
            with suppress(FileNotFoundError):
                _adopt(hook.call.workspace, json.loads(inbox.with_name(OWNER_FILE).read_bytes()))


UPKEEP = HookStep("upkeep", ["start"], _tidy, deferred=True)


def _adopt(ours: Workspace, owner: dict[str, Any]) -> None:
    """Take in the events of an agent that was killed in some other checkout."""
    settings, catalog = ours.settings, ours.catalog
    mailbox = Mailbox(settings.home, Path(owner["root"]), owner["environment"])
    if owner["has_ignore_file"] and not mailbox.root.is_dir():  # nobody can say what may be kept
        shutil.rmtree(mailbox.inbox)
    elif owner["server"] == settings.server:
        theirs = settings.model_copy(update={name: owner[name] for name in ("project", "agent")})
        with closing(
            Workspace(theirs, catalog, folder=mailbox.root, writes_wait=False)
        ) as workspace:
            Dispatcher(workspace, mailbox).take_in(seconds=0)


def _age(path: Path) -> float:
    with suppress(FileNotFoundError):
        return time.time() - path.stat().st_mtime
    return 0
