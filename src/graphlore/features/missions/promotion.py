"""Promoting a finding to an ordinary memory, and rolling that back, under the log's lock."""

from sqlite3 import Connection

from graphlore.errors import LogError
from graphlore.features.missions import events, rules
from graphlore.features.missions.context import Context
from graphlore.features.missions.evidence import Evidence
from graphlore.features.missions.queries import findings
from graphlore.index import ledger
from graphlore.index.journal import Writer
from graphlore.index.memory import RECORDED, Memory
from graphlore.log.event import Event, Json
from graphlore.projection import decisions
from graphlore.projection.decisions import Draft, Written
from graphlore.text.names.entities import MAX_NAME_CHARS
from graphlore.text.times.moments import parse_moment, stamp

_NOT_COPIED = ("salt", "ref", "session")


def promote(context: Context, log: Writer, id: str) -> Written:
    finding = findings.get(log.db, id)
    rules.finding_after(finding, "promote", context.actor, findings.rivals(log.db, finding))
    reported = context.project.journal.event(id, log.db)
    if reported is None or reported.body is None or "text" not in reported.body:
        raise LogError(f"the text of finding {id} is erased or damaged; run `graphlore verify`")
    replaced = tuple(old for old in reported.links.get("replaces", ()) if _holds(log.db, old))
    at = parse_moment(reported.body["at"]) if "at" in reported.body else None  # of a proposal
    draft = Draft(_as_memory(reported, reported.body, finding.review), at, supersedes=replaced)
    written = decisions.record(log, context.actor.agent, draft, annotators=context.call.annotators)
    cites = reported.links.get("cites", ())
    events.FindingPromoted(finding=id, memory=written.id, cites=cites).write(log, context.actor)
    return written


def would_supersede(context: Context, reported: Event) -> list[str]:
    """The memories that promoting a finding would replace: those it names, and its key's."""
    journal, named = context.project.journal, list(reported.links.get("replaces", ()))
    with context.reading() as db:
        if key := (reported.body or {}).get("key"):
            for digest in decisions.key_digests(db, journal.chain.keys, None, key):
                current = ledger.version_before(db, digest, stamp(journal.present()))
                named += [current.id] if current else []
        return [id for id in dict.fromkeys(named) if _holds(db, id)]


def roll_back(context: Context, log: Writer, id: str, why: str | None) -> tuple[str, list[str]]:
    """Returns the retracted memory, and the copies of those that it had replaced."""
    finding, journal = findings.get(log.db, id), context.project.journal
    rules.finding_after(finding, "rollback", context.actor, ())
    assert finding.memory
    promoted, standing = (
        journal.event(finding.memory, log.db),
        ledger.standing(log.db, finding.memory),
    )
    if standing and not standing.tombstone:
        decisions.retract(
            log, context.actor.agent, standing.id, why or "Its promotion was rolled back."
        )
    copies = {}
    if promoted and standing and not standing.valid_to:  # else something newer holds by now
        for older in promoted.links.get("supersedes", ()):
            memory = Memory.of(journal.event(older, log.db))
            if memory and (draft := _copy(log, memory)):
                copies[older] = decisions.record(log, context.actor.agent, draft).id
    event = events.FindingRolledBack(
        finding=id, originals=tuple(copies), copies=tuple(copies.values())
    )
    event.write(log, context.actor)
    return finding.memory, list(copies.values())


def _as_memory(reported: Event, claim: Json, review: str | None) -> Json:
    evidence = claim.get("evidence", [])
    files = filter(None, (Evidence.parse(text).file for text in evidence))
    about = [file for file in files if len(file) <= MAX_NAME_CHARS and file.isprintable()]
    about += claim.get("about", [])
    meta = {"finding": reported.id, "reported_by": reported.agent, "review": review}
    body = {"text": claim["text"], "kind": claim.get("kind", "fact"), "about": about}
    if claim.keys() >= {"key", "value"}:
        body |= {
            "text": f"{claim['text']} ({claim['key']} = {claim['value']})",
            "key": claim["key"],
        }
    return body | {"meta": meta | {"evidence": evidence}}


def _holds(db: Connection, id: str) -> bool:
    memory = ledger.standing(db, id)
    return memory is not None and not (memory.retraction or memory.tombstone or memory.valid_to)


def _copy(log: Writer, memory: Memory) -> Draft | None:
    """A draft that restores a superseded memory. Supersession cannot be undone, so it is a copy."""
    standing = ledger.standing(log.db, memory.id)
    ttl = memory.expires_at - log.next_time() if memory.expires_at else None
    if not standing or standing.retraction or (ttl is not None and ttl.total_seconds() <= 0):
        return None
    if memory.event.type != RECORDED:  # a link is more than its body
        return None
    body = {name: value for name, value in memory.body.items() if name not in _NOT_COPIED}
    return Draft(body, ttl=ttl)
