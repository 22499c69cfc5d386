"""The file of MCP's reference memory server: an observation is a fact, and a relation a link."""

from collections.abc import Iterator
from typing import Any

from graphlore.errors import InvalidInput
from graphlore.features.importer.readers.format import Document, File, Format
from graphlore.features.importer.readers.lines import (
    Line,
    as_text,
    can_name_an_entity,
    json_objects,
)
from graphlore.features.importer.records import Problem
from graphlore.features.memory.link import Link
from graphlore.features.memory.remember import Remember
from graphlore.features.privacy.arguments import A, masked
from graphlore.runtime.verb import parse
from graphlore.text.private import json_without_private

_ENDS = {"source": "from", "relation": "relationType", "target": "to"}


def _recognises(file: File) -> bool:
    return file.suffix != ".md" and any(
        line.get("type") in ("entity", "relation") and line.keys() & {"name", "relationType"}
        for line in file.objects
    )


def _read(file: File) -> Iterator[Document | Problem]:
    """The server rewrites its file as facts change, so it is read as a document is."""
    facts: list[dict[str, Any]] = []
    links, problems = [], []
    for line in json_objects(file):
        if isinstance(line, Problem):
            problems.append(line)
            continue
        try:
            if line.value.get("type") == "entity":
                facts += _facts(file, line)
            elif line.value.get("type") == "relation":
                link = _checked(file, Link, {n: line.value.get(as_) for n, as_ in _ENDS.items()})
                links.append(link.model_dump(include=set(_ENDS)) | {"line": line.number})
            else:
                raise InvalidInput("type: should be entity or relation")
        except InvalidInput as error:
            problems.append(Problem(line.where, str(error)))
    yield from problems
    yield Document(facts, links=links, is_partial=bool(problems))


def _facts(file: File, line: Line) -> Iterator[dict[str, Any]]:
    name, type = as_text(line.value.get("name")), as_text(line.value.get("entityType"))
    name = " ".join(name.split())
    observations = line.value.get("observations", [])
    if not name or not isinstance(observations, list):
        raise InvalidInput("an entity should have a name and a list of observations")
    about = [name] if can_name_an_entity(name) else []
    shared = {"kind": "fact", "about": about, "at": line.value.get("createdAt")}
    public = map(as_text, json_without_private(observations))
    texts = [f"{name}: {said}" for said in public if said]
    for text in texts or [f"{name} ({type or 'entity'})"]:
        meta = {"entity_type": type} if type else None
        fact = _checked(file, Remember, shared | {"text": text, "meta": meta})
        yield fact.model_dump(include={"text", *shared}) | (fact.meta or {}) | {"line": line.number}
    if not all(isinstance(observation, str) for observation in observations):
        raise InvalidInput("observations: each should be text")


def _checked(file: File, model: type[A], arguments: dict[str, Any]) -> A:
    given = parse(model, arguments)
    return masked(given) if file.context.settings.redact else given


FORMAT = Format("mcp-memory", _recognises, _read, (".jsonl", ".json"))
