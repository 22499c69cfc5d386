"""`impact`: the sessions, tasks, findings and memories that relied on a memory."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from sqlite3 import Connection
from typing import Any

from pydantic import Field

from graphlore.errors import GraphloreError
from graphlore.features.learning import derivations, tables
from graphlore.features.memory.retract import Retract
from graphlore.index import ledger
from graphlore.log.event import Event, Json
from graphlore.projection import decisions
from graphlore.recall import activity_search
from graphlore.recall.hits import iso, read_hit
from graphlore.recall.receipts import SHOWN
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.verb import Arguments, verb
from graphlore.text.fence import as_data, fenced
from graphlore.text.tokens import clip
from graphlore.util.validation import Name

_MOST_RECEIPTS, _RECEIPTS_IN_A_REPLY = 5000, 100
_LISTED_IN_A_REPLY = 5
_MOST_REPLACED = 5
_MOST_WRITTEN_AFTER = 100  # for each receipt
_SOON_SECONDS = 1800  # what an agent writes this soon after a memory was shown may rest on it
_LINE_TOKENS = 40
_SORTS = ("sessions", "tasks", "findings", "memories")


class Impact(Arguments):
    id: Name
    limit: int = Field(20, ge=1, le=1000, description="Of each sort")


@verb("id", effect="reads", reach="more", section="Read")
def impact(call: Call, arguments: Impact) -> Reply:
    """The sessions, tasks, findings and later memories that relied on a memory."""
    call.project.journal.refresh()
    with call.project.journal.reading() as db:
        decisions.existing(db, arguments.id, call.agent)
    naming = partial(activity_search.naming, call.project)
    found = _reliance(call, arguments.id, naming, _MOST_RECEIPTS, arguments.limit)
    lines = _lines(found)
    if found["shown"] >= _MOST_RECEIPTS:
        lines.append(f"Only the latest {_MOST_RECEIPTS} receipts were read.")
    text = fenced(lines) if lines else f"Nothing is known to have relied on {arguments.id}."
    return Reply(found, text)


def report_retraction(call: Call, arguments: Retract, reply: Reply) -> Reply:
    return _report_withdrawal(call, [arguments.id], reply)


def report_supersession(call: Call, arguments: Any, reply: Reply) -> Reply:
    return _report_withdrawal(call, reply.data.get("superseded") or [], reply)


def _report_withdrawal(call: Call, withdrawn: list[str], reply: Reply) -> Reply:
    """Add to the reply the twins that remain of these memories, and who relied on them."""
    if not withdrawn or call.provenance.at:  # nobody waits for the reply to a spooled write
        return reply
    return _list_impact(call, withdrawn, _list_standing_twins(call, withdrawn, reply))


def _list_impact(call: Call, withdrawn: list[str], reply: Reply) -> Reply:
    """Add who recently relied on each withdrawn memory."""

    def recent_receipts(id: str) -> Iterable[Event]:
        recorded = call.project.journal.event(id)
        return activity_search.since(call.project, recorded.at, id) if recorded else ()

    found = []
    with suppress(GraphloreError, OSError):  # must not fail the write
        for id in withdrawn[:_MOST_REPLACED]:
            if id != reply.data.get("twin"):
                found.append(
                    _reliance(call, id, recent_receipts, _RECEIPTS_IN_A_REPLY, _LISTED_IN_A_REPLY)
                )
    if not (found := [each for each in found if any(each[sort] for sort in _SORTS)]):
        return reply
    note = [f"These relied on {e['id']} (`impact` has all):\n{fenced(_lines(e))}" for e in found]
    return reply.plus({"impact": found}, *note)


def _list_standing_twins(call: Call, withdrawn: list[str], reply: Reply) -> Reply:
    """Add the twins that remain. Withdrawing a repeat leaves its twin, which may be another's."""
    with call.project.journal.reading() as db:
        twins = (ledger.standing(db, tables.shown_for(db, id)) for id in withdrawn)
        ids = {t.id for t in twins if t and not (t.retraction or t.tombstone or t.valid_to)}
    if not (standing := sorted(ids - {reply.data.get("id"), *withdrawn})):
        return reply
    note = f"The same words still stand as {', '.join(standing)}; if they are wrong, retract that."
    return reply.plus({"still_standing": standing}, note)


def _reliance(
    call: Call, id: str, naming: Callable[[str], Iterable[Event]], most_read: int, limit: int
) -> Json:
    with call.project.journal.reading() as db:
        versions = derivations.versions(db, id)
    read = (r for each in versions for r in naming(each) if each in r.links.get("shown", ()))
    records = {r.id: r for r in islice(read, most_read) if r.type == SHOWN}
    shown = sorted(records.values(), key=activity_search.moment_of, reverse=True)
    with call.project.journal.reading() as db:
        stated = {other: how for each in versions for other, how in _derived(db, each).items()}
        written = (m for m in _written_after(db, id, shown) if not (m in stated or m in versions))
        later = dict.fromkeys(written, "written soon after")
        hows = {
            other: how
            for other, how in (stated | later).items()
            if (memory := ledger.standing(db, other)) is None or memory.is_open_to(call.agent)
        }
        findings = [other for other in hows if ledger.standing(db, other) is None]
        tasks = _tasks(db, shown)
    sorts: dict[str, Sequence[Any]] = {"sessions": _sessions(shown), "tasks": tasks}
    sorts |= {"findings": findings, "memories": [m for m in hows if m not in findings]}
    found: Json = {"id": id, "shown": len(shown), "sessions": sorts["sessions"][:limit]}
    for sort in _SORTS[1:]:
        cards = (_card(call, other, hows.get(other), other in later) for other in sorts[sort])
        found[sort] = list(islice(filter(None, cards), limit))
    return found | {"elided": sum(max(0, len(each) - limit) for each in sorts.values())}


def _derived(db: Connection, id: str) -> dict[str, str]:
    rows = db.execute(
        """WITH RECURSIVE resting(id, source, how) AS (
            SELECT ?1, NULL, NULL UNION
            SELECT d.id, d.source, d.how FROM resting JOIN derived d ON d.source = resting.id
        ) SELECT * FROM resting WHERE id <> ?1""",
        (id,),
    )
    return {
        other: f"{how if how in ('cites', 'repeats') else 'derived from'} {source}"
        for other, source, how in reversed(rows.fetchall())
    }


def _written_after(db: Connection, id: str, shown: list[Event]) -> list[str]:
    """The notes that agents wrote soon after they were shown the memory, except its successors."""
    found, covered = [], dict[str, float]()
    successors = db.execute("SELECT successor FROM withdrawals WHERE memory = ?", (id,))
    left_out = {id, *(successor for (successor,) in successors)}
    query = "SELECT seq FROM authors WHERE agent = ? AND at > ? AND at <= ? ORDER BY at DESC"
    for receipt in shown:  # the latest first
        at = activity_search.moment_of(receipt)
        until = min(at + _SOON_SECONDS, covered.get(receipt.agent, float("inf")))
        covered[receipt.agent] = at
        seqs = [seq for (seq,) in db.execute(query, (receipt.agent, at, until))]
        by_seq = {memory.seq: memory for memory in ledger.standings_at(db, seqs)}
        found += [
            memory.id
            for memory in filter(None, map(by_seq.get, seqs))
            if memory.kind not in (None, "turn")
            if not (memory.retraction or memory.id in left_out)
        ][:_MOST_WRITTEN_AFTER]
    return found


def _tasks(db: Connection, shown: list[Event]) -> list[str]:
    query = "SELECT task FROM holdings WHERE agent = ?1 AND since <= ?2 AND ifnull(until >= ?2, 1)"
    found = []
    for receipt in shown:
        if "task" in receipt.links:
            found.append(receipt.links["task"])
        else:
            held = db.execute(query, (receipt.agent, activity_search.moment_of(receipt)))
            found += [task for (task,) in held]
    return list(dict.fromkeys(found))


def _sessions(shown: list[Event]) -> list[Json]:
    found: dict[tuple[str, str | None], Json] = {}
    for receipt in shown:
        agent, session = receipt.agent, receipt.links.get("session")
        latest = {"agent": agent, "session": session, "last": iso(receipt.at), "times": 0}
        found.setdefault((agent, session), latest)["times"] += 1
    return list(found.values())


def _card(call: Call, id: str, how: str | None, is_inferred: bool) -> Json | None:
    event = call.project.journal.event(id)
    if event is None or event.body is None:
        return None
    hit = read_hit(call.project, id, event.at)
    text = clip(hit.text if hit else event.body.get("text") or event.body["title"], _LINE_TOKENS)
    return {"id": id, "text": text} | ({"how": how, "inferred": is_inferred} if how else {})


def _lines(found: Json) -> list[str]:
    lines = [
        f"shown to {s['agent']}{' in session ' + s['session'] if s['session'] else ''}: "
        f"{s['times']}×, last at {s['last'][:19]}"
        for s in found["sessions"]
    ]
    for sort, noun in (("tasks", "task"), ("findings", "finding"), ("memories", "memory")):
        for card in found[sort]:
            how = f", {card['how']}{' (inferred)' * card['inferred']}" if "how" in card else ""
            lines.append(f"[{noun} {card['id']}{how}] {card['text']}")
    lines += [f"{found['elided']} more"] if found["elided"] else []
    return list(map(as_data, lines))
