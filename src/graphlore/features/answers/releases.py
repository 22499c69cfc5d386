"""What a working copy says of the whole project: its releases, and the toolchain that it needs."""

import re
from datetime import UTC, datetime

from pydantic import BaseModel, ConfigDict

from graphlore.checkout.repository import Repository
from graphlore.checkout.working_copy import Checkout

_MOST_LINE_CHARS = 120
_TAG = re.compile(r"(?P<seconds>\d{1,10}) (?P<name>(?P<start>.*?)(?P<version>\d++\.\d.*))")
# The toolchain, a manifest, and the line of it that names the lowest version.
_REQUIREMENTS = (
    ("python", "pyproject.toml", r"(?:requires-)?python\s*="),
    ("python", "setup.cfg", r"python_requires\s*="),
    ("python", "setup.py", r"python_requires\s*="),
    ("rust", "Cargo.toml", r"rust-version\s*="),
    ("node", "package.json", r'"node"\s*:\s*"[\d<>=^~]'),
    ("go", "go.mod", r"go \d"),
)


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
    listing = "for-each-ref", "--merged=HEAD", "--sort=-v:refname", "--sort=-creatordate"
    listed = repository.git(
        *listing, "--format=%(creatordate:unix) %(refname:strip=2)", "refs/tags"
    )
    tags = list(filter(None, map(_TAG.fullmatch, (listed or "").splitlines())))
    wanted = version and version.removeprefix("v")
    for number, tag in enumerate(tags):
        if not wanted or tag["version"] in (wanted, f"{wanted}.0"):
            earlier = (each["name"] for each in tags[number + 1 :] if each["start"] == tag["start"])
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
    found = []
    for name, path, pattern in _REQUIREMENTS:
        is_wanted = (toolchain or name).startswith(name) and not checkout.ignored().has(path)
        source = checkout.source(path) if is_wanted else None
        lines = source.data.decode(errors="replace").splitlines() if source else []
        found += [
            f"{path}:{number} has {line.strip()[:_MOST_LINE_CHARS]}"
            for number, line in enumerate(lines, 1)
            if re.match(pattern, line.strip())
        ][:1]
    return found
