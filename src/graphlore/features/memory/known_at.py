"""Says so when `known_at` is earlier than everything that was recorded, as after an import."""

from graphlore.features.memory.recall import Recall
from graphlore.index import ledger
from graphlore.index.memory import recorded_at
from graphlore.recall.hits import iso
from graphlore.reply import Reply
from graphlore.runtime.call import Call


def explain_early_date(call: Call, arguments: Recall, reply: Reply) -> Reply:
    if not arguments.known_at or arguments.projects or arguments.max_tokens:
        return reply
    journal = call.project.journal
    with journal.reading() as db:
        first = next((journal.event(id, db) for id in ledger.first_ids(db, 1)), None)
    if first is None or (began := recorded_at(first)) <= arguments.known_at:
        return reply
    note = f"Recording began on {began:%Y-%m-%d}. For what held before that, ask with as_of."
    return reply.plus({"recorded_from": iso(began)}, note)
