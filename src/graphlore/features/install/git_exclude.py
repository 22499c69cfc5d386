"""Lists the files that hold this machine's paths in .git/info/exclude, so git ignores them."""

from contextlib import suppress
from pathlib import Path

from graphlore.checkout.git import ask_git
from graphlore.features.install import config_files
from graphlore.hooks.mailbox import digest


def exclude(root: Path, file: Path) -> None:
    _set(root, file, is_excluded=True)


def include(root: Path, file: Path) -> None:
    """Remove the entry that `exclude` wrote, and no other."""
    _set(root, file, is_excluded=False)


def _set(root: Path, file: Path, is_excluded: bool) -> None:
    # Worktrees share the list, so each writes an entry of its own.
    entry = f"# graphlore init, in {digest(str(root))}\n/{file.relative_to(root).as_posix()}\n"

    def change(text: str) -> str:
        text = text.replace(entry, "")
        return text + "\n" * (text[-1:] not in "\n") + entry if is_excluded else text

    if listing := ask_git(root, "rev-parse", "--git-path", "info/exclude"):
        with suppress(OSError, ValueError):  # `init` still says not to commit them
            config_files.rewrite(root / listing, change, dry_run=False)
