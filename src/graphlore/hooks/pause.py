"""Whether work is off the record. A hook asks first of all, so this imports next to nothing.

A pause is a marker file in the home's `paused` folder, which exists only while one does.
"""

import os

EVERYWHERE = "everywhere"


def is_paused(home: str | os.PathLike[str], project: str | None = None) -> bool:
    """With no project: whether every project is."""
    if not is_any_paused(home):
        return False
    return any(os.access(marker(home, scope), os.F_OK) for scope in {None, project})


def is_any_paused(home: str | os.PathLike[str]) -> bool:
    """If not, there is no need to find out which project this is."""
    return os.access(f"{os.fspath(home)}/paused", os.F_OK)


def marker(home: str | os.PathLike[str], project: str | None) -> str:
    return f"{os.fspath(home)}/paused/{scope_name(project)}"


def scope_name(project: str | None) -> str:
    import hashlib

    if project is None:
        return EVERYWHERE
    return hashlib.sha256(project.encode(errors="backslashreplace")).hexdigest()[:16]
