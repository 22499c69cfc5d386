"""`graph` and `entities`: the graph around one node, and the entities to start from."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from difflib import SequenceMatcher

from pydantic import Field

from graphlore.errors import NotFound, StoreUnavailable
from graphlore.index import aliases, ledger, lexicon
from graphlore.index.memory import entity_id
from graphlore.log.event import Json
from graphlore.projection import decisions
from graphlore.recall.hits import Hit, read_hit
from graphlore.recall.search import search
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.verb import Arguments, verb
from graphlore.store.changes import ENTITY, MEMORY, Ref
from graphlore.store.contract import MAX_EDGES_READ, Neighbour, View
from graphlore.text.fence import as_data, fenced
from graphlore.text.names.entities import MAX_NAME_CHARS, Entity, named
from graphlore.text.plurals import counted
from graphlore.text.tokens import clip
from graphlore.util.validation import EntityName, Query

_NAME_TOKENS = 50
_MOST_STEPS = 6  # of a path
_WIDEST = 50  # the nodes from which a path goes on at each step, and the neighbours of each
_ALIKE = 0.8
_LATEST, _BEST = 300, 40  # memories in which `entities` looks


class Around(Arguments):
    id: EntityName = Field(description="An entity's name, or a memory's id")
    to: EntityName | None = Field(None, description="Instead, the shortest path to this one")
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
    goal = around.find(arguments.to) if arguments.to else None
    steps = around.path(centre, goal) if goal else around.steps(centre)
    nodes = around.nodes(centre, steps)
    edges = [_edge(step) for origin, step in steps if origin in nodes and step.ref in nodes]
    return graph_reply(arguments, list(nodes.values()), edges, ready.lacks)


def graph_reply(asked: Around, nodes: list[Json], edges: list[Json], lacks: list[str]) -> Reply:
    """The first node is the centre. A `weight` counts the commits that changed both ends."""
    if not nodes:
        raise NotFound(f"id: {asked.id!r} cannot be read; run `graphlore verify`")
    names = {node["id"]: node["name"] for node in nodes}
    lines = [
        f"{names[edge['source']]} -{edge['relation']}-> {names[edge['target']]}"
        + (f" ({counted(edge['weight'], 'commit')})" if "weight" in edge else "")
        for edge in edges
    ]
    nothing = "No path between them was found." if asked.to else "Nothing is connected to it now."
    data = {"centre": nodes[0]["id"], "nodes": nodes, "edges": edges, "degraded": lacks}
    return Reply(data, fenced(map(as_data, lines)) if lines else nothing)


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
        mentions = self._expand(refs, "MENTIONS", MAX_EDGES_READ)
        left_out = {*names, *self._speakers(step.ref for _, step in mentions)}
        shared = Counter(step.ref for _, step in mentions if step.ref not in left_out)
        kept = {ref for ref, _ in shared.most_common(self._limit)}
        return links + to_centre + [(m, step) for m, step in mentions if step.ref in kept]

    def path(self, start: Ref, goal: Ref) -> list[tuple[Ref, Neighbour]]:
        """The shortest path along stated relations, or else also through memories."""
        paths = (self._path(start, goal, types) for types in (["RELATES"], ["RELATES", "MENTIONS"]))
        return next(filter(None, paths), [])

    def _path(self, start: Ref, goal: Ref, types: list[str]) -> list[tuple[Ref, Neighbour]]:
        """Walk from both ends in turn, until the walks meet."""
        walks: list[dict[Ref, list[tuple[Ref, Neighbour]]]] = [{start: []}, {goal: []}]
        fronts = [[start], [goal]]
        for side in [0, 1] * (_MOST_STEPS // 2) if start != goal else ():
            own, origins = walks[side], {ref.id: ref for ref in fronts[side]}
            # Many neighbours of the two ends are read, so that a memory of both is found.
            most = MAX_EDGES_READ if len(own) == 1 else _WIDEST
            steps = (
                self._project.store.expand(fronts[side], types, self._view, most) if origins else []
            )
            speakers = self._speakers(step.ref for step in steps if step.type == "MENTIONS")
            reached = []
            for step in steps:
                if step.ref not in own and step.ref not in speakers - {start, goal}:
                    own[step.ref] = [*own[origins[step.origin]], (origins[step.origin], step)]
                    reached.append(step.ref)
            counts = mention_counts(self._call, (ref.id for ref in reached if ref.label == ENTITY))
            reached.sort(key=lambda ref: counts.get(ref.id, 0))  # a rare name says more than a hub
            if meeting := next((ref for ref in reached if ref in walks[1 - side]), None):
                return walks[0][meeting] + walks[1][meeting][::-1]
            fronts[side] = reached[:_WIDEST]
        return []

    def _speakers(self, refs: Iterable[Ref]) -> set[Ref]:
        """That one speaker named two things does not connect them."""
        ids = [ref.id for ref in refs if ref.label == ENTITY]
        with self._project.journal.reading() as db:
            return {Ref(ENTITY, id) for id in lexicon.speakers_among(db, ids, self._call.agent)}

    def nodes(self, centre: Ref, steps: list[tuple[Ref, Neighbour]]) -> dict[Ref, Json]:
        refs = dict.fromkeys([centre, *(ref for me, step in steps for ref in (me, step.ref))])
        described = {
            ref: self._memory(ref) if ref.label == MEMORY else entity_node(self._call, ref)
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


def entity_node(call: Call, ref: Ref) -> Json | None:
    found = call.project.store.find(ref) if ref.label == ENTITY else None
    return found and {
        "id": ref.id,
        "type": "entity",
        "name": found["name"],
        "kind": found["kind"],
        "mentions": mention_counts(call, [ref.id]).get(ref.id, 0),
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
    query: first the names that are spelt like it."""
    project, query = call.project, arguments.query
    tip, now = project.journal.refresh().tip, project.journal.present()
    with project.journal.reading() as db:
        latest = ledger.recorded_before(db, tip.seq + 1, None, call.agent, _LATEST)
    mentioned = _mentioned(hit for each in latest if (hit := read_hit(project, each.id, now)))
    found, degraded = dict(mentioned), []
    if query:
        answer = search(project, query, (), View(now, now, agent=call.agent), _BEST)
        mentioned, degraded = _mentioned(answer.hits), answer.degraded
        found |= mentioned
        mentioned = [] if answer.confidence.label == "unlikely" else mentioned
    often = Counter(id for id, _ in mentioned)
    alike = {id: likeness(query, entity.name) if query else 0 for id, entity in found.items()}
    ranked = sorted(found, key=lambda id: (-alike[id], -often[id]))
    best = [id for id in ranked if alike[id] or often[id]][: arguments.limit]
    counts = mention_counts(call, best)
    listed = [
        {"name": found[id].name, "kind": found[id].kind, "mentions": counts.get(id, 0)}
        | {"near": bool(alike[id])}
        for id in best
    ]
    return entities_reply(listed, degraded)


def entities_reply(listed: list[Json], degraded: list[str]) -> Reply:
    lines = [as_data("{name} ({kind}, {mentions})".format_map(each)) for each in listed]
    text = fenced(lines) if lines else "No entity was found."
    return Reply({"entities": listed, "degraded": degraded}, text)


def likeness(typed: str, name: str) -> float:
    """How near a name is to what was typed, or 0. Of paths, only the files' own names count."""
    typed, name = (each.strip().casefold()[-MAX_NAME_CHARS:] for each in (typed, name))
    matcher = SequenceMatcher(None, typed.rpartition("/")[2], name.rpartition("/")[2])
    if matcher.real_quick_ratio() >= _ALIKE and (ratio := matcher.ratio()) >= _ALIKE:
        return ratio
    return _ALIKE * len(typed) / len(name) if typed in name else 0


def _mentioned(hits: Iterable[Hit]) -> list[tuple[str, Entity]]:
    return [
        pair
        for hit in hits
        for pair in hit.memory.entities.items()
        if hit.is_current and pair[1].name != hit.memory.body.get("speaker")
    ]


def mention_counts(call: Call, ids: Iterable[str]) -> dict[str, int]:
    with call.project.journal.reading() as db:
        return lexicon.memories_with(db, ids, call.agent)
