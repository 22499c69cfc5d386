"""`log` and `diff`: what memory gained and lost."""

from collections.abc import Iterator
from itertools import islice

from pydantic import Field

from graphlore.features.audit.replay import MAX_CHECKED, MAX_STEPS
from graphlore.features.audit.span import Span
from graphlore.features.audit.steps import MAX_TEXT_CHARS
from graphlore.features.audit.visibility import Visibility, is_by
from graphlore.index import ledger, tables
from graphlore.index.memory import FORGOTTEN, LINKED, RECORDED, RETRACTED
from graphlore.index.times import seq_at
from graphlore.log.event import Json
from graphlore.log.event_text import words_of
from graphlore.projection.provenance import FORGOTTEN_TEXT
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.project import Project
from graphlore.runtime.verb import verb
from graphlore.text.fence import as_data, fenced
from graphlore.text.times.moments import stamp
from graphlore.text.tokens import clip
from graphlore.util.validation import Kind, Moment, Name

_LINE_TOKENS = 60
_BATCH_SIZE = 100
_CHANGES = {RECORDED: "added", LINKED: "added", RETRACTED: "retracted", FORGOTTEN: "forgotten"}


class Log(Span):
    agent: Name | None = Field(None, description="Only this agent, or this user's agents")
    limit: int = Field(30, ge=1, le=MAX_STEPS)


class Diff(Span):
    since: Moment = Field(description="A time, or how long ago, such as 7d")
    kind: Kind | None = None
    limit: int = Field(30, ge=1, le=MAX_STEPS, description="Of those gained, and of those lost")


@verb(effect="reads", reach="more", section="Audit")
def log(call: Call, arguments: Log) -> Reply:
    """Each change to memory, newest first: added, retracted or forgotten, and by whom."""
    journal = call.project.journal
    first = seq_at(journal, arguments.since) if arguments.since else 0
    last = seq_at(journal, arguments.until)
    reach = max(first, last - MAX_CHECKED)
    found = list(islice(_changes(call, arguments.agent, reach, last), arguments.limit + 1))
    changes, has_more = found[: arguments.limit], len(found) > arguments.limit or reach > first
    lines = [_line(each, f"{each['change']} by {each['agent']}") for each in changes]
    closing = "\nThere is more: raise limit, or set until." * has_more
    text = (fenced(lines) if lines else "No change was found.") + closing
    return _noting_damage(call.project, {"changes": changes, "more": has_more}, text)


@verb("since", "until", effect="reads", reach="more", section="Audit")
def diff(call: Call, arguments: Diff) -> Reply:
    """What memory gained and lost between two times."""
    journal = call.project.journal
    values = {
        "since_seq": seq_at(journal, arguments.since),
        "until_seq": seq_at(journal, arguments.until),
        "since": stamp(arguments.since),
        "until": stamp(arguments.until or journal.present()),
    }
    data: Json = {"since": values["since"], "until": values["until"], "counts": {}}
    for name, end in (("gained", "until"), ("lost", "since")):
        with journal.reading() as db:
            rows = ledger.stood_only(
                db, end, values | {"agent": call.agent, "kind": arguments.kind}
            )
            shown = list(islice(rows, arguments.limit))
            data["counts"][name] = len(shown) + sum(1 for _ in rows)
        data[name] = [
            _memory(call.project, id) | {"why": why, "superseded_by": by if why else None}
            for id, why, by in shown
        ]
    lines = [_line(each, "gained") for each in data["gained"]]
    lines += [_line(each, f"lost, {each['why']}") for each in data["lost"]]
    closing = "Gained {gained:,}, and lost {lost:,}.".format(**data["counts"])
    closing += " Raise limit to see more." * (sum(data["counts"].values()) > len(lines))
    return _noting_damage(call.project, data, f"{fenced(lines)}\n{closing}" if lines else closing)


def _changes(call: Call, agent: str | None, first: int, last: int) -> Iterator[Json]:
    """The changes from position `last` back to just after `first`."""
    journal, visibility = call.project.journal, Visibility(call)
    while last > first:
        start = max(first, last - _BATCH_SIZE)
        events, _ = journal.events_after(start, last - start, 2**62)
        for event in reversed(events):
            if event.seq > last or event.type not in _CHANGES or not is_by(agent, event):
                continue
            if not visibility.may_see(event):
                continue
            is_new = event.type in (RECORDED, LINKED)
            id = event.id if is_new else next(iter(event.erases), event.links.get("target", ""))
            yield _memory(call.project, id) | {
                "change": _CHANGES[event.type],
                "agent": event.agent,
                "at": stamp(event.at),
                "cite": event.cite,
                "why": None if is_new else words_of(event)[:MAX_TEXT_CHARS] or None,
                "supersedes": event.links.get("supersedes", []),
            }
        last = start


def _memory(project: Project, id: str) -> Json:
    """A memory's text comes from the log, and is shown only if it matches its hash."""
    event = project.journal.event(id)
    with project.journal.reading() as db:
        entry = tables.entry(db, id)
    missing = FORGOTTEN_TEXT if entry and entry.erased else "(damaged)"
    return {
        "id": id,
        "at": event and stamp(event.at),
        "agent": event and event.agent,
        "kind": event.body.get("kind") if event and event.body else None,
        "text": words_of(event)[:MAX_TEXT_CHARS] if event and event.body else missing,
    }


def _line(entry: Json, change: str) -> str:
    when = (entry["at"] or "")[:16].replace("T", " ")
    replaces = ", replaces " + " ".join(entry["supersedes"][:5]) if entry.get("supersedes") else ""
    text = clip(" ".join(entry["text"].split()), _LINE_TOKENS)
    return as_data(f"[{entry['id']} {when} {change}{replaces}] {text}")


def _noting_damage(project: Project, data: Json, text: str) -> Reply:
    lacks = list(filter(None, [project.journal.damage()]))
    return Reply(data | {"degraded": lacks}, "\n".join([text, *(f"degraded: {x}" for x in lacks)]))
