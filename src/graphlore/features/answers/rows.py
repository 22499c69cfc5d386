"""Make the cited rows of an answer, from memories, commits and the index of the code."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from itertools import islice
from typing import Any

from graphlore.features.answers.answer import Row
from graphlore.features.answers.graph import Definition, Graph, Link
from graphlore.features.answers.working_copy import GitCommit
from graphlore.index.memory import Memory
from graphlore.recall.budget import clipped
from graphlore.recall.hits import Hit, iso
from graphlore.recall.lines import hit_line
from graphlore.text.fence import as_data
from graphlore.text.times.zones import asker_zone, in_zone
from graphlore.text.tokens import clip

SHORT_HASH = 7
_SUBJECT_TOKENS = 40
_MEMORY_TOKENS = 80


def day(moment: datetime) -> str:
    return in_zone(moment, asker_zone()).date().isoformat()


def hash_of(commit: Memory) -> str:
    return commit.commit.hash if commit.commit else str(commit.body.get("ref", ""))


def author_of(commit: Memory) -> str:
    return (commit.commit and commit.commit.author) or ""


def first(rows: Iterable[Row | None], count: int) -> list[Row]:
    return list(islice(filter(None, rows), count))


def memory_row(graph: Graph, memory: Memory, tokens: int = _MEMORY_TOKENS) -> Row | None:
    if memory.kind == "commit":
        return commit_row(graph, memory)
    if (hit := graph.hit(memory.id)) is None:
        return None
    hit = clipped(graph.updated(hit), tokens)
    return _row(
        hit, hit_line(hit), {"kind": hit.memory.kind, "text": hit.text, "flags": list(hit.flags)}
    )


def commit_row(
    graph: Graph, commit: Memory, tokens: int | None = None, tag: str = ""
) -> Row | None:
    """A commit's subject, or with `tokens` that much of its message."""
    if (hit := graph.hit(commit.id)) is None:
        return None
    text = clip(hit.text if tokens else hit.text.partition("\n")[0], tokens or _SUBJECT_TOKENS)
    hash, author = hash_of(commit), author_of(commit)
    label = tags(
        commit.id, day(commit.at), "commit", hash[:SHORT_HASH], *hit.flags, *_by(author, tag)
    )
    data = {"commit": hash, "author": author, "at": iso(commit.at), "text": text}
    return _row(hit.cut_to(text), as_data(f"{label} {text}"), data)


def git_row(graph: Graph, commit: GitCommit, tokens: int | None = None, tag: str = "") -> Row:
    """A commit that git named: its memory if there is one, and else git's own words."""
    id = graph.commit_id(commit.hash)
    for memory in graph.memories([id] if id else []):
        if row := commit_row(graph, memory, tokens, tag):
            return row
    short = commit.hash[:SHORT_HASH]
    data = {"id": None, "commit": commit.hash, "at": iso(commit.at)}
    if id:  # someone has taken it out of the memory, so its words stay out of replies
        return Row(line=f"{tags(short, day(commit.at), 'commit', tag)} (withdrawn)", data=data)
    text = clip(commit.subject, _SUBJECT_TOKENS)
    label = tags(short, day(commit.at), "commit in git", *_by(commit.author, tag))
    return Row(line=as_data(f"{label} {text}"), data=data | {"author": commit.author, "text": text})


def count_row(graph: Graph, latest: Memory, text: str, data: dict[str, Any]) -> Row | None:
    """A count of commits. It cites the latest of them."""
    if (hit := graph.hit(latest.id)) is None:
        return None
    line = as_data(f"{tags(latest.id, day(latest.at))} {text}")
    return _row(clipped(hit, _SUBJECT_TOKENS), line, data | {"at": iso(latest.at)})


def definition_row(graph: Graph, found: Definition) -> Row | None:
    data: dict[str, Any] = {"symbol": found.name, "kind": found.kind, "file": found.path}
    data |= {"line": found.line, "end_line": found.end_line}
    return code_row(
        graph, found.path, f"{found.kind} {found.name}: {found.path}:{found.line}", data
    )


def link_row(graph: Graph, link: Link, text: str | None = None) -> Row | None:
    text = text or f"{link.source} {link.relation} {link.target}"
    data: dict[str, Any] = {"source": link.source, "relation": link.relation, "target": link.target}
    if link.memory is None:
        return code_row(graph, link.source, text, data | {"file": link.source})
    if (hit := graph.hit(link.memory)) is None:
        return None
    if graph.updated(hit).memory.id != link.memory:
        hit, data = hit.flagged("outdated"), data | {"outdated": True}
    line = as_data(f"{tags(link.memory, day(hit.memory.at), *hit.flags)} {text}")
    return _row(clipped(hit, _MEMORY_TOKENS), line, data)


def link_rows(graph: Graph, links: Iterable[Link]) -> Iterator[Row]:
    """A row for each link. One whose note is outdated comes after the note that updates it."""
    cited: set[str] = set()
    for row in filter(None, (link_row(graph, link) for link in links)):
        for memory in graph.memories([row.data["id"]] if "outdated" in row.data else []):
            if (update := memory_row(graph, memory)) and update.data["id"] not in cited:
                cited.add(update.data["id"])
                yield update
        cited.add(row.data["id"])
        yield row


def code_row(graph: Graph, path: str, text: str, data: dict[str, Any]) -> Row | None:
    if (event := graph.indexed(path)) is None:
        return None
    cited = {"id": event.id, "cite": event.cite}
    return Row(line=as_data(f"{tags(event.id, 'code')} {text}"), data=cited | data)


def _row(hit: Hit, line: str, data: dict[str, Any]) -> Row:
    cited = {"id": hit.memory.id, "cite": hit.memory.event.cite}
    return Row(line=line, data=cited | data, hit=replace(hit, score=1.0).as_json())


def _by(author: str, tag: str) -> list[str]:
    return [f"by {clip(author, 20)}{',' if tag else ''}" if author else "", tag]


def tags(*words: str) -> str:
    inside = " ".join(filter(None, words)).replace("[", "(").replace("]", ")")
    return f"[{inside}]"
