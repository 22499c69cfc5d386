"""Notices that a checkout has moved. The usual cost is a few `stat` calls."""

import logging
import threading
import time
from dataclasses import asdict, replace

from graphlore.checkout.working_copy import Checkout
from graphlore.errors import Forbidden, GraphloreError, NotFound
from graphlore.features.history.bookmark import Bookmark
from graphlore.features.history.verbs import has_history
from graphlore.features.importer.readers.format import locate
from graphlore.hooks.pause import is_any_paused, is_paused
from graphlore.log.project_folders import project_folder
from graphlore.runtime.call import Call
from graphlore.runtime.checkouts import checkout_of

_RETRY_SECONDS = 60

logger = logging.getLogger(__name__)
_updating = threading.Lock()


class Follower:
    """Keeps one checkout's bookmark, and says when an update is due."""

    def __init__(self, call: Call, checkout: Checkout) -> None:
        workspace, repository = call.workspace, checkout.repository
        self._call = Call(workspace, call.project_name, call.caller)
        self._checkout = checkout
        self._key = "history", workspace.default_project, workspace.settings.server
        # A team is told only of what has been pushed to the trunk.
        self._trunk = None if call.has_log else repository.trunk()
        self._stamp = str([repository.head(), repository.refs_stamp(self._trunk)])

    @classmethod
    def of(cls, call: Call) -> "Follower | None":
        workspace, home = call.workspace, call.workspace.settings.home
        if not workspace.settings.follow_history:
            return None
        checkout, project = checkout_of(call), workspace.default_project
        if not checkout.is_in_git or call.project_name not in (None, project):
            return None
        if call.has_log and not workspace.has_project(project):
            return None
        return None if is_any_paused(home) and is_paused(home, project) else cls(call, checkout)

    def is_due(self) -> bool:
        entry = self._checkout.cache.last(self._key)
        if entry is None or entry.stamp != self._stamp:
            return not _updating.locked()
        has_work = entry.answer["has_backlog"] and self._call.workspace.is_serving
        retry_at = entry.answer["retry_at"]
        return (time.time() > retry_at if retry_at else has_work) and not _updating.locked()

    def update(self) -> None:
        with _updating:
            bookmark = replace(self._bookmark(), has_backlog=False, retry_at=None)
            try:
                self._read_on(bookmark)
            except (Forbidden, NotFound) as error:  # a reader's token, or an older server
                logger.info("new commits are not sent: %s", error)
            except Exception as error:  # nobody may be waiting to hear of it
                is_a_bug = not isinstance(error, GraphloreError | OSError)
                logger.warning("new commits were not taken in: %s", error, exc_info=is_a_bug)
                bookmark.retry_at = time.time() + _RETRY_SECONDS
            self._save(bookmark)

    def _read_on(self, bookmark: Bookmark) -> None:
        call, checkout = self._call, self._checkout
        if not call.ask(has_history, repository=locate(checkout.root).name).data["has_history"]:
            return
        from graphlore.features.history.updates import Update  # late: the readers load slowly

        ref = "HEAD" if call.has_log else f"refs/remotes/origin/{self._trunk}"
        if tip := checkout.repository.line("rev-parse", "--quiet", "--verify", ref):
            Update(call, checkout, ref, tip).apply(bookmark, is_quick=not call.workspace.is_serving)

    def start(self, unread: list[str], *, is_whole: bool) -> None:
        """Note that `init` has just read the checkout, apart from what it left for later."""
        head = self._checkout.repository.head().commit
        has_backlog = bool(unread) or not is_whole
        commits = head if is_whole else None
        self._save(Bookmark(self._log(), commits, head, unread, has_backlog, code=head))

    def _bookmark(self) -> Bookmark:
        entry, log = self._checkout.cache.last(self._key), self._log()
        return Bookmark(**entry.answer) if entry and entry.answer["log"] == log else Bookmark(log)

    def _save(self, bookmark: Bookmark) -> None:
        self._checkout.cache.put(self._key, self._stamp, asdict(bookmark))

    def _log(self) -> str:
        folder = project_folder(self._call.workspace.settings.home, self._key[1])
        log, restored = folder / "log", folder / "restored"
        return str(
            [log.exists() and log.stat().st_ino, restored.exists() and restored.stat().st_mtime_ns]
        )
