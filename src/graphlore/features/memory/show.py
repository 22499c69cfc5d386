"""`show`: one memory or entity in full."""

from dataclasses import replace
from typing import Any

from graphlore.errors import LogError, NotFound, StoreUnavailable
from graphlore.index import ledger
from graphlore.index.memory import entity_id, recorded_at
from graphlore.projection import decisions
from graphlore.recall.budget import clipped
from graphlore.recall.hits import Hit, iso, read_hit
from graphlore.recall.lines import hit_line
from graphlore.recall.outdated import updates_first, with_updates
from graphlore.recall.receipts import leave_receipt
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.project import Project
from graphlore.runtime.verb import Arguments, verb
from graphlore.store.changes import ENTITY, MEMORY, Ref
from graphlore.store.contract import Neighbour, View
from graphlore.text.fence import as_data, to_json
from graphlore.text.names.entities import named
from graphlore.text.times.moments import parse_moment
from graphlore.util.validation import EntityName

_MOST = 30  # versions, and neighbours
_SHORT_TOKENS = 50
_EDGES = ("RELATES", "MENTIONS", "NEXT", "DERIVED_FROM")
_GIVEN = ("key", "speaker", "importance")

_Described = tuple[dict[str, Any], str]  # a neighbour, as JSON and as a line


class Show(Arguments):
    id: EntityName


@verb(
    "id", effect="reads", operation="search", section="Read", examples=["tf14etmg0sfp", "src/db.py"]
)
def show(call: Call, arguments: Show) -> Reply:
    """One memory in full by its id, or an entity by its name, with history and neighbours."""
    call.project.journal.refresh()
    with call.project.journal.reading() as db:
        is_memory = ledger.standing_for(db, arguments.id, call.agent) is not None
    if is_memory:
        return _show_memory(call, arguments.id)
    return call.project.query_store(lambda: _show_entity(call, arguments.id))


def _show_memory(call: Call, id: str) -> Reply:
    project = call.project
    with project.journal.reading() as db:
        standing = decisions.existing(db, id, call.agent)
        versions = ledger.versions(db, id, _MOST)
    hit = read_hit(project, id, project.journal.present())
    if hit is None:
        raise LogError(
            f"the event of {id} (number {standing.seq}) is damaged; run `graphlore verify`"
        )
    hit = _flagged(call, hit)
    history = [short for v in versions if (short := _short_hit(project, v.id))]
    retraction = project.journal.event(standing.retraction) if standing.retraction else None
    try:
        neighbours, lacks = project.query_store(lambda: _around_memory(call, id))
    except StoreUnavailable as error:
        neighbours, lacks = [], [*project.warnings(), f"not searched: {error}"]

    memory = hit.memory
    details = {
        "agent": memory.event.agent,
        "private": standing.owner is not None,
        "recorded_at": iso(recorded_at(memory.event)),
        "valid_to": standing.valid_to and iso(parse_moment(standing.valid_to)),
        "expires_at": memory.expires_at and iso(memory.expires_at),
        "about": memory.body.get("about", []),
        "facts": memory.body.get("facts", []),
        "tags": memory.tags,
        **{name: memory.body.get(name) for name in _GIVEN},
        "meta": memory.body.get("meta", {}),
        "retraction": retraction
        and {
            "at": iso(recorded_at(retraction)),
            "agent": retraction.agent,
            "why": (retraction.body or {}).get("why"),
        },
    }
    details |= {"foreign": memory.body["foreign"]} if "foreign" in memory.body else {}
    data = _summary(hit) | details
    data |= {"seq": standing.seq, "pin": "pinned" in hit.flags, "degraded": lacks}
    ends = {v.id: v.valid_to and iso(parse_moment(v.valid_to)) for v in versions}
    data["history"] = [_summary(v) | {"valid_to": ends[v.memory.id]} for v in history]
    data["neighbours"] = [n for n, _ in neighbours]

    told = {name: data[name] for name in ("cite", "ref", "session", *details) if data[name]}
    lines = [*map(hit_line, updates_first([hit])), as_data(to_json(told))]
    if len(history) > 1:
        lines += ["History:", *map(hit_line, history)]
    leave_receipt(project, call.agent, "show", [hit])
    return _page(data, lines, neighbours, lacks)


def _around_memory(call: Call, id: str) -> tuple[list[_Described], list[str]]:
    """The memory's neighbours, and the reasons why some may be missing."""
    ready = call.project.prepare_read(call.progress, vectors=False)
    return _neighbours(call, Ref(MEMORY, id)) if ready.store else [], ready.lacks


def _show_entity(call: Call, name: str) -> Reply:
    project, ref = call.project, Ref(ENTITY, entity_id(named(name).key))
    ready = project.prepare_read(call.progress, vectors=False)
    if not ready.store:
        raise StoreUnavailable(
            f"no memory has the id {name!r}, and entities were {ready.lacks[-1]}"
        )
    entity = project.store.find(ref)
    everything = replace(View.of_everything(), agent=call.agent)
    if entity is None or not project.store.mentions([ref.id], everything, 1):
        raise NotFound(f"id: no memory or entity is called {name!r}; try `recall`")
    neighbours = _neighbours(call, ref)
    data = {
        "id": ref.id,
        **entity,
        "neighbours": [n for n, _ in neighbours],
        "degraded": ready.lacks,
    }
    return _page(data, [as_data(f"{entity['name']} ({entity['kind']})")], neighbours, ready.lacks)


def _neighbours(call: Call, ref: Ref) -> list[_Described]:
    """Links and mentions. Each has its own limit, so that many mentions hide no link."""
    project = call.project
    now = project.journal.present()
    steps = [
        step
        for types in (_EDGES[:1], _EDGES[1:])
        for step in project.store.expand([ref], types, View(now, now, agent=call.agent), _MOST)
    ]
    return [described for step in steps if (described := _describe(call, step))]


def _describe(call: Call, step: Neighbour) -> _Described | None:
    relation = step.relation or step.type
    data = {"relation": relation, "direction": "out" if step.outgoing else "in", "id": step.ref.id}
    data |= {"link": step.link} if step.link else {}
    arrow = as_data(f"-{relation}->" if step.outgoing else f"<-{relation}-")
    if step.ref.label != MEMORY:
        return data | {"name": step.name}, f"{arrow} {as_data(step.name or '')}"
    hit = _short_hit(call.project, step.ref.id)
    if hit is None or hit.memory.kind == "link":  # its edge is shown already
        return None
    hit = _flagged(call, hit)
    lines = [hit_line(clipped(hit.update, _SHORT_TOKENS))] if hit.update else []
    return data | _summary(hit), "\n".join([*lines, f"{arrow} {hit_line(hit)}"])


def _flagged(call: Call, hit: Hit) -> Hit:
    """With the extensions' flags, and with its update if it is outdated."""
    now = call.project.journal.present()
    (hit,) = call.flagged(with_updates(call.project, [hit], View(now, now, agent=call.agent))[-1:])
    return hit


def _short_hit(project: Project, id: str) -> Hit | None:
    hit = read_hit(project, id, project.journal.present())
    return hit and clipped(hit, _SHORT_TOKENS)


def _summary(hit: Hit) -> dict[str, Any]:
    return {name: value for name, value in hit.as_json().items() if name != "score"}


def _page(
    data: dict[str, Any], lines: list[str], neighbours: list[_Described], lacks: list[str]
) -> Reply:
    if neighbours:
        lines = [*lines, "Neighbours:", *(line for _, line in neighbours)]
    return Reply(
        data, quoted=tuple(lines), notes=tuple(f"degraded: {as_data(lack)}" for lack in lacks)
    )
