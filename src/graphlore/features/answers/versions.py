"""What a working copy says of the whole project: its releases, and the versions that it needs."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime

from pydantic import BaseModel, ConfigDict

from graphlore.checkout.repository import Repository
from graphlore.checkout.working_copy import Checkout

_MOST_LINE_CHARS = 120
_TAG = re.compile(r"(?P<seconds>\d{1,10}) (?P<name>(?P<start>.*?)(?P<version>\d++\.\d.*))")
_FINAL = re.compile(r"[\d.]+")  # no alpha, and no release candidate
# The toolchain, a manifest, and the line of it that names the lowest version.
_REQUIREMENTS = (
    ("python", "pyproject.toml", r"(?:requires-)?python\s*="),
    ("python", "setup.cfg", r"python_requires\s*="),
    ("python", "setup.py", r"python_requires\s*="),
    ("rust", "Cargo.toml", r"rust-version\s*="),
    ("node", "package.json", r'"node"\s*:\s*"[\d<>=^~]'),
    ("go", "go.mod", r"go \d"),
)
_MANIFESTS = (*dict.fromkeys(path for _, path, _ in _REQUIREMENTS), "requirements.txt")
# After a package's name: `= "4.5"`, `>=1.2`, `": "^18"` or `/v2 v2.4.0`.
_WITH_A_VERSION = r"""(?:/v\d+)?(?:\[[\w, -]*+\])?["']?(?:\s*+[=<>~!:][^\d\n]{0,20}| v)\d"""


class Release(BaseModel):
    model_config = ConfigDict(defer_build=True)

    tag: str
    at: datetime
    previous: str | None = None  # the tag before it, if its own commits are asked for
    commits: int  # its own, or else those since

    @property
    def range(self) -> str:
        if self.previous:
            return f"refs/tags/{self.previous}..refs/tags/{self.tag}"
        return f"refs/tags/{self.tag}..HEAD"


def release(repository: Repository, version: str | None, with_its_own: bool) -> Release | None:
    """The tag of this version, or the latest tag of a version that HEAD contains."""
    # Of two tags with one date, 1.2.0 is later than 1.2.0-rc.1.
    order = "--sort=-v:refname", "--sort=-creatordate"
    listing = "-c", "versionsort.suffix=-", "for-each-ref", "--merged=HEAD", *order
    listed = repository.git(
        *listing, "--format=%(creatordate:unix) %(refname:strip=2)", "refs/tags"
    )
    tags = list(filter(None, map(_TAG.fullmatch, (listed or "").splitlines())))
    tags = [tag for tag in tags if "/" not in tag["start"]] or tags  # `tools/v1.2` is a part's
    wanted = version and version.removeprefix("v")
    for number, tag in enumerate(tags):
        if not wanted or tag["version"] in (wanted, f"{wanted}.0"):
            earlier = (
                each["name"]
                for each in tags[number + 1 :]
                if each["start"] == tag["start"] and _FINAL.fullmatch(each["version"])
            )
            found = Release(
                tag=tag["name"],
                at=datetime.fromtimestamp(int(tag["seconds"]), UTC),
                previous=next(earlier, None) if with_its_own else None,
                commits=0,
            )
            count = repository.line("rev-list", "--count", "--no-merges", found.range, "--")
            return found.model_copy(update={"commits": int(count)}) if count else None
    return None


def requirements(checkout: Checkout, toolchain: str | None) -> list[str]:
    """The lines of the root's manifests that name a toolchain's version, each with its place."""
    return [
        line
        for name, path, pattern in _REQUIREMENTS
        if (toolchain or name).startswith(name)
        for line in _first_lines(checkout, path, [rf"^\s*{pattern}"])
    ]


def dependency_lines(checkout: Checkout, words: list[str]) -> list[str]:
    """The lines of those manifests that give a version to a package with one of these names."""
    patterns = [rf"(?i)(?<![\w.-]){re.escape(word)}{_WITH_A_VERSION}" for word in words]
    return [line for path in _MANIFESTS for line in _first_lines(checkout, path, patterns)]


def _first_lines(checkout: Checkout, path: str, patterns: list[str]) -> Iterator[str]:
    source = None if checkout.ignored().has(path) else checkout.source(path)
    lines = source.data.decode(errors="replace").splitlines() if source else []
    for pattern in patterns:
        for number, line in enumerate(lines, 1):
            if len(line) <= _MOST_LINE_CHARS and re.search(pattern, line):
                yield f"{path}:{number} has {line.strip()}"
                break
