"""The list of repositories whose linked worktrees get Graphlore from the user's own settings."""

import os
from contextlib import suppress
from pathlib import Path

from graphlore.hooks.mailbox import digest
from graphlore.util.files import replace_file


def set_listed(home: Path, root: Path, is_listed: bool) -> None:
    if is_listed:
        replace_file(_mark(home, root), os.fsencode(root), parents=True)
    else:
        _mark(home, root).unlink(missing_ok=True)


def are_others_listed(home: Path, root: Path) -> bool:
    own = _mark(home, root)
    others = (mark for mark in own.parent.glob("*.worktrees") if mark != own)
    return any(Path(os.fsdecode(mark.read_bytes())).is_dir() for mark in others)


def is_of_a_listed_repository(home: Path, root: Path) -> bool:
    """Whether the checkout is a linked worktree, whose main checkout is on the list."""
    with suppress(OSError, ValueError):
        pointer = (root / ".git").read_bytes().removeprefix(b"gitdir:").strip()
        folder = Path(os.path.realpath(root / os.fsdecode(pointer)))  # MAIN/.git/worktrees/NAME
        return (
            folder.parent.name == "worktrees" and _mark(home, folder.parent.parent.parent).exists()
        )
    return False


def _mark(home: Path, root: Path) -> Path:
    return home / "install" / f"{digest(str(root))}.worktrees"
