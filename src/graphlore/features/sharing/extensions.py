"""Before a read, loads new commits of the shared memories. The usual cost is a few `stat` calls."""

import hashlib
import json
import logging
import os
import stat
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from graphlore.errors import GraphloreError, InvalidInput
from graphlore.features.privacy.arguments import masked
from graphlore.features.sharing.branch import Branch, Reading
from graphlore.features.sharing.file_format import FOLDER
from graphlore.features.sharing.snapshot import Snapshot, apply_snapshot
from graphlore.log.project_folders import project_folder
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.checkouts import checkout_of
from graphlore.runtime.extension import Proceed
from graphlore.runtime.verb import Verb, parse
from graphlore.util.files import make_private_folder, replace_file

_ENCLOSED = "shared"
_BOOKMARKS = "sharing"

logger = logging.getLogger(__name__)


def reads_memory(verb: Verb[Any]) -> bool:
    return verb.effect == "reads" and verb.is_served and verb.reach != "local"


def follow_repository(call: Call, proceed: Proceed, arguments: Any) -> Reply:
    """Load the snapshot, or send it with the read to a team server. A failure is only logged."""
    bookmark = None
    try:
        if not call.is_beside_the_agent:
            _receive(call)
        elif bookmark := _Bookmark.if_moved(call):
            _deliver(call, bookmark.read())
    except (GraphloreError, OSError) as error:
        logger.warning("shared memories were not taken in: %s", error)
        bookmark = None
    reply = proceed(arguments)
    if bookmark:
        with suppress(OSError):  # then the next read looks again
            bookmark.save()
    return reply


def _receive(call: Call) -> None:
    project = call.project_name or call.workspace.default_project
    if isinstance(sent := call.enclosed.get(_ENCLOSED), dict) and call.caller.may("write", project):
        _deliver(call, parse(Snapshot, sent))


def _deliver(call: Call, snapshot: Snapshot | None) -> None:
    if snapshot is None:
        return
    snapshot = masked(snapshot)
    if not call.has_log:
        call.enclosed[_ENCLOSED] = snapshot.model_dump(mode="json", exclude_defaults=True)
        return
    project = call.project
    write = project.write if project.is_served else project.journal.write
    write(partial(apply_snapshot, project.journal, call.agent, snapshot))


class _Bookmark:
    """The state of git's ref files when this checkout was last read. It is only a cache."""

    def __init__(self, call: Call, root: Path) -> None:
        self._workspace, self._root = call.workspace, root
        settings = call.workspace.settings
        reader = [str(root), settings.project, settings.server, settings.shared_branch]
        name = hashlib.sha256(json.dumps(reader).encode()).hexdigest()[:16]
        self._path = settings.home / _BOOKMARKS / f"{name}.json"
        self._stats: dict[str, list[int]] = {}
        self._commit: str | None = None
        with suppress(OSError, ValueError, TypeError):
            self._stats, self._commit = json.loads(self._path.read_bytes())

    @classmethod
    def if_moved(cls, call: Call) -> "_Bookmark | None":
        workspace = call.workspace
        if not workspace.settings.follow_shared:
            return None
        checkout = checkout_of(call)
        if not checkout.is_in_git:
            return None
        has_folder = os.access(f"{checkout.root}/{FOLDER}", os.F_OK)
        if not (has_folder or os.access(f"{workspace.settings.home}/{_BOOKMARKS}", os.F_OK)):
            return None
        if call.project_name not in (None, workspace.default_project):
            return None
        bookmark = cls(call, checkout.root)
        last = bookmark._stats
        has_moved = last != _stats(list(last)) if last else has_folder
        return bookmark if has_moved else None

    def read(self) -> Snapshot | None:
        settings = self._workspace.settings
        branch = Branch(self._root, settings)
        # A log that was deleted or restored needs the snapshot again.
        project = project_folder(settings.home, self._workspace.default_project)
        own = [str(project / name) for name in ("log", "restored")]
        self._stats = _stats([*branch.watched(), *own])  # first, so that no move is missed
        try:
            reading = branch.read(self._commit)
        except InvalidInput as error:
            reading = Reading(None, [str(error)])
        for problem in reading.problems[:10]:
            logger.warning("a shared memory was not taken in: %s", problem)
        self._commit = reading.snapshot.commit if reading.snapshot else self._commit
        return reading.snapshot

    def save(self) -> None:
        make_private_folder(self._path.parent)
        replace_file(self._path, json.dumps([self._stats, self._commit]).encode())


def _stats(paths: list[str]) -> dict[str, list[int]]:
    stats: dict[str, list[int]] = {path: [] for path in paths}
    for path in paths:
        with suppress(OSError):
            found = os.stat(path)  # noqa: PTH116, quicker than Path; every recall runs it
            changed = 0 if stat.S_ISDIR(found.st_mode) else found.st_mtime_ns
            stats[path] = [found.st_ino, changed]
    return stats
