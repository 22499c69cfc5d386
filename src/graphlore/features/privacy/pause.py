"""Pausing and resuming. Past pauses are kept too, so that no later import fills the gap."""

from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pydantic import Field

from graphlore.errors import Forbidden
from graphlore.hooks.pause import is_any_paused, is_paused, marker, scope_name
from graphlore.runtime.verb import Arguments, Call, Proceed, Reply, Verb, verb
from graphlore.store.changes import FOREVER
from graphlore.text.moments import stamp
from graphlore.util.files import Lock, make_private_folder, replace_file

_PAST = "pauses"
_CONCERNED = ("remember", "link", "finding_report", "handoff", "status", "kept")


class Pause(Arguments):
    everywhere: bool = Field(False, description="Every project on this machine")


@verb(effect="writes", reach="local")
def pause(call: Call, arguments: Pause) -> Reply:
    """Take work off the record: hooks capture nothing and agents cannot remember, until `resume`.
    Recall still answers."""
    home, project = call.workspace.settings.home, _scope(call, arguments)
    path = Path(marker(home, project))
    with _lock(home).held():
        make_private_folder(path.parent)
        if not path.exists():
            replace_file(path, stamp(datetime.now(UTC)).encode())
    where, undo = (f"in {project}", "resume") if project else ("everywhere", "resume --everywhere")
    return Reply({"paused": True}, f"Paused {where}: nothing is captured until `graphlore {undo}`.")


@verb(effect="writes", reach="local")
def resume(call: Call, arguments: Pause) -> Reply:
    """Go back on the record after `pause`."""
    home, project = call.workspace.settings.home, _scope(call, arguments)
    path, past = Path(marker(home, project)), home / _PAST / scope_name(project)
    with _lock(home).held():
        if was_paused := path.exists():
            line = f"{stamp(_since(path))} {stamp(datetime.now(UTC))}\n".encode()
            replace_file(past, (past.read_bytes() if past.exists() else b"") + line)
            path.unlink()
        with suppress(OSError):  # another pause holds
            path.parent.rmdir()
    if is_paused(home):
        return Reply({"paused": True}, "Still paused everywhere; run `resume --everywhere`.")
    if is_paused(home, call.project_name or call.workspace.default_project):
        return Reply({"paused": True}, "This project has a pause of its own; run `resume`.")
    return Reply({"paused": False}, "Resumed." if was_paused else "It was not paused.")


def respect_pause(verb: Verb[Any], call: Call, proceed: Proceed, arguments: Any) -> Reply:
    """An agent's own notes are refused during a pause, and `status` and `kept` tell of it."""
    home = call.workspace.settings.home
    if verb.name not in _CONCERNED or not call.is_beside_the_agent:
        return proceed(arguments)
    if not is_any_paused(home):
        return proceed(arguments)
    if not is_paused(home, call.project_name or call.workspace.default_project):
        return proceed(arguments)
    if verb.effect == "reads":
        reply = proceed(arguments)
        return Reply(reply.data | {"paused": True}, f"{reply.text}\npaused: true", reply.ok)
    if call.workspace.is_serving and not call.provenance.at:  # else a hook saw it beforehand
        raise Forbidden("nothing was kept: the user has paused memory; carry on without it")
    return proceed(arguments)


def pauses(home: Path, project: str) -> list[tuple[datetime, datetime]]:
    """When work in the project was off the record."""
    spans = []
    for scope in (None, project):
        with suppress(FileNotFoundError):
            spans.append((_since(Path(marker(home, scope))), FOREVER))
        with suppress(FileNotFoundError):
            times = map(
                datetime.fromisoformat, (home / _PAST / scope_name(scope)).read_text().split()
            )
            spans += zip(times, times, strict=False)
    return spans


def _scope(call: Call, arguments: Pause) -> str | None:
    return None if arguments.everywhere else call.project_name or call.workspace.default_project


def _since(path: Path) -> datetime:
    try:
        return datetime.fromisoformat(path.read_text().strip()).astimezone(UTC)
    except ValueError:  # made by hand
        return datetime.fromtimestamp(path.stat().st_mtime, UTC)


def _lock(home: Path) -> Lock:
    make_private_folder(home / _PAST)
    return Lock(home / _PAST / "lock")
