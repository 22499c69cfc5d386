"""Read a repository's remote, and read and write the project's name in its git config."""

from contextlib import suppress
from functools import cached_property
from pathlib import Path

from graphlore.checkout.git import ask_git
from graphlore.checkout.identity.remotes import addresses_of, as_written, local_path
from graphlore.hooks.mailbox import is_above_projects
from graphlore.log.project_folders import name_of_address, named

MOST_HOPS = 4  # from a clone of a local clone to its source

_NAME_KEY = "graphlore.project"
_MARK_KEY = "graphlore.seen"  # "NAME REMOTE" at the last use, which shows that either has changed


class Repository:
    """A repository's identity, which all of its worktrees share."""

    def __init__(self, git_folder: Path, asked_in: Path) -> None:
        self._git_folder, self._asked_in = git_folder, asked_in
        self.place = git_folder.parent if git_folder.name == ".git" else git_folder
        listed = self._ask("config", "--local", "-z", "--get-regexp", r"^(graphlore|remote)\.")
        entries = (entry.partition("\n") for entry in (listed or "").split("\0"))
        config = {key: value for key, _, value in entries}
        self.kept_name = config.get(_NAME_KEY) or None
        self.mark = config.get(_MARK_KEY)
        urls = {
            key.removeprefix("remote.").removesuffix(".url"): value
            for key, value in config.items()
            if key.startswith("remote.") and key.endswith(".url") and value
        }
        self._origin_url = urls.get("origin", "")
        self._remote = next(iter(urls)) if len(urls) == 1 else "origin"
        self._url = urls.get(self._remote, "")

    @classmethod
    def around(cls, folder: Path) -> "Repository | None":
        common = ask_git(folder, "rev-parse", "--git-common-dir")
        return cls((folder / common).resolve(), folder) if common else None

    @classmethod
    def at(cls, place: Path) -> "Repository | None":
        """The repository at exactly this place, and not one that only encloses it."""
        found = cls.around(place)
        is_here = found and (found.place == _place(place) or (place / ".git").is_file())
        return found if is_here else None

    def owns(self, folder: Path) -> bool:
        """Whether the folder belongs to it.

        One of dotfiles owns only folders with tracked files.
        """
        if folder == self.place or not is_above_projects(self.place):
            return True
        return ask_git(folder, "ls-files") is not None

    @property
    def remote(self) -> str:
        """The remote's address as it is written, without a login. Empty if there is none."""
        if not self._url:
            return ""
        return self._url if local_path(self._url) else as_written(self._url) or ""

    @cached_property
    def source(self) -> "Repository | None":
        """The repository on this machine of which this is a clone."""
        return Repository.at(self._source_path) if self._source_path else None

    def addresses(self, hops: int = MOST_HOPS) -> list[str]:
        """The remote's addresses, or else the repository's own path. Clones have one in common."""
        if self._source_path:
            beyond = self.source.addresses(hops - 1) if hops and self.source else []
            return [*beyond, f"file:{self._source_path}"]
        return addresses_of(self._url, self._expanded_url) or [f"file:{self.place}"]

    def first_commit(self) -> str | None:
        return self._ask("rev-list", "--max-parents=0", "--first-parent", "HEAD")

    def name_of_checkout(self) -> str:
        git_folder = self._git_folder
        label = self.place.name if git_folder.name == ".git" else git_folder.stem
        return named(label, f"{git_folder}:{git_folder.stat().st_ino}")

    def own_name(self, hops: int = MOST_HOPS) -> str:
        """The project's name, from the repository alone.

        Logs hold it, so the rule must not change.
        """
        if self.kept_name:
            return self.kept_name
        if Path(self._origin_url).is_absolute():
            if hops and (source := Repository.around(Path(self._origin_url))):
                return source.own_name(hops - 1)
        elif address := as_written(self._origin_url):
            return name_of_address(address)
        return self.name_of_checkout()

    def is_marked(self, name: str) -> bool:
        return self.mark == f"{name} {self.remote}"

    def keep(self, name: str) -> None:
        """Write the project's name to the git config."""
        if name != self.kept_name:
            self._ask("config", "--local", _NAME_KEY, name)
        if not self.is_marked(name):
            self._ask("config", "--local", _MARK_KEY, f"{name} {self.remote}")

    @cached_property
    def _expanded_url(self) -> str:
        return self._url and (self._ask("remote", "get-url", "--", self._remote) or self._url)

    @cached_property
    def _source_path(self) -> Path | None:
        is_local = self._url and local_path(self._url)
        path = local_path(self._expanded_url) if is_local else None
        return _place(self.place / path) if path else None

    def _ask(self, *arguments: str) -> str | None:
        return ask_git(self._asked_in, *arguments)


def repository_name(folder: Path) -> str | None:
    """The name by which memories refer to the repository around a folder. It writes nothing."""
    repository = Repository.around(folder)
    return repository.own_name() if repository else None


def config_stamp(place: Path) -> str:
    """A value that changes with a repository's config. Empty where there is no repository."""
    for config in (place / ".git/config", place / "config"):
        with suppress(OSError):
            if config.with_name("HEAD").is_file():
                status = config.stat()
                return f"{status.st_ino}:{status.st_mtime_ns}:{status.st_size}"
    return ""


def _place(path: Path) -> Path:
    path = path.resolve()
    return path.parent if path.name == ".git" else path
