"""The file of MCP's reference memory server: an observation is a fact, and a relation a link."""

from collections.abc import Iterator

from graphlore.capture.readers.format import File, Format
from graphlore.capture.readers.lines import Line, as_text, can_name_an_entity, json_objects
from graphlore.capture.source import Problem, Record


def _recognises(file: File) -> bool:
    return file.suffix != ".md" and any(
        line.get("type") in ("entity", "relation") and line.keys() & {"name", "relationType"}
        for line in file.objects
    )


def _read(file: File) -> Iterator[Record | Problem]:
    for line in json_objects(file):
        if isinstance(line, Problem):
            yield line
        elif line.value.get("type") == "entity":
            yield from _entity(line)
        elif line.value.get("type") == "relation":
            names = {"source": "from", "relation": "relationType", "target": "to"}
            ends = {ours: line.value.get(theirs) for ours, theirs in names.items()}
            yield Record(line.where, ends, line.number, "link")
        else:
            yield Problem(line.where, "type: should be entity or relation")


def _entity(line: Line) -> Iterator[Record | Problem]:
    name, type = as_text(line.value.get("name")), as_text(line.value.get("entityType"))
    name = " ".join(name.split())
    observations = line.value.get("observations", [])
    if not name or not isinstance(observations, list):
        yield Problem(line.where, "an entity should have a name and a list of observations")
        return
    if not all(isinstance(observation, str) for observation in observations):
        yield Problem(line.where, "observations: each should be text")
    about = [name] if can_name_an_entity(name) else []
    shared = {"kind": "fact", "about": about, "at": line.value.get("createdAt")}
    texts = [f"{name}: {said}" for said in filter(None, map(as_text, observations))]
    for text in texts or [f"{name} ({type or 'entity'})"]:
        meta = {"entity_type": type} if type else None
        yield Record(line.where, shared | {"text": text, "meta": meta}, line.number)


FORMAT = Format("mcp-memory", _recognises, _read, (".jsonl", ".json"))
