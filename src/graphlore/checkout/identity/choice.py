"""Choose a folder's project. Clones share one, and unrelated repositories never do."""

import logging
from contextlib import suppress
from itertools import count
from pathlib import Path

from graphlore.checkout.identity.places import Place, editing_places, read_places
from graphlore.checkout.identity.repository import MOST_HOPS, Repository, config_stamp
from graphlore.hooks.mailbox import find_root
from graphlore.hooks.settings import find_home
from graphlore.log.project_folders import (
    has_history,
    label_of,
    name_of_address,
    name_of_folder,
    named,
)

logger = logging.getLogger(__name__)


def project_of(folder: Path, home: Path | None = None, *, keep: bool = True) -> str:
    """One name for a repository's clones, worktrees and subfolders, wherever it is moved.

    The name is kept in the repository's git config, and the folder is listed in the home. Without
    `keep`, nothing is written and the home is not asked.
    """
    folder = folder.resolve()
    repository = Repository.around(folder)
    if repository is None and (find_root(folder) / ".git").exists():
        logger.warning(
            "git is missing or refuses this repository, so this folder gets a memory of its "
            "own; make `git status` work here, or set GRAPHLORE_PROJECT"
        )
        return name_of_folder(folder)
    owner = repository if repository and repository.owns(folder) else None
    if not keep:
        return owner.own_name() if owner else name_of_folder(folder)
    home = home or find_home()
    if name := _unchanged(read_places(home), folder, owner):
        return name
    with editing_places(home) as places:
        chooser = _Chooser(home, places)
        return chooser.for_repository(owner) if owner else chooser.for_folder(folder, repository)


def _unchanged(places: list[Place], folder: Path, repository: Repository | None) -> str | None:
    """The folder's last project, if nothing that decides it has changed since."""
    entry = _latest(places, repository.place if repository else folder)
    if entry is None or entry.stamp != (config_stamp(repository.place) if repository else ""):
        return None
    if repository and not (repository.remote or entry.first_commit) and repository.first_commit():
        return None
    return entry.project


class _Chooser:
    def __init__(self, home: Path, places: list[Place]) -> None:
        self._home, self._places = home, places
        self._visited: set[str] = set()

    def for_folder(self, folder: Path, dotfiles: Repository | None) -> str:
        """A folder outside git is named after its path, unless a repository has taken that name."""
        name, inode = name_of_folder(folder), _inode(folder)
        gone = {
            place.project
            for place in self._places
            if place.addresses and (place.folder, place.inode) != (str(folder), inode)
        }
        entry = Place(str(folder), _free(name, gone), inode)
        older = {place.project for place in self._places if place.is_older}
        if dotfiles and (above := dotfiles.kept_name) and (above in older or not dotfiles.mark):
            entry.related = [above]  # the first release gave that project to this folder too
        return self._list(entry)

    def for_repository(self, repository: Repository) -> str:
        folder = str(repository.place)
        self._visited.add(folder)
        entry = Place(folder, "", _inode(repository.place), repository.addresses())
        name = repository.kept_name
        entry.is_older = bool(name and not repository.mark)
        if name and self._must_leave(repository, name):
            entry.left, name = name, None
        if repository.mark and not name:  # it has left, or the user has unset its name
            self._places[:] = [place for place in self._places if place.folder != folder]
        if not name:
            self._settle_moved_to(entry.addresses)
            name = self._first_name(repository, entry.left)
            entry.related = self._with_same_first_commit(repository)
        repository.keep(name)
        entry.project, entry.stamp = name, config_stamp(repository.place)
        entry.first_commit = None if repository.remote else repository.first_commit()
        return self._list(entry)

    def _must_leave(self, repository: Repository, name: str) -> bool:
        """Whether the repository has a new remote that the project's other checkouts do not
        have."""
        has_moved = (repository.mark or "").startswith(f"{name} ") and not repository.is_marked(
            name
        )
        if not (has_moved and repository.remote and label_of(name)):
            return False
        folder, addresses = str(repository.place), repository.addresses()
        members = [place for place in self._places if place.project == name]
        if members and members[0].folder == folder and members[0].first_commit:
            return False  # the project began here, and this is its first remote
        if any(place.left == name and not place.is_at(addresses) for place in self._places):
            return True
        others = (Repository.at(Path(place.folder)) for place in members if place.folder != folder)
        return any(
            other and other.kept_name == name and set(other.addresses()).isdisjoint(addresses)
            for other in others
        )

    def _settle_moved_to(self, addresses: list[str]) -> None:
        """Update the listed folders that have gained one of these addresses since their last
        use."""
        for place in {place.folder: place for place in self._places}.values():
            folder = Path(place.folder)
            if place.folder in self._visited or config_stamp(folder) in ("", place.stamp):
                continue
            other = Repository.at(folder)
            if other is None:
                continue
            now = other.addresses()
            if set(now).intersection(addresses) or place.is_at(addresses):
                self.for_repository(other)

    def _first_name(self, repository: Repository, left: str | None, hops: int = MOST_HOPS) -> str:
        folder, addresses = str(repository.place), repository.addresses()
        taken = {
            place.project
            for place in self._places
            if place.addresses
            and (not place.is_at(addresses) or (place.folder == folder and not repository.remote))
        } | ({left} if left else set())

        # In order: the project of its clones, an older one named after its remote, its folder's.
        clones = [p.project for p in self._places if p.is_at(addresses) and repository.remote]
        by_remote = [name_of_address(each) for each in addresses if not each.startswith("file:")]
        older = [*by_remote, repository.own_name()] if repository.remote else []
        usable = [name for name in clones if name != left]
        usable += [name for name in older if name not in taken and has_history(self._home, name)]
        if (before := self._before_git(repository.place)) and before not in taken:
            usable.append(before)
        if usable:
            return next((name for name in usable if has_history(self._home, name)), usable[0])

        if hops and (source := repository.source):
            return _free(source.kept_name or self._first_name(source, left, hops - 1), taken)
        if by_remote:
            return _free(by_remote[0], taken)
        return _free(repository.name_of_checkout(), taken)

    def _before_git(self, folder: Path) -> str | None:
        """The project that this very folder had before it was a repository."""
        if entry := _latest(self._places, folder):
            return entry.project if not entry.addresses and entry.inode == _inode(folder) else None
        name = name_of_folder(folder)
        return name if has_history(self._home, name) else None

    def _with_same_first_commit(self, repository: Repository) -> list[str]:
        """Projects with the same first commit, whose repository had no remote and has since
        gone."""
        lost = [p for p in self._places if p.first_commit and not config_stamp(Path(p.folder))]
        first = lost and repository.remote and repository.first_commit()
        return [place.project for place in lost if place.first_commit == first]

    def _list(self, entry: Place) -> str:
        """Add the entry to the home's list, merged with an earlier one, and return its project."""
        for old in list(self._places):
            if (old.folder, old.project) == (entry.folder, entry.project):
                entry.left, entry.since = entry.left or old.left, old.since
                entry.is_older |= old.is_older
                entry.related = list(dict.fromkeys(old.related + entry.related))
                if old is _latest(self._places, Path(entry.folder)):
                    self._places[self._places.index(old)] = entry
                    return entry.project
                self._places.remove(old)
        self._places.append(entry)
        return entry.project


def _latest(places: list[Place], folder: Path) -> Place | None:
    return next((place for place in reversed(places) if place.folder == str(folder)), None)


def _free(name: str, taken: set[str]) -> str:
    """The name, or else the first of its variants that is not taken."""
    variants = (named(label_of(name) or name, f"{name}#{n}") if n else name for n in count())
    return next(variant for variant in variants if variant not in taken)


def _inode(folder: Path) -> int:
    with suppress(OSError):
        return folder.stat().st_ino
    return 0
