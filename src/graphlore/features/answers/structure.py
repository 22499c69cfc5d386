"""Answers from the code and from stated relations: definitions, dependencies and connections."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from graphlore.features.answers import rows
from graphlore.features.answers.answer import Answer, Row
from graphlore.features.answers.graph import Definition, Graph, Link, key_of
from graphlore.features.answers.working_copy import Place
from graphlore.index.knowledge import is_a_merge
from graphlore.text.fence import as_data
from graphlore.text.plurals import counted

_MOST_STEPS = 4
_MOST_NAMES = 200  # that a walk goes on from, at each step
_NEEDS = {"imports", "depends on", "uses", "calls", "runs on", "stores in", "needs", "requires"}
_NEEDS |= {"relies on", "reads from", "writes to"}
_NEEDED_BY = {"used by", "called by", "needed by", "required by"}


def definition(graph: Graph, name: str, most: int) -> Answer | None:
    found = graph.definitions(name)
    places = "" if len(found) == 1 else f" in {len(found)} places"
    listed = rows.first((rows.definition_row(graph, each) for each in found), most)
    summary = f"{name} is defined{places}:"
    return Answer(topic="definition", summary=summary, rows=listed) if listed else None


def described(graph: Graph, most: int) -> Answer | None:
    """The files and symbols that the working copy found to have the question's words."""

    def row(place: Place) -> Row | None:
        if place.symbol is None:
            return rows.code_row(graph, place.path, place.path, {"file": place.path})
        found = (each for each in graph.definitions(place.symbol) if each.path == place.path)
        return next((rows.definition_row(graph, each) for each in found), None)

    listed = rows.first(map(row, graph.findings.places), most)
    summary = "Code with such words in its name or comment:"
    return Answer(topic="definition", summary=summary, rows=listed) if listed else None


def contents(graph: Graph, path: str, most: int) -> Answer | None:
    """What a file defines at its top level, the longest first."""
    file = graph.contents(path)
    found = [Definition(*each, path) for each in (file.symbols if file else ())]
    found = [each for each in found if "." not in each.name] or found
    found.sort(key=lambda each: (each.name.startswith("_"), each.line - each.end_line))
    listed = rows.first((rows.definition_row(graph, each) for each in found), most)
    summary = f"{path} has {counted(len(found), 'definition')}{':' if found else '.'}"
    return Answer(topic="purpose", summary=summary, rows=listed, file=path) if file else None


def configuration(graph: Graph) -> Answer | None:
    listed = [
        Row(
            line=as_data(f"{rows.tags(f'{each.path}:{each.line}')} {each.text}"),
            data={"id": None, "file": each.path, "line": each.line, "text": each.text},
        )
        for each in graph.findings.entries
    ]
    said = [f"By the manifests, the usual command is `{graph.findings.command}`."]
    said = said * bool(graph.findings.command) + ["The configuration has:"] * bool(listed)
    return Answer(topic="configuration", summary=" ".join(said), rows=listed) if said else None


def importers(graph: Graph, name: str, path: str | None, most: int) -> Answer | None:
    """The files that import a file or a package. For a symbol, those that import its file."""
    defining = [] if path else list(dict.fromkeys(each.path for each in graph.definitions(name)))
    links = list(_needs(graph, [path or name], inward=True, only_imports=True))
    what = path or name
    if defining and not links:
        links = list(_needs(graph, defining, inward=True, only_imports=True))
        what = f"{' or '.join(defining[:3])}, where {name} is defined"
    if not links and not (path and graph.indexed(path)):
        return None
    count = len({link.source for link in links})
    summary = f"{counted(count, 'indexed file')} import{'s' * (count == 1)} {what}"
    summary += _unseen(path or next(iter(defining), "")) + (":" if links else ".")
    by_source = {link.source: link for link in links}
    found = (rows.link_row(graph, link, source) for source, link in by_source.items())
    return Answer(topic="importers", summary=summary, rows=rows.first(found, most), file=path)


def imports(graph: Graph, path: str, most: int) -> Answer | None:
    links = list(_needs(graph, [path], inward=False, only_imports=True))
    summary = f"{path} has {counted(len(links), 'import')}:"
    found = rows.first((rows.link_row(graph, link, link.target) for link in links), most)
    return Answer(topic="imports", summary=summary, rows=found, file=path) if found else None


def dependence(graph: Graph, name: str, inward: bool, most: int) -> Answer | None:
    """What depends on something, or what it depends on: directly, and then through those."""
    seen, names, steps = {graph.identity(name)}, [name], list[list[Link]]()
    while names and len(steps) < _MOST_STEPS:
        reached: dict[str, tuple[str, Link]] = {}
        for link in _needs(graph, names[:_MOST_NAMES], inward):
            far = _ends(link)[not inward]
            if graph.identity(far) not in seen:
                reached.setdefault(graph.identity(far), (far, link))
        seen.update(reached)
        names = [far for far, _ in reached.values()]
        steps.append([link for _, link in reached.values()])
    if not steps[0]:
        return None
    links = [link for step in steps for link in step]
    summary = f"Known to depend on {name}" if inward else f"{name} is known to depend on"
    summary += f"{_unseen(name)}: {len(steps[0])} directly"
    further = len(links) - len(steps[0])
    summary += f", and then {further} through those." if further else "."
    return _listing(graph, "dependents" if inward else "dependencies", summary, links, most)


def connection(graph: Graph, start: str, end: str) -> Answer | None:
    """The shortest chain of relations, imports and definitions between two names."""
    paths: dict[str, list[Link]] = {graph.identity(start): []}
    names, goal = [start], graph.identity(end)
    if goal in paths:
        return None
    for _ in range(_MOST_STEPS):
        level, reached = {graph.identity(name) for name in names[:_MOST_NAMES]}, []
        for link in [*graph.links(names[:_MOST_NAMES]), *graph.links([end])]:
            for near, far in ((link.source, link.target), (link.target, link.source)):
                if graph.identity(near) in level and graph.identity(far) not in paths:
                    # That two files import the same package says nothing of either.
                    is_a_package = link.memory is None and not graph.indexed(far)
                    longer = [*paths[graph.identity(near)], link]
                    if (graph.identity(far) == goal or not is_a_package) and _runs_one_way(longer):
                        paths[graph.identity(far)] = longer
                        reached.append(far)
        if chain := paths.get(goal):
            summary = f"{start} and {end} are connected in {counted(len(chain), 'step')}:"
            found = rows.first((rows.link_row(graph, link) for link in chain), len(chain))
            holds = len(found) == len(chain) and not any("outdated" in row.data for row in found)
            return Answer(topic="connection", summary=summary, rows=found) if holds else None
        names = reached
    return None


def relations(graph: Graph, name: str, most: int) -> Answer | None:
    # An edge between two of its names is met from both ends.
    stated = {
        (link.memory, key_of(link.source), key_of(link.target)): link
        for link in graph.links([name])
        if link.memory
    }
    links = sorted(stated.values(), key=lambda link: not is_a_merge(link.relation))
    return _listing(graph, "relations", "Relations:", links, most) if links else None


def _runs_one_way(chain: list[Link]) -> bool:
    """Two files are not connected by a third that imports both, or that both import."""
    return not any(
        one.relation == next.relation == "imports"
        and (one.source == next.source or one.target == next.target)
        for one, next in pairwise(chain)
    )


def _unseen(path: str) -> str:
    return ", apart from the files of its own Go package" if path.endswith(".go") else ""


def _ends(link: Link) -> tuple[str, str]:
    """The one that needs the other, and that other."""
    is_passive = link.relation.lower() in _NEEDED_BY
    return (link.target, link.source) if is_passive else (link.source, link.target)


def _needs(
    graph: Graph, names: Sequence[str], inward: bool, only_imports: bool = False
) -> Iterator[Link]:
    keys, wanted = (
        set(map(graph.identity, names)),
        {"imports"} if only_imports else _NEEDS | _NEEDED_BY,
    )
    for link in sorted(set(graph.links(names)), key=lambda link: (not link.memory, link[:3])):
        if link.relation.lower() in wanted and graph.identity(_ends(link)[inward]) in keys:
            yield link


def _listing(graph: Graph, topic: str, summary: str, links: list[Link], most: int) -> Answer:
    listed = rows.first(rows.link_rows(graph, links), most)
    if any("outdated" in row.data for row in listed) and summary.endswith("."):
        summary += " That includes what is marked outdated."
    return Answer(topic=topic, summary=summary, rows=listed)
