"""What lies beside the agent, in no chain: blobs, hooks' inboxes and notes, and spools."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from graphlore.capture.blobs import Blobs, is_blob_id
from graphlore.capture.hooks.dispatch import OWNER_FILE
from graphlore.hook.desk import digest
from graphlore.settings import Settings
from graphlore.trust.erasure.mentions import Mention
from graphlore.trust.erasure.plan import Plan
from graphlore.verbs.withdraw import Forget

_ID = re.compile(r"out-[0-9a-f]{16}|[a-z][a-z0-9]{11}")


def add_leftovers(settings: Settings, project: str, asked: Forget, plan: Plan) -> None:
    mention = Mention(asked.entity) if asked.entity else None
    blobs, home = Blobs(settings, project), settings.home
    for blob in blobs.latest() if mention or asked.session else ():
        said = [blob.source, _read(blobs.folder / f"{blob.id}.txt")] if mention else []
        if asked.session in blob.sessions or (mention and mention.is_in(said)):
            plan.outputs.add(blob.id)
    ids = plan.tool_calls | plan.outputs

    def holds_it(path: Path, held: Any) -> bool:
        fields = held if isinstance(held, dict) else {"torn": held}
        is_of_session = path.parent.name == digest(asked.session)
        if asked.session and (is_of_session or fields.get("session") == asked.session):
            return True
        if mention and mention.is_in(list(fields.values())):  # the fields' names are ours
            return True
        return not ids.isdisjoint(_ID.findall(json.dumps(held)))

    if ids or mention or asked.session:
        paths = [*blobs.folder.glob("*.draft"), *_hook_files(home, project)]
        for path, held in [*((path, _read(path)) for path in paths), *_letters(home, project)]:
            if holds_it(path, held):
                plan.files.add(path.relative_to(home).as_posix())


def erase_leftovers(settings: Settings, project: str, plan: Plan) -> None:
    blobs = Blobs(settings, project)
    for id in filter(is_blob_id, plan.outputs):
        blobs.erase(id)
    # A watch lists the files that memories name. The next hook makes it again.
    watches = [path for desk in _desks(settings.home, project) for path in desk.glob("*.watch")]
    for path in [*(settings.home / name for name in plan.files), *watches]:
        path.unlink(missing_ok=True)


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
