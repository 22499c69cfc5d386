"""Send a new memory's conflicts with earlier notes to the inbox, as a proposal to replace them."""

from contextlib import suppress
from typing import Any

from graphlore.errors import GraphloreError
from graphlore.features.learning.proposals import Proposal, is_usable, propose
from graphlore.index import statements
from graphlore.index.memory import Memory
from graphlore.recall.outdated import may_replace
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.project import Project
from graphlore.text.statements.revisions import revises, rivals

_MOST_REPLACED = 20


def propose_conflicts(call: Call, arguments: Any, reply: Reply) -> Reply:
    """A failure here does not fail the write."""
    project = call.project
    newer = project.memory(reply.data["id"]) if project.settings.conflicts_to_inbox else None
    if newer and (earlier := _in_conflict(project, newer)):
        kind = newer.kind if newer.is_note else earlier[-1].kind
        text, about = statements.stated(newer), newer.body.get("about", ())
        replaced = [memory.id for memory in earlier[-_MOST_REPLACED:]]
        proposal = Proposal("contradiction", text, [newer.id], kind, replaced, about, newer.at)
        with suppress(GraphloreError):
            project.write(lambda log: propose(log, proposal))
    return reply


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
    return sorted(found, key=lambda memory: (memory.at, memory.event.seq))
