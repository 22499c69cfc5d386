"""Adds to `graph` and `entities` what the commits and the index of the code know."""

from contextlib import suppress
from itertools import islice

from graphlore.errors import NotFound
from graphlore.features.answers import history, structure
from graphlore.features.answers.card import is_a_memory
from graphlore.features.answers.graph import Graph, key_of
from graphlore.features.answers.reads import ask_the_graph
from graphlore.features.memory.graph import (
    Around,
    Entities,
    entities_reply,
    entity_node,
    graph_reply,
    likeness,
    mention_counts,
)
from graphlore.log.event import Json
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.extension import Proceed
from graphlore.store.changes import ENTITY, Ref
from graphlore.text.names.shapes import kind_of

_CHANGES_WITH = "changes with"


def add_code_edges(call: Call, proceed: Proceed, arguments: Around) -> Reply:
    """Until the reply is made, the ends of these edges are names and not ids."""
    ends = [end for end in (arguments.id, arguments.to) if end]
    if not call.workspace.settings.exact_answers or any(is_a_memory(call, end) for end in ends):
        return proceed(arguments)

    def read(graph: Graph) -> tuple[list[str], list[Json]]:
        names = [_full_name(graph, end) for end in ends]
        edges = _path(graph, *names) if arguments.to else _around(graph, names[0], arguments.limit)
        return names, edges

    found, lacks = ask_the_graph(call, read)
    names, added = found or (ends, [])
    arguments = arguments.model_copy(update=dict(zip(("id", "to"), names, strict=False)))
    if not added:
        return proceed(arguments)
    named = [names[0], *(edge[end] for edge in added for end in ("source", "target"))]
    nodes = {key_of(name): _node(call, name) for name in named}
    edges = [edge | {end: key_of(edge[end]) for end in ("source", "target")} for edge in added]
    with suppress(NotFound):  # no memory mentions it
        if not arguments.to:
            has_companions = any(edge["relation"] == _CHANGES_WITH for edge in added)
            _add_mentions(proceed(arguments).data, nodes, edges, with_files=not has_companions)
    return graph_reply(arguments, list(nodes.values()), edges, lacks)


def _full_name(graph: Graph, name: str) -> str:
    paths = graph.files_called(name)
    return paths[0] if len(paths) == 1 else name


def _around(graph: Graph, name: str, most: int) -> list[Json]:
    """A file's companions over all of its commits, and a few imports and definitions."""
    companions = history.companions(graph, name, most) if graph.files_called(name) else None
    edges = [
        _edge(name, _CHANGES_WITH, row.data["file"], row.data["id"])
        | {"weight": row.data["commits"]}
        for row in (companions.rows if companions else ())
    ]
    drawn = {edge["target"] for edge in edges}
    of_code = {link for link in graph.links([name]) if link.memory is None}
    links = sorted(of_code, key=lambda link: (drawn.isdisjoint(link[:3]), link[:3]))
    between_files = (link for link in links if link.target == name or graph.indexed(link.target))
    return edges + [_edge(*link) for link in islice(between_files, (most + 1) // 2)]


def _path(graph: Graph, start: str, end: str) -> list[Json]:
    edges = []
    if chain := structure.connection(graph, start, end):
        said = [(row.data, row.hit["id"] if row.hit else None) for row in chain.rows]
        edges = [_edge(d["source"], d["relation"], d["target"], memory) for d, memory in said]
    if len(edges) != 1 and start != end:
        others = {commit.id for commit in graph.commits_to(end)}
        if both := [commit.id for commit in graph.commits_to(start) if commit.id in others]:
            edges.append(_edge(start, _CHANGES_WITH, end, both[0]) | {"weight": len(both)})
    return edges


def _edge(source: str, relation: str, target: str, memory: str | None) -> Json:
    return {"source": source, "target": target, "relation": relation, "link": memory}


def _node(call: Call, name: str) -> Json:
    unknown = {"id": key_of(name), "type": "entity", "name": name, "kind": kind_of(name)}
    return entity_node(call, Ref(ENTITY, key_of(name))) or unknown | {"mentions": 0}


def _add_mentions(
    around: Json, nodes: dict[str, Json], edges: list[Json], with_files: bool
) -> None:
    """Beside a file's companions, the files that only its latest memories name would mislead."""
    linked = {e[end] for e in around["edges"] if e["link"] for end in ("source", "target")}
    for node in around["nodes"]:
        if with_files or node["kind"] != "file" or node["id"] in linked:
            nodes.setdefault(node["id"], node)
    edges += [edge for edge in around["edges"] if nodes.keys() >= {edge["source"], edge["target"]}]


def add_near_files(call: Call, arguments: Entities, reply: Reply) -> Reply:
    """Offer the indexed files that are spelt like the query, even if no memory mentions them."""
    if not (query := arguments.query):
        return reply
    listed = reply.data["entities"]
    with call.project.journal.reading() as db:
        paths = {path for (path,) in db.execute("SELECT path FROM code_files")}
    near = [path for path in paths - {each["name"] for each in listed} if likeness(query, path)]
    counts = mention_counts(call, map(key_of, near))
    listed = listed + [
        {"name": path, "kind": "file", "mentions": counts.get(key_of(path), 0), "near": True}
        for path in sorted(near)
    ]
    listed.sort(key=lambda each: -likeness(query, each["name"]))
    return entities_reply(listed[: arguments.limit], reply.data["degraded"]) if near else reply
