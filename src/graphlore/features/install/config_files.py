"""Edits another tool's configuration file, and leaves the rest of it as it was."""

import json
import os
import stat
from codecs import BOM_UTF8
from collections.abc import Callable
from copy import deepcopy
from pathlib import Path
from typing import Any, Literal

from graphlore.features.install import jsonc
from graphlore.util.files import replace_file

Outcome = Literal["created", "updated", "removed", "unchanged"]

_NEW_FILE_MODE = 0o644
_TAKE_COMMENTS = (".vscode", ".cursor", ".gemini")  # the folders of clients that read such JSON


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
    is_strict = not (path.parent.name in _TAKE_COMMENTS or path.stem == "opencode")
    try:
        document = jsonc.loads(text, is_strict)
    except (json.JSONDecodeError, RecursionError) as error:
        raise ValueError(f"it is not {'plain ' * is_strict}JSON: {error}") from None
    if not isinstance(document, dict):
        raise ValueError("it is not a JSON object")
    return document


def edited(path: Path, change: Callable[[Any], None], text: str, keep_empty: bool = False) -> str:
    """The text after a change to its document. It is empty if nothing is left to keep."""
    document = parse(path, text)
    before = deepcopy(document)
    change(document)
    if document == before:
        return text
    if path.suffix == ".toml":
        if new := [k for k, v in document.items() if k not in before and not isinstance(v, dict)]:
            # tomlkit would put these before the first table, and part it from its comment.
            lines = "".join(f"{key} = {document.item(key).as_string()}\n" for key in new)
            return edited(path, change, lines + text)
        written = str(document.as_string()).strip("\n") + "\n"
        parse(path, written)  # some layouts cannot take another table
        return written
    written = jsonc.updated(text, document)
    is_kept = document or keep_empty or path.is_symlink() or jsonc.has_comments(written)
    return written if is_kept else ""
