"""`sessions`: the sessions that left memories or tool calls, the latest first."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import islice

from pydantic import Field

from graphlore.index import ledger, tables
from graphlore.index.memory import Memory, link_time
from graphlore.index.times import BEGINNING, seq_at, time_of
from graphlore.log.activity import TOOL_CALLED
from graphlore.log.event import Event, Json, blanked
from graphlore.projection import decisions
from graphlore.recall.hits import iso
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.verb import Arguments, verb
from graphlore.text.fence import as_data, fenced
from graphlore.text.tokens import clip

_OPENING_TOKENS = 50
_AT_ONCE = 50
# A page's `next` is the time at which its last session was last written, in microseconds.
_EPOCH, _TICK = datetime.fromtimestamp(0, UTC), timedelta(microseconds=1)


class Sessions(Arguments):
    limit: int = Field(30, ge=1, le=200)
    before: int | None = Field(None, ge=1, lt=2**53, description="The `next` of the page before")
    damaged: bool = Field(False, description="Only those whose record is damaged")


@dataclass
class _Session:
    written_at: datetime  # of its last memory, or else of its last tool call
    memories: list[Memory] = field(default_factory=list)  # that can be read, the oldest first
    calls: list[Event] = field(default_factory=list)  # the latest first
    is_damaged: bool = False

    def as_json(self) -> Json:
        """If nothing of it can be read, not even its name is known."""
        name = agent = None
        times, opening = [self.written_at], ""
        if self.memories:
            first = self.memories[0]
            name, agent, opening = first.body["session"], first.event.agent, first.text[:2000]
            times = [memory.at for memory in self.memories]
        elif self.calls:
            call, body = self.calls[-1], self.calls[-1].body or {}
            name, agent = call.links["session"], call.agent
            what = body.get("command") or ", ".join(body.get("paths", ()))
            opening = f"{body['tool']}: {what}" if body else ""
            times = [link_time(each, "happened_at") or each.at for each in self.calls]
        return {
            "session": name,
            "agent": agent,
            "first": iso(min(times)),
            "last": iso(max(times)),
            "memories": len(self.memories),
            "opening": clip(" ".join(opening.split()), _OPENING_TOKENS),
            "damaged": self.is_damaged,
        }


@verb(effect="reads", reach="more", section="Audit", is_slow=True)
def sessions(call: Call, arguments: Sessions) -> Reply:
    """List sessions, the latest first, each with its opening words. `replay` plays one."""
    limit, until = arguments.limit, _EPOCH + _TICK * ((arguments.before or 2**53) - 1)
    found = dict(islice(_with_memories(call, until), None if arguments.damaged else limit + 1))
    is_all = arguments.damaged or len(found) <= limit
    _add_tool_calls(call, found, BEGINNING if is_all else _first_written(found))
    wanted = [
        each
        for each in found.values()
        if each.written_at <= until and (each.is_damaged or not arguments.damaged)
    ]
    wanted.sort(key=lambda each: each.written_at, reverse=True)
    listed = [each.as_json() for each in wanted[:limit]]
    next = (wanted[limit - 1].written_at - _EPOCH) // _TICK if len(wanted) > limit else None

    damage = call.project.journal.damage()
    lines = [fenced(map(_line, listed)) if listed else "No such session was found."]
    if any(each["damaged"] for each in listed):
        lines.append("`replay` shows where a session is damaged, and `verify` what to do.")
    lines += [f"There is more: ask again with before={next}"] if next else []
    lines += [f"degraded: {damage}"] if damage else []
    data = {"sessions": listed, "next": next, "degraded": [damage] if damage else []}
    return Reply(data, "\n".join(lines))


def _line(card: Json) -> str:
    tags = [card["session"] or "unknown", card["agent"], card["last"][:16]]
    tags += ["DAMAGED"] if card["damaged"] else []
    return as_data(f"[{' '.join(filter(None, tags))}] {card['opening']}")


def _with_memories(call: Call, until: datetime) -> Iterator[tuple[str, _Session]]:
    """Each session that was last written by then, with the digest of its name."""
    journal = call.project.journal
    before = seq_at(journal, until) + 1
    while True:
        with journal.reading() as db:
            rows = ledger.latest_sessions(db, before, call.agent, _AT_ONCE)
        for before, digest in rows:
            session = _read(call, digest, time_of(journal, before))
            if session.memories or session.is_damaged:
                yield digest, session
        if len(rows) < _AT_ONCE:
            return


def _read(call: Call, digest: str, written_at: datetime) -> _Session:
    """Read every memory from the log, which checks it. A loss that a repair recorded is settled."""
    journal, session = call.project.journal, _Session(written_at)
    with journal.reading() as db:
        standings = sorted(ledger.in_session(db, digest), key=lambda each: each.seq)
        for standing in standings:
            if memory := Memory.of(journal.event(standing.id, db)):
                session.memories.append(memory)
            elif (entry := tables.entry(db, standing.id)) and not entry.erased:
                session.is_damaged |= not entry.body_is_unusable
        # A line that was already unreadable when the index was made leaves only a missing position.
        if tables.first_fault(db) and max(each.position for each in standings) >= len(standings):
            session.is_damaged = True
    return session


def _first_written(found: dict[str, _Session]) -> datetime:
    return min(
        each.memories[0].event.at if each.memories else each.written_at for each in found.values()
    )


def _add_tool_calls(call: Call, found: dict[str, _Session], since: datetime) -> None:
    """Give sessions their tool calls, and add the sessions that have nothing else."""
    keys, owners = call.project.journal.chain.keys, (None, call.agent)
    by_name: dict[str, _Session | None] = {}  # None for one that is on another page

    def session_of(event: Event) -> _Session | None:
        digests = [decisions.digest(keys, o, "session", event.links["session"]) for o in owners]
        if known := next(filter(None, map(found.get, digests)), None):
            return known
        with call.project.journal.reading() as db:
            if any(ledger.last_in_session(db, digest) for digest in digests):
                return None
        return found.setdefault(digests[0], _Session(event.at))

    for event in _tool_calls(call, since):
        if (name := event.links["session"]) not in by_name:
            by_name[name] = session_of(event)
        if session := by_name[name]:
            session.calls[1:] = [event]  # only the last and the first are needed
            session.is_damaged |= event.body is None


def _tool_calls(call: Call, since: datetime) -> Iterator[Event]:
    """The latest first, without forgotten ones. Only an admin sees those of other agents."""
    chain, mark = call.project.activity.chain, TOOL_CALLED.encode()
    for _, line in chain.segments.lines_backwards():
        event = chain.event_on(line) if mark in line else None
        if event is None or event.type != TOOL_CALLED:
            continue
        if event.at < since:
            return
        is_forgotten = event.body is None and line == blanked(line)
        if not is_forgotten and (event.agent == call.agent or call.caller.has("admin")):
            yield event
