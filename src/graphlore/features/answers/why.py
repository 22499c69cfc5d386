"""`why` for code: from blame to commits, and on to the episodes, decisions and issues behind."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from graphlore.errors import NotFound
from graphlore.features.answers import history, rows
from graphlore.features.answers.answer import Answer, Row
from graphlore.features.answers.card import is_a_memory
from graphlore.features.answers.graph import Graph, key_of
from graphlore.features.answers.reads import ask_the_graph, leave_receipt_of
from graphlore.features.answers.working_copy import Findings, GitCommit, Place, WorkingCopy
from graphlore.features.learning.causes import Why
from graphlore.index.memory import Memory
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.extension import Proceed
from graphlore.text.fence import as_data
from graphlore.text.names.entities import extract
from graphlore.text.plurals import counted

_MESSAGE_TOKENS, _LATER_MESSAGE_TOKENS = 160, 60
_EPISODE_TOKENS = 160
_FEW = 3
_MOST_EPISODES = 200
_REASONS = ("decision", "rule", "gotcha")


def explain_code(call: Call, proceed: Proceed, arguments: Why) -> Reply:
    is_wanted = arguments.direction == "causes" and call.workspace.settings.exact_answers
    if not is_wanted or is_a_memory(call, arguments.id):
        return proceed(arguments)
    if copy := WorkingCopy.of(call):
        copy.about_code(arguments.id).send_with(call)
    if not (call.has_log and (findings := Findings.sent_with(call)) and findings.places):
        return proceed(arguments)
    parts, lacks = ask_the_graph(call, explanation)
    if not parts:
        return proceed(arguments)
    notes = tuple(f"degraded: {as_data(lack)}" for lack in lacks)
    reply = Reply({"id": key_of(arguments.id), "chain": [], "degraded": lacks}, notes=notes)
    with suppress(NotFound):  # no memory mentions it
        causes = proceed(arguments)
        reply = causes if causes.data["chain"] else reply
    leave_receipt_of(call, "why", (row for part in parts for row in part.rows))
    data = {part.topic: part.as_json()["rows"] for part in parts}
    data["places"] = [place.model_dump(mode="json") for place in findings.places]
    lines = tuple(line for part in parts for line in part.lines())
    told = {"reformatting": findings.reformatting, "uncommitted": findings.uncommitted}
    return replace(reply, data=reply.data | data | told, quoted=lines)


def explanation(graph: Graph) -> list[Answer]:
    """The commits that the working copy blamed, and then what the memory knows of them."""
    found = graph.findings
    if len(found.places) > 1:
        choices = ", ".join(f"{p.path}::{p.symbol}" if p.symbol else str(p) for p in found.places)
        return [Answer(topic="commits", summary=f"Ask again with one of: {choices}.", rows=[])]
    place = found.places[0]
    parts = [Answer(topic="commits", summary=_summary(place, found), rows=_commit_rows(graph))]
    origin = None if place.lines else history.added(graph, place.path)
    parts += [origin] if origin else []
    behind = {m.id: m for commit in found.commits for m in _behind(graph, commit, place.path)}
    names = [place.symbol, place.symbol.rpartition(".")[2]] if place.symbol else []
    about = {
        note.id: note
        for name in dict.fromkeys([*names, place.path])
        for kind in _REASONS
        for note in graph.mentioning(name, _FEW, kind)
        if note.id not in behind
    }
    for topic, summary, memories in (
        ("reasons", "Behind those commits:", behind),
        ("notes", f"Noted about {'it or ' if names else ''}{place.path}:", about),
    ):
        each = (rows.memory_row(graph, memory, _EPISODE_TOKENS) for memory in memories.values())
        if listed := rows.first(each, _FEW):
            parts.append(Answer(topic=topic, summary=summary, rows=listed))
    return parts


def _summary(place: Place, found: Findings) -> str:
    if not found.commits:
        unknown = "has no blame: git does not track it, or this clone lacks its history"
        return f"{place} {'is not committed yet' if found.uncommitted else unknown}."
    said = []
    if found.reformatting:
        hashes = ", ".join(hash[: rows.SHORT_HASH] for hash in found.reformatting)
        said.append(f"passing over reformatting in {hashes}")
    if found.uncommitted:
        said.append(f"with {counted(found.uncommitted, 'line')} not committed yet")
    if found.is_shallow:
        said.append("in a clone that lacks older history")
    total = counted(len(found.commits) + found.other_commits, "commit")
    ending = ". Those with the most lines:" if found.other_commits else ":"
    return ", ".join([f"{place} comes from {total}", *said]) + ending


def _commit_rows(graph: Graph) -> list[Row]:
    commits, listed = graph.findings.commits, list[Row]()
    for commit in commits:
        tokens = _LATER_MESSAGE_TOKENS if listed else _MESSAGE_TOKENS
        tag = counted(commit.lines, "line") if len(commits) > 1 else ""
        row = rows.git_row(graph, commit, tokens, tag)
        row.data |= {"lines": commit.lines, "issues": _issues(row.data.get("text", ""))}
        listed.append(row)
    return listed


def _issues(text: str) -> list[str]:
    return [entity.name for entity in extract(text) if entity.kind == "issue"]


def _behind(graph: Graph, commit: GitCommit, path: str) -> Iterator[Memory]:
    """The episode that made a commit, what is linked to it, and notes on the issues it names."""
    id = graph.commit_id(commit.hash)
    memories = graph.memories([id] if id else [])
    files = [path, *(file for memory in memories for file in memory.body.get("about", ()))]
    for file in list(dict.fromkeys(files))[:_FEW]:
        for episode in graph.mentioning(file, _MOST_EPISODES, "episode"):
            made = episode.body.get("meta", {}).get("commits")
            if isinstance(made, list) and any(_is_start(each, commit.hash) for each in made):
                yield episode
    for memory in memories:
        yield from graph.related(memory)
    text = memories[0].text if memories else "" if id else commit.subject
    for name in [*_issues(text)[:_FEW], commit.hash[: rows.SHORT_HASH], commit.hash]:
        yield from (note for note in graph.mentioning(name, _FEW) if note.kind != "link")


def _is_start(short: object, hash: str) -> bool:
    return isinstance(short, str) and len(short) >= rows.SHORT_HASH and hash.startswith(short)
