"""The names of projects, and of their folders in the home."""

import hashlib
import re
from contextlib import suppress
from pathlib import Path


def project_folder(home: Path, project: str) -> Path:
    """A folder whose name is safe, and distinct even where letter case is ignored."""
    return home / "projects" / named(project, project, digits=12)


def has_log(home: Path, project: str) -> bool:
    """False for the folder that a project leaves behind when it is moved or deleted."""
    folder = project_folder(home, project)
    return (folder / "log").is_dir() or (folder / "log.head").exists()


def has_history(home: Path, project: str) -> bool:
    """Whether its log holds more than the line that every log begins with."""
    segments = project_folder(home, project).glob("log/*.jsonl")
    with suppress(OSError, ValueError), min(segments).open("rb") as first:
        first.readline()
        return bool(first.read(1))
    return False


def named(label: str, identity: str, digits: int = 8) -> str:
    """Such as `shop-1f0c22ab`: the label for people, and a digest that tells namesakes apart."""
    slug = re.sub(r"[^a-z0-9]+", "-", label.lower()).strip("-")[:40] or "project"
    digest = hashlib.sha256(identity.encode(errors="backslashreplace")).hexdigest()
    return f"{slug}-{digest[:digits]}"


def name_of_folder(folder: Path) -> str:
    return named(folder.name, str(folder))


def name_of_address(address: str) -> str:
    return named(address.rpartition("/")[2], address)


def label_of(project: str) -> str | None:
    """The label of a generated name such as `shop-1f0c22ab`. None if the user chose the name."""
    match = re.fullmatch(r"([a-z0-9-]+)-[0-9a-f]{8}", project)
    return match[1] if match else None
