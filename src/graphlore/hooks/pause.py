"""Whether capture is paused. Every hook asks this, so it imports almost nothing.

A pause is a marker file in the home's `paused` folder, which exists only during a pause.
"""

import os

EVERYWHERE = "everywhere"


def is_paused(home: str | os.PathLike[str], project: str | None = None) -> bool:
    """Whether the project is paused. With no project, whether all of them are."""
    if not is_any_paused(home):
        return False
    return any(os.access(marker(home, scope), os.F_OK) for scope in {None, project})


def is_any_paused(home: str | os.PathLike[str]) -> bool:
    """A quick check that usually saves finding out which project this is."""
    return os.access(f"{os.fspath(home)}/paused", os.F_OK)


def marker(home: str | os.PathLike[str], project: str | None) -> str:
    return f"{os.fspath(home)}/paused/{scope_name(project)}"


def scope_name(project: str | None) -> str:
    import hashlib

    if project is None:
        return EVERYWHERE
    return hashlib.sha256(project.encode(errors="backslashreplace")).hexdigest()[:16]
