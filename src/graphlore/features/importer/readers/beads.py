"""The issues of the Beads tracker: `.beads/issues.jsonl`, or what `bd` prints as JSON."""

from collections.abc import Iterator
from typing import Any

from graphlore.features.importer.readers.format import Document, File, Format
from graphlore.features.importer.readers.front_matter import past_date, tags_in
from graphlore.features.importer.readers.lines import (
    Line,
    as_text,
    can_name_an_entity,
    json_objects,
)
from graphlore.features.importer.records import Problem
from graphlore.hooks.fields import as_list, as_object, encodable

# What was learnt comes first, since a reply may show only the start.
_PARTS = {
    "close_reason": "Closed: ",
    "description": "",
    "design": "Design: ",
    "notes": "Notes: ",
    "acceptance_criteria": "Done when: ",
}
_RELATIONS = {"blocks": "depends on", "parent-child": "part of", "related": "relates to"}
_MOST_CHARS = 200_000


def _recognises(file: File) -> bool:
    return file.suffix != ".md" and any(
        line.keys() >= {"id", "title", "issue_type"} or line.get("_type") in ("issue", "memory")
        for line in [*file.objects, *map(as_object, as_list(file.value)[:1])]
    )


def _lines(file: File) -> Iterator[Line | Problem]:
    if not isinstance(file.value, list):
        return json_objects(file)
    numbered = enumerate(map(as_object, file.value), 1)
    return (Line(n, f"{file.path}, entry {n}", issue) for n, issue in numbered)


def _read(file: File) -> Iterator[Document | Problem]:
    """Beads rewrites the file as issues change, so it is read as a document is.

    No issue cites its line, or each new issue would seem to move all those after it.
    """
    passages, problems = [], []
    issues: dict[str, Line] = {}
    for line in _lines(file):
        if isinstance(line, Problem):
            problems.append(line)
        elif line.value.get("_type") == "memory":
            said = _said(file, line.value.get("value"))
            passages += [{"text": said, "kind": "fact"}] if said else []
        elif can_name_an_entity(id := as_text(line.value.get("id"))) and "title" in line.value:
            issues[id] = line
        elif line.value.get("_type", "issue") == "issue" and "_schema" not in line.value:
            problems.append(Problem(line.where, "an issue should have an id and a title"))
    kept = {
        id: line
        for id, line in issues.items()
        if line.value.get("status") != "tombstone" and not line.value.get("ephemeral")
    }
    passages += [_passage(file, id, line.value) for id, line in kept.items()]
    links = [
        link for id, line in kept.items() for link in _links(id, line) if link["target"] in kept
    ]
    yield from problems
    yield Document(passages, links=links, is_partial=bool(problems))


def _passage(file: File, id: str, issue: dict[str, Any]) -> dict[str, Any]:
    sorts = [_said(file, issue.get(name)) for name in ("status", "issue_type")]
    sort = " ".join(filter(None, sorts)).replace("_", " ") or "issue"
    parts = [(label, _said(file, issue.get(name))) for name, label in _PARTS.items()]
    comments = (as_object(each).get("text") for each in as_list(issue.get("comments")))
    parts += [("Comment: ", _said(file, comment)) for comment in comments]
    lines = [f"{id} ({sort}): {_said(file, issue.get('title'))}"]
    lines += [label + said for label, said in parts if said and said.lower() != "closed"]
    return {
        "text": "\n".join(lines)[:_MOST_CHARS],
        "kind": "issue",
        "about": [id],
        "tags": tags_in([*sorts, [_said(file, label) for label in as_list(issue.get("labels"))]]),
        "at": past_date(issue.get(name) for name in ("closed_at", "updated_at", "created_at")),
    }


def _links(id: str, line: Line) -> Iterator[dict[str, Any]]:
    for dependency in map(as_object, as_list(line.value.get("dependencies"))):
        type, target = as_text(dependency.get("type")), as_text(dependency.get("depends_on_id"))
        relation = _RELATIONS.get(type.lower(), type.replace("-", " ").strip())
        if can_name_an_entity(relation):
            yield {"source": id, "relation": relation, "target": target, "line": line.number}


def _said(file: File, value: Any) -> str:
    return file.masked(encodable(as_text(value))).strip()


FORMAT = Format("beads", _recognises, _read, (".jsonl",))
