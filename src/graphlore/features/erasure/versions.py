"""Find the memories that replaced some memories, or that those replaced."""

from graphlore.features.erasure.plan import reached
from graphlore.index import ledger
from graphlore.index.journal import Journal


def versions_of(journal: Journal, ids: set[str], agent: str) -> set[str]:
    """The memories joined to these by a key or by supersession, even through a forgotten one."""
    seen_keys: set[str | None] = set()
    with journal.reading() as db:

        def next_to(id: str) -> set[str]:
            key, successor = ledger.key_and_successor(db, id)
            others = ledger.superseded_or_with_key(db, id, None if key in seen_keys else key)
            seen_keys.add(key)
            event = journal.event(id, db)  # the ledger keeps only one successor of each
            older = event.links.get("supersedes", ()) if event else ()
            return set(filter(None, [successor, *older, *others]))

        family = (ledger.standing_for(db, id, agent) for id in reached(ids, next_to) - ids)
        return {memory.id for memory in family if memory and not memory.tombstone}
