"""Which project a folder belongs to, and where a project's files are kept."""

import hashlib
import logging
import re
from pathlib import Path

from graphlore.git import ask_git

_CONFIG_KEY = "graphlore.project"
_REMOTE = re.compile(r"(?:\w[\w+]*://)?(?:[^@/]+@)?([^/\\:]{2,})(?::\d+/|[:/])/*(.+?)(?:\.git)?/*")

logger = logging.getLogger(__name__)


def project_of(folder: Path, *, keep: bool = True) -> str:
    """One name for a repository's clones, worktrees and subfolders, wherever it is moved.

    The name is kept in the repository's own git config, so that it outlives a new remote too.
    """
    folder = folder.resolve()
    if kept := _config(folder, _CONFIG_KEY):
        return kept
    name = _name_of_repository(folder)
    if name is None:
        if any((each / ".git").exists() for each in (folder, *folder.parents)):
            logger.warning(
                "git is missing or refuses this repository, so this folder gets a memory of its "
                "own; make `git status` work here, or set GRAPHLORE_PROJECT"
            )
        return _named(folder.name, str(folder))
    if keep:
        ask_git(folder, "config", "--local", _CONFIG_KEY, name)
    return name


def repository_name(folder: Path) -> str | None:
    """What `project_of` would call a repository, without writing to it."""
    return _config(folder, _CONFIG_KEY) or _name_of_repository(folder)


def project_folder(home: Path, project: str) -> Path:
    """A folder whose name is safe, and distinct even where letter case is ignored."""
    return home / "projects" / _named(project, project, digits=12)


def _name_of_repository(folder: Path, hops: int = 4) -> str | None:
    """A clone of a local repository has the name that its source has, or would get."""
    common = ask_git(folder, "rev-parse", "--git-common-dir")
    if common is None:
        return None
    origin = _config(folder, "remote.origin.url") or ""
    if Path(origin).is_absolute():
        source = Path(origin)
        if hops and (name := _config(source, _CONFIG_KEY) or _name_of_repository(source, hops - 1)):
            return name
    elif match := _REMOTE.fullmatch(origin.lower()):
        host, path = match.groups()
        return _named(path.rpartition("/")[2], f"{host}/{path}")
    return _name_of_checkout((folder / common).resolve())


def _config(folder: Path, key: str) -> str | None:
    return ask_git(folder, "config", "--local", "--get", key)


def _name_of_checkout(git_folder: Path) -> str:
    label = git_folder.parent.name if git_folder.name == ".git" else git_folder.stem
    return _named(label, f"{git_folder}:{git_folder.stat().st_ino}")


def _named(label: str, identity: str, digits: int = 8) -> str:
    slug = re.sub(r"[^a-z0-9]+", "-", label.lower()).strip("-")[:40] or "project"
    digest = hashlib.sha256(identity.encode(errors="backslashreplace")).hexdigest()
    return f"{slug}-{digest[:digits]}"
