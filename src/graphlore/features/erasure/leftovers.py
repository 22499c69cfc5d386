"""Find the files that are in no chain: kept output, hooks' files, spools and lines set aside."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from graphlore.features.erasure.damage import matches
from graphlore.features.erasure.plan import Plan
from graphlore.features.erasure.search import Kept, Search
from graphlore.features.sessions.blobs import Blobs, is_blob_id
from graphlore.hooks.mailbox import digest
from graphlore.log.fragments import fragments_of
from graphlore.log.project_folders import project_folder
from graphlore.projection.provenance import FORGOTTEN_TEXT
from graphlore.runtime.hook_dispatch import OWNER_FILE
from graphlore.settings import Settings

_ID = re.compile(r"out-[0-9a-f]{16}|[a-z][a-z0-9]{11}")


def find_outputs(search: Search) -> None:
    mention, session, blobs = search.mention, search.session, Blobs(search.settings, search.name)
    search.plan.outputs |= search.elsewhere.outputs
    for blob in blobs.latest() if mention or session else ():
        said = [blob.source, _read(blobs.folder / f"{blob.id}.txt")] if mention else []
        if session in blob.sessions or (mention and mention.is_in(said)):
            search.plan.outputs.add(blob.id)
        elif mention and mention.is_hidden_in(said):
            search.keep(Kept.HIDDEN, blob.id)
    _find_files(search, blobs.folder.glob("*.draft"))


def erase_outputs(settings: Settings, project: str, plan: Plan) -> None:
    blobs = Blobs(settings, project)
    for id in filter(is_blob_id, plan.outputs):
        blobs.erase(id)


def find_hook_files(search: Search) -> None:
    _find_files(search, _hook_files(search.settings.home, search.name))


def erase_watches(home: Path, project: str) -> None:
    """A watch lists the files that memories name. The next hook makes it again."""
    for desk in _desks(home, project):
        for path in desk.glob("*.watch"):
            path.unlink(missing_ok=True)


def find_letters(search: Search) -> None:
    """In every spool, whichever server and key it waits for."""
    ids = search.ids
    for path, held in _letters(search.settings.home, search.name):
        is_blank = isinstance(held, dict) and held.get("text") == FORGOTTEN_TEXT
        if path.stem.partition("-")[2] in ids and not is_blank:
            search.plan.files.add(path.relative_to(search.settings.home).as_posix())
        else:
            _judge(search, path, held)


def find_lines_set_aside(search: Search) -> None:
    """Any erasure deletes them all. This is for what is nowhere else."""
    folder = project_folder(search.settings.home, search.name)
    for path in folder.glob("*.torn/*") if search.call.caller.has("admin") else ():
        if any(
            fragment.is_of(search.ids) or matches(search, fragment)
            for fragment in fragments_of([path])
        ):
            search.plan.files.add(path.relative_to(search.settings.home).as_posix())


def _find_files(search: Search, paths: Iterable[Path]) -> None:
    if search.mention or search.session or _cited(search):
        for path in paths:
            _judge(search, path, _read(path))


def _judge(search: Search, path: Path, held: Any) -> None:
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


def _desks(home: Path, project: str) -> Iterator[Path]:
    """This project's, and any that has yet to say whose it is."""
    for desk in home.glob("hooks/*"):
        owner = _read(desk / OWNER_FILE)
        if not isinstance(owner, dict) or owner.get("project") == project:
            yield desk


def _hook_files(home: Path, project: str) -> Iterator[Path]:
    for desk in _desks(home, project):
        paths = [*desk.glob("*box/*"), *desk.glob("sessions/*/*")]
        yield from (path for path in paths if path.suffix != ".lock")


def _letters(home: Path, project: str) -> Iterator[tuple[Path, Any]]:
    for path in home.glob("spool/*/*"):
        match _read(path) if path.suffix != ".lock" else None:
            case {"verb": verb, "arguments": {**arguments}}:
                if verb != "forget" and arguments.pop("project", None) == project:
                    yield path, arguments
            case str(torn):
                yield path, torn


def _read(path: Path) -> Any:
    """Its JSON, or else its text."""
    with suppress(FileNotFoundError, NotADirectoryError):
        text = path.read_text("utf-8", errors="replace")
        with suppress(ValueError, RecursionError):
            return text if path.suffix == ".txt" else json.loads(text)
        return text
    return None
