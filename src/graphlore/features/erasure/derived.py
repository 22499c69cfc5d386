"""Find the records derived from those being erased, and those they were copied from."""

from functools import partial
from sqlite3 import Connection

from graphlore.features.erasure.plan import Plan, reached
from graphlore.features.erasure.rules import rules_of
from graphlore.index import ledger
from graphlore.index.journal import Journal
from graphlore.runtime.call import Call
from graphlore.runtime.project import Project


def add_derived(call: Call, project: Project, plan: Plan) -> None:
    """Apply every feature's rule until none has anything new to look at."""
    rules = [*(each.derived for each in rules_of(call) if each.derived), _parts_of]
    seen = {rule: Plan() for rule in rules}
    while rule := next((rule for rule in rules if plan - seen[rule]), None):
        plan.add(rule(call, project, plan - seen[rule]))
        seen[rule].add(plan)


def with_duplicates(call: Call, journal: Journal, id: str) -> set[str]:
    """A memory and its hidden repeats. Recall would show the next once the first was erased."""
    return {id}.union(*(each.duplicates(journal, id) for each in rules_of(call) if each.duplicates))


def with_quotes(call: Call, journal: Journal, ids: set[str]) -> set[str]:
    """These events, and all that exist only to quote them or remark on them."""
    quotes = [each.quotes(journal) for each in rules_of(call) if each.quotes]
    with journal.reading() as db:

        def attached(id: str) -> set[str]:
            standing = ledger.standing(db, id)
            found = set(ledger.later_parts(db, id)).union(*(each.get(id, ()) for each in quotes))
            return found | {standing.retraction} if standing and standing.retraction else found

        return reached(ids, attached)


def _parts_of(call: Call, project: Project, erased: Plan) -> Plan:
    with project.journal.reading() as db:
        return Plan(reached(erased.events, partial(_parts, db)))


def _parts(db: Connection, id: str) -> set[str]:
    standing = ledger.standing(db, id)
    return set(filter(None, [standing.retraction, *ledger.parts(db, id)])) if standing else set()
