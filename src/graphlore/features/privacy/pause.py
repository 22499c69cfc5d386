"""`pause` and `resume`. Past pauses are recorded, so that no later import fills the gap."""

from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pydantic import Field

from graphlore.errors import Forbidden
from graphlore.hooks.pause import is_any_paused, is_paused, marker, scope_name
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.extension import Extension, Proceed
from graphlore.runtime.verb import Arguments, verb
from graphlore.store.changes import FOREVER
from graphlore.text.times.moments import stamp
from graphlore.util.files import make_private_folder, replace_file
from graphlore.util.lock import Lock

_PAST = "pauses"


class Pause(Arguments):
    everywhere: bool = Field(False, description="Every project on this machine")


@verb(effect="writes", reach="local", section="Write")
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


@verb(effect="writes", reach="local", section="Write")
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


def _refuse_while_paused(call: Call, proceed: Proceed, arguments: Any) -> Reply:
    is_an_agents = call.workspace.is_serving and not call.provenance.at  # else a hook has checked
    if is_an_agents and _is_paused_for(call):
        raise Forbidden("nothing was kept: the user has paused memory; carry on without it")
    return proceed(arguments)


def _mention_pause(call: Call, arguments: Any, reply: Reply) -> Reply:
    return reply.plus({"paused": True}, "paused: true") if _is_paused_for(call) else reply


REFUSED_WHILE_PAUSED = Extension("agent", around=_refuse_while_paused)
MENTIONS_PAUSE = Extension("agent", section=_mention_pause)


def _is_paused_for(call: Call) -> bool:
    home = call.workspace.settings.home
    return is_any_paused(home) and is_paused(
        home, call.project_name or call.workspace.default_project
    )


def pauses(home: Path, project: str) -> list[tuple[datetime, datetime]]:
    """The start and end of each pause that applied to the project."""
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


def carry_over_pauses(home: Path, project: str, to: str) -> None:
    """What was off the record stays so when its project is renamed or merged."""
    with _lock(home).held():
        past = [home / _PAST / scope_name(name) for name in (project, to)]
        lines = {line for path in past if path.exists() for line in path.read_text().splitlines()}
        if lines:
            replace_file(past[1], "".join(f"{line}\n" for line in sorted(lines)).encode())
        old, new = Path(marker(home, project)), Path(marker(home, to))
        if old.exists():
            old.unlink() if new.exists() else old.replace(new)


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
