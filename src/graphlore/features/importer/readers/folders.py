"""The files of a folder that an import looks at."""

import os
from collections.abc import Collection, Iterator
from pathlib import Path

from graphlore.checkout.git import ask_git
from graphlore.features.importer.readers.format import ImportContext
from graphlore.index.source_location import SHARED_FOLDER

_NOT_THE_USERS = ("node_modules", "site-packages", "__pycache__", "vendor")


def files_in(folder: Path, suffixes: Collection[str], context: ImportContext) -> list[Path]:
    """List files with these suffixes. Skips links, and what git or a .graphloreignore excludes."""
    listed = ask_git(folder, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    found = {folder / name for name in listed.split("\0")} if listed else _walk(folder)
    wanted = (path for path in found if path.suffix.lower() in suffixes)
    return sorted(path for path in wanted if is_importable(path, folder, context))


def is_importable(path: Path, folder: Path, context: ImportContext) -> bool:
    """Whether a file that was found in a folder is the user's own, and is not ignored."""
    return (
        path.is_file()
        and not path.is_symlink()
        and not any(name in _NOT_THE_USERS for name in path.relative_to(folder).parts)
        and f"/{SHARED_FOLDER}/" not in path.absolute().as_posix()
        and not path.resolve().is_relative_to(context.settings.home.resolve())
        and not context.is_ignored(path)
    )


def _walk(folder: Path) -> Iterator[Path]:
    for parent, folders, files in os.walk(folder):
        folders[:] = [
            name
            for name in folders
            if name in (".eventloom", ".beads")
            or not (name.startswith(".") or name in _NOT_THE_USERS)
        ]
        yield from (Path(parent, name) for name in files if not name.startswith((".", "~$")))
