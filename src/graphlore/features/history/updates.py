"""Brings the log up to a checkout's new commits, and to the documents and code they changed."""

import logging
from math import inf

from graphlore.checkout.git import run_git
from graphlore.checkout.languages import language_of
from graphlore.checkout.repository import split_fields
from graphlore.checkout.working_copy import Checkout
from graphlore.features.code.index import index_files, is_indexed
from graphlore.features.history.bookmark import Bookmark
from graphlore.features.history.commits import History, newest_batch_first
from graphlore.features.history.verbs import MAX_HASHES, compare_commits
from graphlore.features.importer.project_documents import project_documents
from graphlore.features.importer.readers.decision_records import could_be_record
from graphlore.features.importer.run import ImportRun
from graphlore.runtime.call import Call

# The most that is done in front of a read. A server does the rest in the background.
_QUICK_COMMITS, _QUICK_FILES, _QUICK_SECONDS = 100, 100, 0.5
_NAMES = "diff", "--name-only", "--no-renames", "-z"
_FORMER_TIPS = 200  # of git's reflog
# These can hold on to a commit long after it was rewritten.
_NOT_BRANCHES = ("refs/stash", "refs/remotes/*", "refs/original/*", "refs/prefetch/*")

logger = logging.getLogger(__name__)


class Update:
    def __init__(self, call: Call, checkout: Checkout, ref: str, tip: str) -> None:
        """`ref` is what is followed, and `tip` the commit that it points to."""
        self._call, self._checkout, self._ref, self._tip = call, checkout, ref, tip
        self._repository = checkout.repository
        self._run = ImportRun(call, None)
        self._touched: set[str] = set()  # by the commits that were imported

    def apply(self, bookmark: Bookmark, *, is_quick: bool) -> None:
        """Read what is new since the bookmark, and move it."""
        if self._read_commits(bookmark.commits, _QUICK_COMMITS if is_quick else None):
            bookmark.commits = self._tip
        if self._call.workspace.settings.follow_docs:
            self._read_documents(bookmark, _QUICK_SECONDS if is_quick else inf)
        for problem in self._run.flush():
            logger.warning("not imported: %s", problem)
        if self._call.workspace.settings.reindex and self._is_on_the_trunk():
            self._index_code(bookmark, _QUICK_FILES if is_quick else None)
        is_behind = bookmark.commits != self._tip or bookmark.unread or bookmark.unindexed
        bookmark.has_backlog = is_quick and bool(is_behind)

    def _read_commits(self, since: str | None, most: int | None) -> bool:
        """Import the commits that the log lacks. Returns whether all were looked at."""
        history, ignored = History(self._checkout.root), self._checkout.ignored()
        hashes, dropped = history.hashes(self._tip, since, most), self._dropped()
        ordered = newest_batch_first(hashes)
        for start in range(0, len(ordered) or 1, MAX_HASHES):
            asked = {"present": ordered[start : start + MAX_HASHES], "dropped": dropped}
            wanted = self._call.ask(compare_commits, **asked).data["wanted"]
            commits, dropped = list(history.read(list(wanted))), []
            records = (commit.record(ignored, wanted[commit.hash]) for commit in commits)
            self._run.add_commits(records, self._checkout.root)
            if not start:  # the latest
                self._touched.update(path for commit in commits for path in commit.paths)
        return len(hashes) != most

    def _dropped(self) -> list[str]:
        """The commits that the followed ref lately held, and that no branch or tag holds now."""
        reflog = self._repository.git("rev-list", "-g", f"-{_FORMER_TIPS}", self._ref, "--") or ""
        if not (tips := set(reflog.split()) - {self._tip}):
            return []
        kept = [self._tip, *(f"--exclude={refs}" for refs in _NOT_BRANCHES), "--all"]
        kept += self._repository.tips(trunk) if (trunk := self._repository.trunk()) else []
        listing = "rev-list", "--ignore-missing", "--no-merges", f"-{MAX_HASHES}"
        return (self._repository.git(*listing, *tips, "--not", *kept, "--") or "").split()

    def _is_on_the_trunk(self) -> bool:
        """Only the trunk's files count, or they would change with every switch of branch."""
        head, trunk = self._repository.head(), self._repository.trunk()
        return head.commit == self._tip and bool(head.branch) and trunk in (None, head.branch)

    def _changed_since(self, commit: str | None) -> set[str]:
        """If that commit is unknown, the files of those that were just imported."""
        if not (commit and self._repository.has(commit)):
            return self._touched
        return set(split_fields(run_git(self._checkout.root, *_NAMES, commit, self._tip, "--")))

    def _index_code(self, bookmark: Bookmark, most: int | None) -> None:
        due = sorted(
            filter(language_of, self._changed_since(bookmark.code).union(bookmark.unindexed))
        )
        now = due[:most]
        if now and is_indexed(self._call):
            index_files(self._call, only=set(now))
            bookmark.unindexed = due[len(now) :]
        bookmark.code = self._tip

    def _read_documents(self, bookmark: Bookmark, seconds: float) -> None:
        if not self._is_on_the_trunk():
            if (trunk := self._repository.trunk()) and not bookmark.documents:
                bookmark.documents = self._repository.line("merge-base", self._tip, trunk)
            return
        due = self._changed_since(bookmark.documents).union(bookmark.unread)
        records = sorted(path for path in due if could_be_record(self._checkout.root / path))
        paths = list(dict.fromkeys([*project_documents(due), *records]))
        # An edit that is not committed waits until it is, or until it is undone.
        edited = set(self._repository.fields(*_NAMES, "HEAD", "--")) if paths else set()
        ready = [path for path in paths if path not in edited]
        unread = self._run.read_documents(self._checkout.root, ready, seconds) if ready else []
        bookmark.documents, bookmark.unread = self._tip, [*unread, *edited.intersection(paths)]
