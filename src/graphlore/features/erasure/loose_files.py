"""Search the files that are in no chain: hooks' files, spools, and lines set aside."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from graphlore.features.erasure.damaged_lines import matches
from graphlore.features.erasure.search import Kept, Search
from graphlore.hooks.mailbox import digest
from graphlore.log.fragments import fragments_of
from graphlore.log.project_folders import project_folder
from graphlore.projection.provenance import FORGOTTEN_TEXT
from graphlore.runtime.hook_dispatch import OWNER_FILE

_ID = re.compile(r"out-[0-9a-f]{16}|[a-z][a-z0-9]{11}")


def find_hook_files(search: Search) -> None:
    find_files(search, _hook_files(search.settings.home, search.name))


def erase_watches(home: Path, project: str) -> None:
    """A watch lists the files that memories name. The next hook makes it again."""
    for folder in _hook_folders(home, project):
        for path in folder.glob("*.watch"):
            path.unlink(missing_ok=True)


def find_spooled(search: Search) -> None:
    """Search every spool, whichever server and key it is for."""
    ids = search.ids
    for path, held in _spooled_calls(search.settings.home, search.name):
        is_blank = isinstance(held, dict) and held.get("text") == FORGOTTEN_TEXT
        if path.stem.partition("-")[2] in ids and not is_blank:
            search.plan.files.add(path.relative_to(search.settings.home).as_posix())
        else:
            _add_if_matching(search, path, held)


def find_lines_set_aside(search: Search) -> None:
    """Every erasure deletes all such lines. This finds a match that exists only among them."""
    folder = project_folder(search.settings.home, search.name)
    for path in folder.glob("*.torn/*") if search.call.caller.has("admin") else ():
        if any(
            fragment.is_of(search.ids) or matches(search, fragment)
            for fragment in fragments_of([path])
        ):
            search.plan.files.add(path.relative_to(search.settings.home).as_posix())


def find_files(search: Search, paths: Iterable[Path]) -> None:
    """Add to the plan those of these files that match, or that cite something being erased."""
    if search.mention or search.session or _cited(search):
        for path in paths:
            _add_if_matching(search, path, read_file(path))


def _add_if_matching(search: Search, path: Path, held: Any) -> None:
    fields = held if isinstance(held, dict) else {"torn": held}
    mention, session, said = search.mention, search.session, list(fields.values())
    name = path.relative_to(search.settings.home).as_posix()
    if (
        (session and (path.parent.name == digest(session) or fields.get("session") == session))
        or (mention and mention.is_in(said))  # the fields' names are ours
        or not _cited(search).isdisjoint(_ID.findall(json.dumps(held)))
    ):
        search.plan.files.add(name)
    elif mention and mention.is_hidden_in(said):
        search.keep(Kept.HIDDEN_IN_FILE, name)


def _cited(search: Search) -> set[str]:
    return search.plan.tool_calls | search.plan.outputs | search.elsewhere.tool_calls


def _hook_folders(home: Path, project: str) -> Iterator[Path]:
    """This project's folders under `hooks/`, and any whose project is not yet recorded."""
    for folder in home.glob("hooks/*"):
        owner = read_file(folder / OWNER_FILE)
        if not isinstance(owner, dict) or owner.get("project") == project:
            yield folder


def _hook_files(home: Path, project: str) -> Iterator[Path]:
    for folder in _hook_folders(home, project):
        paths = [*folder.glob("*box/*"), *folder.glob("sessions/*/*")]
        yield from (path for path in paths if path.suffix != ".lock")


def _spooled_calls(home: Path, project: str) -> Iterator[tuple[Path, Any]]:
    for path in home.glob("spool/*/*"):
        match read_file(path) if path.suffix != ".lock" else None:
            case {"verb": verb, "arguments": {**arguments}}:
                if verb != "forget" and arguments.pop("project", None) == project:
                    yield path, arguments
            case str(torn):
                yield path, torn


def read_file(path: Path) -> Any:
    """The file's JSON, or else its text. None if it is gone."""
    with suppress(FileNotFoundError, NotADirectoryError):
        text = path.read_text("utf-8", errors="replace")
        with suppress(ValueError, RecursionError):
            return text if path.suffix == ".txt" else json.loads(text)
        return text
    return None
