"""Recognises a repeated write whose first copy an older release or setting stored unmasked."""

from dataclasses import replace
from sqlite3 import Connection

from graphlore.features.privacy.arguments import masked_value
from graphlore.features.privacy.masking import is_masked
from graphlore.index import ledger
from graphlore.index.journal import Journal
from graphlore.projection import decisions
from graphlore.projection.decisions import Draft


def unmasked_twin(
    journal: Journal, db: Connection, agent: str, draft: Draft, given: Draft | None
) -> str | None:
    """The first copy's id. `given` is the draft before masking, if this machine masked it."""
    owner = agent if draft.private else None

    def content(of: Draft) -> str:
        return decisions.digest(journal.chain.keys, owner, "content", of.identity())

    if given:
        twin = ledger.with_content(db, content(given))
        return twin.id if twin else None
    if "ref" not in draft.body or not is_masked(draft.identity()):
        return None
    if ledger.with_content(db, content(draft)):
        return None
    ref = decisions.digest(journal.chain.keys, owner, "ref", draft.body["ref"])
    for id in ledger.with_ref(db, ref):
        if (event := journal.event(id, db)) and event.body:
            kept = {name: value for name, value in event.body.items() if name != "salt"}
            is_that_write = content(replace(draft, body=kept)) == event.links.get("content")
            hidden = replace(draft, body=masked_value("arguments", kept))
            if is_that_write and hidden.identity() == draft.identity():
                return id
    return None
