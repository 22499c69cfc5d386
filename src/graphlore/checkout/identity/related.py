"""Find other projects that may hold some of a folder's memory."""

from pathlib import Path
from typing import NamedTuple

from graphlore.checkout.identity.places import Place, read_places
from graphlore.checkout.identity.repository import Repository
from graphlore.log.project_folders import has_history, label_of, name_of_address, name_of_folder


class Relatives(NamedTuple):
    projects: list[str]  # the likeliest first
    strangers: list[str]  # checkouts that share the project, though they have another remote
    since: float  # when the folder got its project


def relatives_of(folder: Path, home: Path, project: str, in_home: list[str]) -> Relatives:
    """`project` is the folder's own, and `in_home` has the names of all the home's projects."""
    folder, places = folder.resolve(), read_places(home)
    members = [place for place in places if place.project == project]
    here = _entry_of(folder, members)
    if here is None:
        return Relatives([], [], 0)

    found = [place.left for place in members if place.left and place.is_at(here.addresses)]
    found += [name for place in members for name in place.related]
    for place in places:
        was_inside = bool(here.addresses) and not place.addresses and _is_inside(place, here)
        if place.folder == here.folder or place.is_at(here.addresses) or was_inside:
            found.append(place.project)
    # Projects from before the list, and those that a renamed remote took along.
    by_remote = [each for each in here.addresses if not each.startswith("file:")]
    found += map(name_of_address, by_remote)
    listed = {place.project for place in places}
    unlisted = [name for name in in_home if name not in listed]
    by_folder = {name_of_folder(folder), name_of_folder(Path(here.folder))}
    found += [name for name in unlisted if name in by_folder]
    if by_remote and not has_history(home, project):
        found += [name for name in unlisted if (label_of(name) or "?") == label_of(project)]

    strangers = [
        place.folder
        for place in members
        if by_remote and _has_another_remote(place, here) and label_of(project)
    ]
    projects = [name for name in dict.fromkeys(found) if name != project]
    return Relatives(
        [name for name in projects if name == here.left or has_history(home, name)],
        strangers,
        here.since,
    )


def _entry_of(folder: Path, members: list[Place]) -> Place | None:
    by_folder = {Path(place.folder): place for place in members}
    if inside := next((each for each in (folder, *folder.parents) if each in by_folder), None):
        return by_folder[inside]
    main = Repository.around(folder) if members else None  # the folder may be in a worktree
    return by_folder.get(main.place) if main else None


def _is_inside(place: Place, repository: Place) -> bool:
    """Whether a folder that had its own project is now a part of the repository."""
    folder = Path(place.folder)
    if not folder.is_relative_to(repository.folder):
        return False
    now = Repository.around(folder)
    return now is not None and str(now.place) == repository.folder and now.owns(folder)


def _has_another_remote(place: Place, here: Place) -> bool:
    if place.is_at(here.addresses):
        return False
    other = Repository.at(Path(place.folder))
    if other is None or other.kept_name != here.project or not other.remote:
        return False
    return not here.is_at(other.addresses())
