"""`trace`: exports a session or a mission as a trace of who did what and when, without any text."""

from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import islice

from pydantic import Field

from graphlore.errors import InvalidInput, NotFound
from graphlore.features.privacy.masking import redact_name
from graphlore.features.tracing import conventions as names
from graphlore.features.tracing.otlp import Span, document
from graphlore.index import ledger, tables
from graphlore.index.memory import link_time, recorded_at
from graphlore.log.activity import TOOL_CALLED
from graphlore.log.event import Event
from graphlore.projection import decisions
from graphlore.recall import activity_search
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.verb import Arguments, verb
from graphlore.text.fence import to_json
from graphlore.util.validation import Name

_SUBJECTS = ("task", "finding", "phase", "mission")  # what an event belongs to, nearest first
_FAILURES = ("task.failed", "task.lapsed", "mission.abandoned")
_OPENINGS = ("phase.added", "task.added", "finding.reported")


class Trace(Arguments):
    session: Name | None = None
    mission: Name | None = Field(None, description="Its id, in place of a session")
    limit: int = Field(5000, ge=1, le=50_000, description="The most spans; the earliest are kept")


@verb("session", effect="reads", reach="more", section="Audit")
def trace(call: Call, arguments: Trace) -> Reply:
    """A session or a mission as OTLP JSON, for a tracing tool. It is long: save it to a file."""
    call.project.journal.refresh()
    if arguments.session and not arguments.mission:
        root = _session(call, arguments.session, arguments.limit)
    elif arguments.mission and not arguments.session:
        root = _mission(call, arguments.mission, arguments.limit)
    else:
        raise InvalidInput("give either a session or a mission")
    data = document(root, call.project.name)
    return Reply(data, "" if arguments.format == "json" else to_json(data))


def _session(call: Call, session: str, limit: int) -> Span:
    session = redact_name(session) if call.workspace.settings.redact else session
    spans = [*islice(_memories(call, session), limit), *islice(_activity(call, session), limit)]
    if not spans:
        raise NotFound(f"session: nothing was recorded in {session!r}; `kept --json` names them")
    spans.sort(key=lambda span: span.at)
    attributes = {names.OPERATION: names.INVOKE_AGENT, names.CONVERSATION: session}
    attributes |= {names.AGENT: spans[0].attributes[names.AGENT]}
    is_cut = {"graphlore.truncated": len(spans) >= limit}
    kept = spans[: limit - 1]
    return Span(f"session {session}", names.INVOKE_AGENT, spans[0].at, attributes | is_cut, kept)


def _memories(call: Call, session: str) -> Iterator[Span]:
    journal = call.project.journal
    digests = [
        decisions.digest(journal.chain.keys, owner, "session", session)
        for owner in (None, call.agent)
    ]
    with journal.reading() as db:
        memories = [memory for digest in digests for memory in ledger.in_session(db, digest)]
    for memory in sorted(memories, key=lambda memory: memory.seq):
        id, kind = memory.id, memory.kind
        if not memory.tombstone and (event := journal.event(id)):
            operation = names.UPSERT if "key" in event.links else names.CREATE
            attributes = {names.OPERATION: operation, names.RECORD: id, "graphlore.kind": kind}
            attributes |= {names.AGENT: event.agent, "graphlore.cite": event.cite}
            at = link_time(event, "valid_from") if kind == "turn" else None  # of a transcript
            yield Span(id, operation, at or recorded_at(event), attributes)


def _activity(call: Call, session: str) -> Iterator[Span]:
    """Spans for a session's tool calls and injections; on a team server, only the caller's own.

    The activity chain has no index, so all of it is read.
    """
    for event in reversed(list(activity_search.naming(call.project, session))):
        if event.body is None or event.links.get("session") != session:
            continue
        if not (call.is_beside_the_agent or event.agent == call.agent):
            continue
        if event.type == TOOL_CALLED:
            yield _tool_call(event)
        elif "shown" in event.links:
            shown = _still_known(call, event.links["shown"])
            attributes = {names.OPERATION: names.SEARCH, names.RECORD_COUNT: len(shown)}
            attributes |= {names.AGENT: event.agent, "graphlore.shown": shown}
            at = datetime.fromtimestamp(activity_search.moment_of(event), UTC)
            yield Span(event.id, names.SEARCH, at, attributes)


def _still_known(call: Call, ids: list[str]) -> list[str]:
    """The ids that are neither forgotten nor another agent's private memories."""
    with call.project.journal.reading() as db:
        known = (ledger.standing_for(db, id, call.agent) for id in ids)
        return [memory.id for memory in known if memory and not memory.tombstone]


def _tool_call(event: Event) -> Span:
    tool = (event.body or {}).get("tool", "tool")
    attributes = {
        names.OPERATION: names.EXECUTE_TOOL,
        names.AGENT: event.agent,
        names.TOOL: tool,
        names.TOOL_CALL: event.id,
        names.ERROR: "failed" if event.links["outcome"] == "failed" else None,
        "process.exit.code": event.links.get("exit_code"),
    }
    at = link_time(event, "happened_at") or event.at
    return Span(event.id, f"{names.EXECUTE_TOOL} {tool}", at, attributes)


def _mission(call: Call, id: str, limit: int) -> Span:
    """A tree of spans: the mission, its phases, their tasks, and the events of each."""
    journal = call.project.journal
    start = journal.event(id)
    if start is None or start.type != "mission.started":
        raise NotFound(f"mission: none has the id {id!r}; mission_list shows them")
    root = _step(start, names.INVOKE_WORKFLOW)
    root.attributes[names.OPERATION] = names.INVOKE_WORKFLOW
    with journal.reading() as db:
        later = tables.ids_after(db, start.seq, _SUBJECTS)
    spans = {id: root}
    for event in filter(None, map(journal.event, later)):
        subject = event.type.partition(".")[0]
        owners = (event.links.get(name) for name in (subject, *_SUBJECTS))
        if parent := next((spans[owner] for owner in owners if owner in spans), None):
            if len(spans) == limit:
                root.attributes["graphlore.truncated"] = True
                break
            spans[event.id] = _step(event, subject if event.type in _OPENINGS else event.type)
            parent.children.append(spans[event.id])
    return root


def _step(event: Event, name: str) -> Span:
    attributes = {
        names.AGENT: event.agent,
        names.RECORD: event.links.get("memory"),
        names.ERROR: event.type if event.type in _FAILURES else None,
        "graphlore.id": event.id,
        "graphlore.cite": event.cite,
        "graphlore.state": event.links.get("state"),
    }
    return Span(event.id, name, recorded_at(event), attributes)
