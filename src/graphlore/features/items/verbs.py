"""The services that read items. Items are written with `remember`."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Annotated, NamedTuple

from pydantic import AfterValidator, Field

from graphlore.errors import ModelUnavailable, StoreUnavailable
from graphlore.features.items import filters, tables
from graphlore.index import ledger
from graphlore.index.memory import Memory
from graphlore.log.event import Json
from graphlore.projection import decisions
from graphlore.recall.hits import Hit, iso, read_hit
from graphlore.recall.receipts import leave_receipt
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.project import Project
from graphlore.runtime.verb import Arguments, verb
from graphlore.store.contract import Probe, View
from graphlore.text.terms import query_terms
from graphlore.text.times.moments import stamp
from graphlore.util.validation import Meta, Query

_AT_ONCE = 1000


class Scope(Arguments):
    private: bool = False

    def owner(self, call: Call) -> str | None:
        return call.agent if self.private else None


class Get(Scope):
    namespace: list[str]
    name: str


class Search(Scope):
    prefix: list[str]
    query: Query | None = None
    filter: Annotated[Meta, AfterValidator(filters.checked)] = Field({})
    limit: int = Field(ge=0, lt=2**31)
    offset: int = Field(ge=0, lt=2**31)


class Found(NamedTuple):
    memory: Memory
    item: Json


@verb(effect="reads", operation="search", reach="service")
def item_get(call: Call, arguments: Get) -> Reply:
    """The item of that name, if there is one, and the ids of all its versions."""
    project, key = call.project, tables.key_of(arguments.namespace, arguments.name)
    project.journal.refresh()
    digest = decisions.digest(project.journal.chain.keys, arguments.owner(call), "key", key)
    with project.journal.reading() as db:
        versions = ledger.with_key(db, digest)
    hit = read_hit(project, versions[0], project.journal.present()) if versions else None
    found = _read(project, versions[:1] if hit and hit.is_current else [])
    return Reply(
        {"item": next(iter(_shown(call, list(found), {})), None), "versions": versions}, ""
    )


@verb(effect="reads", operation="search", reach="service")
def item_search(call: Call, arguments: Search) -> Reply:
    """The items under a prefix that pass the filter: the best for a query, else the latest."""
    project, scores = call.project, dict[str, float]()
    project.journal.refresh()
    now = stamp(project.journal.present())
    with project.journal.reading() as db:
        ids = tables.under(db, arguments.prefix, arguments.owner(call), now)
    found: Iterable[Found] = (
        each
        for each in _read(project, ids)
        if filters.matches(each.item["value"], arguments.filter)
    )
    if arguments.query:
        found = list(found)
        searched = [each.memory for each in found if each.item.get("is_searched")]
        scores = _scores(project, arguments.query, searched) if searched else {}
        found.sort(key=lambda each: -scores.get(each.memory.id, -1))
    page = list(islice(found, arguments.offset, arguments.offset + arguments.limit))
    return Reply({"items": _shown(call, page, scores)}, "")


@verb(effect="reads", reach="service")
def item_namespaces(call: Call, arguments: Scope) -> Reply:
    """Every namespace that holds an item."""
    project = call.project
    project.journal.refresh()
    now = stamp(project.journal.present())
    with project.journal.reading() as db:
        ids = tables.one_of_each_namespace(db, arguments.owner(call), now)
    return Reply({"namespaces": [each.item["namespace"] for each in _read(project, ids)]}, "")


def _read(project: Project, ids: Iterable[str]) -> Iterator[Found]:
    for memory in map(project.memory, ids):
        if memory and (item := tables.item_in(memory.event)):
            yield Found(memory, item)


def _shown(call: Call, page: list[Found], scores: dict[str, float]) -> list[Json]:
    if page:
        leave_receipt(call.project, call.agent, "item", [Hit(m, m.text, ()) for m, _ in page])
    with call.project.journal.reading() as db:
        return [
            item
            | {"id": memory.id, "score": scores.get(memory.id), "updated_at": iso(memory.at)}
            | {"created_at": ledger.first_valid_from(db, memory.id)}
            for memory, item in page
        ]


def _scores(project: Project, query: str, memories: list[Memory]) -> dict[str, float]:
    """Score each memory from 0 to 1. All are scored, so other namespaces crowd none out."""
    asked = set(query_terms(query))
    held = {m.id: asked.intersection(t for p in m.pieces for t in p.terms) for m in memories}
    counts = Counter(term for shared in held.values() for term in shared)
    rarity = {term: math.log(1 + len(memories) / max(counts[term], 1)) for term in asked}
    whole = sum(rarity.values()) or 1
    by_words = {id: sum(rarity[term] for term in shared) / whole for id, shared in held.items()}
    if not (by_meaning := _cosines(project, query, memories)):
        return by_words
    return {id: (share + by_meaning.get(id, 0)) / 2 for id, share in by_words.items()}


def _cosines(project: Project, query: str, memories: list[Memory]) -> dict[str, float]:
    """Each memory's similarity to the query. Empty if the model or the store is missing."""
    if (embedder := project.embedder) is None or not project.prepare_read().store:
        return {}
    ids, best = [piece.id for memory in memories for piece in memory.pieces], dict[str, float]()
    try:
        probe = Probe(embedder.tag, embedder.question(query))
        for start in range(0, len(ids), _AT_ONCE):
            some = ids[start : start + _AT_ONCE]
            for passage in project.store.passages(some, [], View.of_everything(), probe):
                best[passage.memory] = max(best.get(passage.memory, 0), passage.similarity or 0)
    except (ModelUnavailable, StoreUnavailable):
        return {}
    return best
