"""`graph` and `entities`: the graph around one node, and the entities to start from."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from pydantic import Field

from graphlore.errors import NotFound, StoreUnavailable
from graphlore.index import aliases, ledger, lexicon
from graphlore.index.memory import entity_id
from graphlore.log.event import Json
from graphlore.projection import decisions
from graphlore.recall.hits import read_hit
from graphlore.recall.search import search
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.verb import Arguments, verb
from graphlore.store.changes import ENTITY, MEMORY, Ref
from graphlore.store.contract import Neighbour, View
from graphlore.text.fence import as_data, fenced
from graphlore.text.names.entities import named
from graphlore.text.tokens import clip
from graphlore.util.validation import EntityName, Query

_NAME_TOKENS = 50
_ENTITIES_OF_A_MEMORY = 20
_LATEST, _BEST = 300, 40  # memories in which `entities` looks


class Around(Arguments):
    id: EntityName = Field(description="An entity's name, or a memory's id")
    limit: int = Field(12, ge=1, le=100, description="Of links, of memories and of entities")


@verb("id", effect="reads", reach="more", section="Read")
def graph(call: Call, arguments: Around) -> Reply:
    """The nodes and edges around an entity or a memory. For an entity: its links, the latest
    memories that mention it, and what else they mention."""
    ready = call.project.prepare_read(call.progress, vectors=False)
    if not ready.store:
        raise StoreUnavailable(f"the graph was {ready.lacks[-1]}")
    around = _Neighbourhood(call, arguments.limit)
    centre = around.find(arguments.id)
    nodes = around.nodes(centre, steps := around.steps(centre))
    edges = [_edge(step) for origin, step in steps if origin in nodes and step.ref in nodes]
    data = {"centre": centre.id, "nodes": list(nodes.values()), "edges": edges}
    names = {ref.id: node["name"] for ref, node in nodes.items()}
    lines = [f"{names[e['source']]} -{e['relation']}-> {names[e['target']]}" for e in edges]
    text = fenced(list(map(as_data, lines))) if lines else "Nothing is connected to it now."
    return Reply(data | {"degraded": ready.lacks}, text)


class _Neighbourhood:
    def __init__(self, call: Call, limit: int) -> None:
        self._call, self._project, self._limit = call, call.project, limit
        now = self._project.journal.present()
        self._view = View(now, now, agent=call.agent)

    def find(self, id: str) -> Ref:
        with self._project.journal.reading() as db:
            if ledger.standing_for(db, id, self._call.agent):
                return Ref(MEMORY, decisions.existing(db, id, self._call.agent).id)
        ref = Ref(ENTITY, entity_id(named(id).key))
        ever = replace(View.of_everything(), agent=self._call.agent)
        if not self._project.store.mentions([ref.id], ever, 1):
            raise NotFound(f"id: no memory or entity is called {id!r}; `entities` lists some")
        return ref

    def steps(self, centre: Ref) -> list[tuple[Ref, Neighbour]]:
        """The edges to show.

        An entity's memories come from `mentions`, which stops at the limit.
        """
        if centre.label == MEMORY:
            links = self._expand([centre], "RELATES", self._limit)
            kinds = ("MENTIONS", "DERIVED_FROM", "NEXT")
            return links + [s for kind in kinds for s in self._expand([centre], kind, self._limit)]
        with self._project.journal.reading() as db:
            merged = aliases.of(db, [centre.id], self._call.agent, self._view.now)
        names = [Ref(ENTITY, id) for id in (centre.id, *merged.get(centre.id, ()))]
        both_ways = self._expand(names, "RELATES", self._limit)
        links = [(me, step) for me, step in both_ways if step.outgoing or step.ref not in names]
        latest = self._project.store.mentions([name.id for name in names], self._view, self._limit)
        to_centre = [
            (Ref(MEMORY, id), Neighbour(id, "MENTIONS", True, name, None, None, None))
            for name in names
            for id in latest.get(name.id, ())
            if (memory := self._project.memory(id)) and memory.kind != "link"
        ]
        refs = list(dict.fromkeys(ref for ref, _ in to_centre))
        mentions = self._expand(refs, "MENTIONS", _ENTITIES_OF_A_MEMORY)
        shared = Counter(step.ref for _, step in mentions if step.ref not in names)
        kept = {ref for ref, _ in shared.most_common(self._limit)}
        return links + to_centre + [(m, step) for m, step in mentions if step.ref in kept]

    def nodes(self, centre: Ref, steps: list[tuple[Ref, Neighbour]]) -> dict[Ref, Json]:
        refs = dict.fromkeys([centre, *(ref for me, step in steps for ref in (me, step.ref))])
        counts = _mention_counts(self._call, (ref.id for ref in refs if ref.label == ENTITY))
        described = {
            ref: self._memory(ref) if ref.label == MEMORY else self._entity(ref, counts)
            for ref in refs
        }
        return {ref: node for ref, node in described.items() if node}

    def _expand(self, refs: list[Ref], type: str, k: int) -> list[tuple[Ref, Neighbour]]:
        steps = self._project.store.expand(refs, [type], self._view, k) if refs else []
        return [(Ref(refs[0].label, step.origin), step) for step in steps]

    def _memory(self, ref: Ref) -> Json | None:
        hit = read_hit(self._project, ref.id, self._view.now)
        if hit is None:
            return None
        name = clip(" ".join(hit.text[:2000].split()), _NAME_TOKENS)
        return {"id": ref.id, "type": "memory", "name": name, "kind": hit.memory.kind}

    def _entity(self, ref: Ref, counts: dict[str, int]) -> Json | None:
        found = self._project.store.find(ref) if ref.label == ENTITY else None
        return found and {
            "id": ref.id,
            "type": "entity",
            "name": found["name"],
            "kind": found["kind"],
            "mentions": counts.get(ref.id, 0),
        }


def _edge(step: Neighbour) -> Json:
    source, target = (step.origin, step.ref.id) if step.outgoing else (step.ref.id, step.origin)
    relation = step.relation or step.type.lower().replace("_", " ")
    return {"source": source, "target": target, "relation": relation, "link": step.link}


class Entities(Arguments):
    query: Query | None = None
    limit: int = Field(30, ge=1, le=200)


@verb("query", effect="reads", reach="more", section="Read")
def entities(call: Call, arguments: Entities) -> Reply:
    """The files, symbols and topics that the latest memories mention most, or those that match a
    query."""
    project, degraded = call.project, []
    tip, now = project.journal.refresh().tip, project.journal.present()
    if arguments.query:
        answer = search(project, arguments.query, (), View(now, now, agent=call.agent), _BEST)
        hits, degraded = answer.hits, answer.degraded
    else:
        with project.journal.reading() as db:
            latest = ledger.recorded_before(db, tip.seq + 1, None, call.agent, _LATEST)
        hits = [hit for each in latest if (hit := read_hit(project, each.id, now))]
    mentioned = [
        pair
        for hit in hits
        for pair in hit.memory.entities.items()
        if hit.is_current and pair[1].name != hit.memory.body.get("speaker")
    ]
    found, often = dict(mentioned), Counter(id for id, _ in mentioned)
    asked = (arguments.query or "").strip().casefold()
    best = sorted(found, key=lambda id: (asked not in id, -often[id]))[: arguments.limit]
    counts = _mention_counts(call, best)
    listed = [
        {"name": found[id].name, "kind": found[id].kind, "mentions": counts.get(id, 0)}
        for id in best
    ]
    lines = [as_data("{name} ({kind}, {mentions})".format_map(each)) for each in listed]
    text = fenced(lines) if lines else "No entity was found."
    return Reply({"entities": listed, "degraded": degraded}, text)


def _mention_counts(call: Call, ids: Iterable[str]) -> dict[str, int]:
    with call.project.journal.reading() as db:
        return lexicon.memories_with(db, ids, call.agent)
