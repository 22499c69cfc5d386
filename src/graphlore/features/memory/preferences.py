"""`prefer`: a user's own preferences, stored on this machine and shown in every repository."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from pydantic import Field

from graphlore.features.memory.remember import remember
from graphlore.index import ledger
from graphlore.recall.budget import clipped, pack
from graphlore.recall.hits import read_hit
from graphlore.recall.lines import hit_line
from graphlore.recall.outdated import with_updates
from graphlore.recall.receipts import leave_receipt
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.extension import Proceed
from graphlore.runtime.verb import Arguments, verb
from graphlore.runtime.workspace import Workspace
from graphlore.store.contract import View
from graphlore.text.fence import fenced
from graphlore.util.validation import Name, Text

PERSONAL = "personal-preferences"  # the project

_TOKENS, _LINE_TOKENS, _MOST = 400, 80, 30


class Prefer(Arguments):
    text: Text | None = None
    key: Name | None = Field(None, description="Names a preference; its next value replaces it")


@verb("text", effect="writes", reach="more", runs="agent", section="Write")
def prefer(call: Call, arguments: Prefer) -> Reply:
    """Save a preference of the user's that holds in every repository. With no text, list them."""
    if arguments.text:
        given = {"text": arguments.text, "kind": "preference", "key": arguments.key}
        return remember.call(call.workspace, given | {"project": PERSONAL})
    hits = preferences(call.workspace)
    if not hits:
        return Reply({"hits": []}, "No personal preferences are kept; `prefer TEXT` adds one.")
    closing_line = f"To drop one, `retract` or `forget` it in the project {PERSONAL}."
    return Reply({"hits": hits}, f"{fenced([hit['line'] for hit in hits])}\n{closing_line}")


def preferences(workspace: Workspace, session: str | None = None) -> list[dict[str, Any]]:
    """The latest preferences, each with its `line`.

    For a session, only those that fit its budget.
    """
    if not workspace.has_project(PERSONAL):
        return []
    with _without_server(workspace) as local:
        project, agent = local.project(PERSONAL), local.settings.agent
        project.journal.refresh()
        now = project.journal.present()
        with project.journal.reading() as db:
            ids = ledger.current(db, now, None, False, _MOST, agent)
        hits = [hit for id in ids if (hit := read_hit(project, id, now))]
        hits = with_updates(project, hits, View(now, now, agent=agent))
        hits = [clipped(hit, _LINE_TOKENS) for hit in hits]
        if session:
            hits = pack(hits, _TOKENS, lambda some: fenced(list(map(hit_line, some))))
        leave_receipt(project, agent, "prefer", hits, session=session)
    return [hit.as_json() | {"line": hit_line(hit)} for hit in hits]


def keep_personal(call: Call, proceed: Proceed, arguments: Any) -> Reply:
    """Run calls for the personal project locally, since a team server would share it."""
    if call.project_name != PERSONAL or call.has_log:
        return proceed(arguments)
    with _without_server(call.workspace) as local:
        verb = local.catalog.all_verbs[call.name]
        return verb.call(local, arguments.model_dump(mode="json", exclude_defaults=True))


@contextmanager
def _without_server(workspace: Workspace) -> Iterator[Workspace]:
    """This machine's own workspace, even when a team server is set."""
    if not workspace.settings.server:
        yield workspace
        return
    settings = workspace.settings.model_copy(update={"server": None})
    with closing(Workspace(settings, workspace.catalog, folder=workspace.folder)) as local:
        yield local
