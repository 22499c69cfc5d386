"""Edits another tool's configuration file, and leaves the rest of it as it was."""

import json
import os
import re
import stat
from codecs import BOM_UTF8
from collections.abc import Callable
from copy import deepcopy
from pathlib import Path
from typing import Any, Literal

from graphlore.util.files import replace_file

Outcome = Literal["created", "updated", "removed", "unchanged"]

_NEW_FILE_MODE = 0o644


def read(path: Path) -> str:
    """Raises ValueError if it is not UTF-8. A file that is not there is empty."""
    try:
        return path.read_bytes().decode("utf-8-sig").replace("\r\n", "\n")
    except FileNotFoundError:
        return ""


def rewrite(path: Path, change: Callable[[str], str], dry_run: bool) -> Outcome:
    """Its line ends, byte order mark, mode and links stay. A file left with nothing is removed."""
    before = read(path)
    after = change(before)
    if after == before:
        return "unchanged"
    is_emptied = not after.strip() and not path.is_symlink()
    outcome: Outcome = "removed" if is_emptied else "updated" if path.exists() else "created"
    if dry_run:
        return outcome
    if is_emptied:
        path.unlink()
        return outcome
    target = Path(os.path.realpath(path))
    old, mode = b"", _NEW_FILE_MODE
    if target.exists():
        old, mode = target.read_bytes(), stat.S_IMODE(target.stat().st_mode)
        if not mode & stat.S_IWUSR:
            raise PermissionError("it is read-only")
    data = after.replace("\n", "\r\n" if b"\r\n" in old else "\n").encode()
    target.parent.mkdir(parents=True, exist_ok=True)
    replace_file(target, BOM_UTF8 * old.startswith(BOM_UTF8) + data)
    target.chmod(mode)
    return outcome


def parse(path: Path, text: str) -> Any:
    """JSON or TOML, as a mapping that can be changed. Raises ValueError."""
    if path.suffix == ".toml":
        import tomlkit

        try:
            return tomlkit.parse(text)
        except tomlkit.exceptions.TOMLKitError as error:
            raise ValueError(f"it is not TOML: {error}") from None
    try:
        document = json.loads(text.strip() or "{}", object_pairs_hook=_without_repeats)
    except (json.JSONDecodeError, RecursionError) as error:
        raise ValueError(f"it is not plain JSON: {error}") from None
    if not isinstance(document, dict):
        raise ValueError("it is not a JSON object")
    return document


def edited(path: Path, change: Callable[[Any], None], text: str) -> str:
    document = parse(path, text)
    before = deepcopy(document)
    change(document)
    if document == before:
        return text
    if path.suffix == ".toml":
        written = str(document.as_string()).rstrip("\n") + "\n"
        parse(path, written)  # some layouts cannot take another table
        return written
    if not document and not path.is_symlink():
        return ""
    indent = re.search(r"\n([ \t]+)\S", text)
    written = json.dumps(document, indent=indent[1] if indent else 2, ensure_ascii=False)
    written = written.encode(errors="backslashreplace").decode()  # half an emoji stays an escape
    return written + "\n" * (not text or text.endswith("\n"))


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(members := dict(pairs)) < len(pairs):
        raise ValueError("it has a key twice, and writing it again would lose one")
    return members
