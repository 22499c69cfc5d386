"""The folders in which an agent works on one repository."""

from contextlib import suppress
from pathlib import Path

from graphlore.checkout.git import ask_git
from graphlore.hooks.mailbox import find_root


class WorkFolders:
    def __init__(self, root: Path) -> None:
        listed = (ask_git(root, "worktree", "list", "--porcelain") or "").splitlines()
        named = (line for line in listed if line.startswith("worktree "))
        worktrees = [Path(line.removeprefix("worktree ")) for line in named]
        self.roots = list(dict.fromkeys(each.resolve() for each in [root, *worktrees]))

    def has(self, folder: str) -> bool:
        """True for a worktree or a subfolder, but not for another repository inside one."""
        with suppress(OSError, ValueError):
            return Path(folder).is_absolute() and find_root(folder) in self.roots
        return False
