"""Queries of a git repository. Answers are cached until git's own files change."""

import re
from pathlib import Path
from typing import NamedTuple

from graphlore.checkout.cache import Cache
from graphlore.checkout.git import run_git
from graphlore.checkout.identity.repository import repository_name
from graphlore.checkout.source import stamp_of
from graphlore.errors import InvalidInput

COMMIT = r"[0-9a-f]{40}(?:[0-9a-f]{24})?"
USUAL_TRUNKS = ("main", "master", "trunk")

_COMMIT = re.compile(COMMIT)
_DEPARTURE = re.compile(rf"^({COMMIT}) .*\tcheckout: moving from (\S+) to ", re.MULTILINE)
# Whatever the user's settings: plain output, and no lock on the index.
_OPTIONS = (
    *("--no-optional-locks", "--literal-pathspecs"),
    *("-c", "core.quotePath=false", "-c", "color.ui=never", "-c", "diff.autoRefreshIndex=false"),
    *("-c", "log.showSignature=false", "-c", "log.follow=false"),
)
_WHERE_REFS_CHANGE = ("refs/heads", "refs/remotes/origin", "packed-refs", "reftable/tables.list")
_PROMISOR = r"^(remote\..*\.promisor|extensions\.partialclone)$"
_SUBMODULE_MODE = "160000"


class Head(NamedTuple):
    commit: str | None  # None before the first
    branch: str | None  # None if detached


class Unknown(Exception):
    """This clone cannot tell: it lacks the objects, or git did not answer."""


class _Listing(NamedTuple):
    stamp: object = ()
    paths: frozenset[str] = frozenset()
    by_name: dict[str, list[str]] = {}  # noqa: RUF012
    submodules: tuple[str, ...] = ()


class Repository:
    def __init__(self, root: Path, cache: Cache) -> None:
        self._root = root
        self._cache = cache
        own = root / ".git"
        if pointer := _text(str(own)):  # a worktree or a submodule
            own = root / pointer.removeprefix("gitdir:").strip()
        self._own = str(own)
        self._common = str(own / _text(f"{own}/commondir"))
        self._tracked = _Listing()

    def git(self, *arguments: str) -> str | None:
        """Git's output, or None if it fails, as it does for a commit that it does not have."""
        try:
            return run_git(self._root, *_OPTIONS, *arguments)
        except InvalidInput:
            return None

    def git_or_raise(self, *arguments: str) -> str:
        """Git's output.

        Raises Unknown if it fails, for a query where that does not mean "nothing".
        """
        if (output := self.git(*arguments)) is None:
            raise Unknown
        return output

    def line(self, *arguments: str) -> str | None:
        return (self.git(*arguments) or "").strip() or None

    def fields(self, *arguments: str) -> list[str]:
        """Git's output, split at the NUL bytes of `-z`."""
        return split_fields(self.git(*arguments) or "")

    def count_matches(self, pattern: str, *options: str) -> dict[str, int]:
        """How many lines of each text file match, by `git grep` with these options."""
        listed = self.git("grep", "-czI", "--no-color", *options, "-e", pattern, "--") or ""
        return {path: int(count) for path, count in re.findall(r"(.+)\0(\d+)\n", listed)}

    @property
    def name(self) -> str:
        stamp = stamp_of(f"{self._common}/config")
        return str(self._cache.get(("name",), stamp, lambda: repository_name(self._root)))

    def head(self) -> Head:
        said = _text(f"{self._own}/HEAD")
        if _COMMIT.fullmatch(said):
            return Head(said, None)
        ref = said.removeprefix("ref: ")
        if _COMMIT.fullmatch(commit := _text(f"{self._common}/{ref}")):
            return Head(commit, ref.removeprefix("refs/heads/"))
        stamp = said, self.refs_stamp(), stamp_of(f"{self._own}/reftable/tables.list")
        return Head(*self._cache.get(("head",), stamp, self._ask_head))

    def index_stamp(self) -> object:
        return stamp_of(f"{self._own}/index")

    @property
    def is_shallow(self) -> bool:
        return stamp_of(f"{self._common}/shallow") is not None

    def objects_stamp(self) -> object:
        """A value that changes when a shallow or partial clone gets more of its history."""
        is_partial = self._cache.get(
            ("is partial",),
            stamp_of(f"{self._common}/config"),
            lambda: bool(self.line("config", "--get-regexp", _PROMISOR)),
        )
        places = ("shallow", "objects/pack") if is_partial else ("shallow",)
        return [stamp_of(f"{self._common}/{place}") for place in places]

    def state(self) -> object:
        """A value that changes with HEAD, the index, and the history that this clone has."""
        return self.head().commit, self.index_stamp(), self.objects_stamp()

    def refs_stamp(self, branch: str | None = None) -> object:
        """A value that changes on a fetch, with any branch that has no `/`, and with `branch`."""
        nested = [f"refs/heads/{branch}", f"refs/remotes/origin/{branch}"] if branch else []
        places = (*_WHERE_REFS_CHANGE, "FETCH_HEAD", *nested)
        return [stamp_of(f"{self._common}/{place}") for place in places]

    def tips(self, branch: str) -> list[str]:
        """The commits that a branch points to, here and on each remote."""
        refs = f"refs/heads/{branch}", f"refs/remotes/*/{branch}"

        def ask() -> list[str]:
            listed = self.git("for-each-ref", "--format=%(objectname) %(refname)", *refs) or ""
            rows = (row.split(" ", 1) for row in listed.splitlines())
            return sorted({commit for commit, ref in rows if ref.endswith(f"/{branch}")})

        return list(self._cache.get(("tips", branch), self.refs_stamp(branch), ask))

    def trunk(self) -> str | None:
        """The branch that work lands on."""
        trunk: str | None = self._cache.get(("trunk",), self.refs_stamp(), self._ask_trunk)
        return trunk

    def departures(self) -> list[tuple[str, str]]:
        """Each branch that this checkout has left, and its tip then; the oldest first."""
        found = _DEPARTURE.findall(_text(f"{self._own}/logs/HEAD"))
        return [(branch, commit) for commit, branch in found]

    def has(self, commit: str) -> bool:
        def ask() -> bool:
            return self.git("cat-file", "-e", f"{commit}^{{commit}}") is not None

        stamp = self.refs_stamp(), self.objects_stamp()
        return bool(self._cache.get(("has", commit), stamp, ask))

    def is_ancestor(self, commit: str, of: str) -> bool:
        return commit == of or self.git("merge-base", "--is-ancestor", commit, of) is not None

    def is_tracked(self, path: str) -> bool:
        return path in self._listing().paths

    def tracked(self) -> frozenset[str]:
        return self._listing().paths

    def tracked_as(self, file_name: str) -> list[str]:
        return self._listing().by_name.get(file_name, [])

    def submodules(self) -> tuple[str, ...]:
        """The submodules' folders, whether or not they are checked out."""
        return self._listing().submodules if stamp_of(f"{self._root}/.gitmodules") else ()

    def is_left_out(self, path: str) -> bool:
        """Whether the file is tracked, but outside a sparse checkout."""
        return (self.git("ls-files", "-t", "--", path) or "").startswith("S ")

    def ignores(self, path: str) -> bool:
        return not (self.is_tracked(path) or self.untracked(path))

    def untracked(self, *paths: str) -> list[str]:
        """Untracked files, except those that git ignores."""
        return self.fields("ls-files", "-z", "--others", "--exclude-standard", "--", *paths)

    def files(self) -> list[str]:
        """The files on disk that git does not ignore.

        Raises if git fails, rather than list none.
        """
        listing = "ls-files", "-z", "--cached", "--others", "--exclude-standard"
        paths = set(run_git(self._root, *_OPTIONS, *listing).split("\0")) - {""}
        return sorted(path for path in paths if stamp_of(f"{self._root}/{path}"))

    def _listing(self) -> _Listing:
        if self._tracked.stamp != (stamp := self.index_stamp()):
            entries = (entry.partition("\t") for entry in self.fields("ls-files", "-z", "--stage"))
            modes = {path: about.partition(" ")[0] for about, _, path in entries}
            by_name: dict[str, list[str]] = {}
            for path in modes:
                by_name.setdefault(path.rpartition("/")[2], []).append(path)
            submodules = tuple(path for path, mode in modes.items() if mode == _SUBMODULE_MODE)
            self._tracked = _Listing(stamp, frozenset(modes), by_name, submodules)
        return self._tracked

    def _ask_head(self) -> Head:
        ref = self.line("symbolic-ref", "--quiet", "HEAD")
        commit = self.line("rev-parse", "--quiet", "--verify", "HEAD")
        return Head(commit, ref and ref.removeprefix("refs/heads/"))

    def _ask_trunk(self) -> str | None:
        remotes = self.line("symbolic-ref", "--quiet", "refs/remotes/origin/HEAD") or ""
        named = remotes.removeprefix("refs/remotes/origin/")
        first = [branch for branch, _ in self.departures()[:1]]
        # A clone of a folder takes whatever branch was checked out there for the default.
        is_of_a_folder = Path(self.line("config", "--get", "remote.origin.url") or "").is_absolute()
        names = [*USUAL_TRUNKS, named] if is_of_a_folder else [named, *USUAL_TRUNKS]
        return next((name for name in [*names, *first] if name and self.tips(name)), None)


def split_fields(output: str) -> list[str]:
    return [field for field in output.split("\0") if field.strip()]


def _text(path: str) -> str:
    try:
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123, for speed: every recall runs it
            return file.read().decode(errors="replace").strip()
    except (OSError, ValueError):
        return ""
