"""Send a new memory's conflicts with earlier notes to the inbox, as a proposal to replace them."""

from contextlib import suppress
from itertools import chain
from typing import Any

from pydantic import Field

from graphlore.errors import GraphloreError
from graphlore.features.learning.proposals import Proposal, is_usable, propose
from graphlore.index import statements
from graphlore.index.memory import Memory
from graphlore.recall.outdated import may_replace
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.project import Project
from graphlore.runtime.verb import Arguments, verb
from graphlore.text.plurals import counted
from graphlore.text.statements.revisions import revises, rivals

_MOST_REPLACED = 20
_MOST_IMPORTED = 500  # `consolidate` finds the conflicts among more


class Latest(Arguments):
    count: int = Field(ge=1, le=_MOST_IMPORTED)


def propose_conflicts(call: Call, arguments: Any, reply: Reply) -> Reply:
    if call.project.settings.conflicts_to_inbox:
        _propose_for(call.project, reply.data["id"])
    return reply


def propose_imported_conflicts(call: Call, arguments: Any, reply: Reply) -> Reply:
    if not (call.workspace.settings.conflicts_to_inbox and reply.data.get("imported")):
        return reply
    # Episodes and rules may have been written after what was imported.
    count = sum(reply.data.get(name, 0) for name in ("imported", "episodes", "rules"))
    if found := call.ask(check_conflicts, count=min(count, _MOST_IMPORTED)).data["conflicts"]:
        return reply.plus({"conflicts": found}, f"Sent {counted(found, 'conflict')} to the inbox.")
    return reply


@verb(effect="writes", operation="create", reach="service", is_slow=True)
def check_conflicts(call: Call, arguments: Latest) -> Reply:
    """Propose the conflicts of the latest memories. An imported one may be the earlier side."""
    project = call.project
    project.journal.refresh()
    now = project.journal.present()
    with project.journal.reading() as db:
        ids = statements.latest_stating(db, arguments.count)
    memories = filter(None, map(project.memory, ids if project.settings.conflicts_to_inbox else ()))
    stating = list(filter(statements.stated, memories))
    with project.journal.reading() as db:
        later = statements.may_revise(db, statements.clues_of_notes(db, stating), now)
    newer = dict.fromkeys(chain((each.id for each in stating), *later.values()))
    return Reply({"conflicts": sum(_propose_for(project, id) for id in newer)}, "")


def _propose_for(project: Project, id: str) -> bool:
    """A failure here does not fail the write that led to it."""
    newer = project.memory(id)
    if not (newer and (earlier := _in_conflict(project, newer))):
        return False
    kind = newer.kind if newer.is_note else earlier[-1].kind
    text, about = statements.stated(newer), newer.body.get("about", ())
    replaced = [memory.id for memory in earlier[-_MOST_REPLACED:]]
    proposal = Proposal("contradiction", text, [newer.id], kind, replaced, about, newer.at)
    with suppress(GraphloreError):
        return bool(project.write(lambda log: propose(log, proposal)))
    return False


def _in_conflict(project: Project, newer: Memory) -> list[Memory]:
    """The shared notes that still hold, and that `newer` revises or rivals, oldest first."""
    is_lasting = not (newer.expires_at or newer.is_foreign or "twin" in newer.event.links)
    if not (is_lasting and (said := statements.stated(newer))):
        return []
    with project.journal.reading() as db:
        ids = statements.may_be_revised(db, said, newer.at) - {newer.id}
        ids = {id for id in ids if is_usable(db, id)}
    found = [
        older
        for older in filter(None, map(project.memory, ids))
        if may_replace(newer, older) and not (older.expires_at or older.cited_place)
        if any(test(said, statements.stated(older)) for test in (revises, rivals))
    ]
    with project.journal.reading() as db:
        found = [older for older in found if not statements.are_compatible(db, newer, older)]
    return sorted(found, key=lambda memory: (memory.at, memory.event.seq))
