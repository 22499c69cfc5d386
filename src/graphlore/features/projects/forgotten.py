"""Keeps an import from bringing back what was forgotten in a project before it was merged.

A forgotten memory is known only by digests under its own log's keys, so a merge carries them over.
"""

from collections.abc import Iterator
from sqlite3 import Connection

from pydantic import Field

from graphlore.features.sessions.capture.turns import refs_if_captured
from graphlore.features.sessions.transcripts.forgotten_turns import time_in_transcript
from graphlore.features.sync.matching import Match, Matcher
from graphlore.index.journal import Journal, Writer
from graphlore.log.event import Event, Json
from graphlore.log.keys import Keys
from graphlore.projection import decisions
from graphlore.projection.decisions import Draft
from graphlore.projection.provenance import HERE, Provenance
from graphlore.runtime.event_model import EventModel


class Merged(EventModel):
    TYPE = "project.merged"
    IS_PUSHED = True  # so that a later merge carries it on

    log: str  # the id of the log that was merged into this one
    forgotten: dict[str, str] = Field({})  # ids, by their digests in that log


class MergedForgotten:
    schema = """CREATE TABLE merged_forgotten (
        log TEXT, digest TEXT, id TEXT NOT NULL, PRIMARY KEY (log, digest)
    ) WITHOUT ROWID;
    CREATE TABLE merged_logs (log TEXT PRIMARY KEY) WITHOUT ROWID;"""

    def apply(self, db: Connection, event: Event) -> None:
        if merged := Merged.of(event):
            db.execute("INSERT OR IGNORE INTO merged_logs VALUES (?)", (merged.log,))
            rows = [(merged.log, digest, id) for digest, id in merged.forgotten.items()]
            db.executemany("INSERT OR IGNORE INTO merged_forgotten VALUES (?, ?, ?)", rows)

    def erase(self, db: Connection, event: Event) -> None:
        """The event holds no text."""


def merged_logs(db: Connection) -> list[str]:
    return [id for (id,) in db.execute("SELECT log FROM merged_logs")]


def digests_in(links: Json) -> list[str]:
    """Those by which an import knows a memory again."""
    digests = [links[name] for name in ("ref", "content", "passage") if name in links]
    if "session" in links and "valid_from" in links:
        digests.append(f"{links['session']} {links['valid_from']}")
    return digests


def _digests_of(keys: Keys, agent: str, draft: Draft) -> Iterator[str]:
    body = draft.body
    if body["found_in"].get("edited"):
        yield decisions.passage_digest(keys, None, body)
        return
    yield decisions.digest(keys, None, "content", draft.identity())
    for ref in [body["ref"]] if "ref" in body else refs_if_captured(body):
        yield from (decisions.digest(keys, owner, "ref", ref) for owner in (None, agent))
    if at := time_in_transcript(draft):
        yield f"{decisions.digest(keys, None, 'session', body['session'])} {at}"


def _start_matching(journal: Journal, log: Writer) -> Match:
    logs = [id for (id,) in log.db.execute("SELECT DISTINCT log FROM merged_forgotten")]
    query = "SELECT id FROM merged_forgotten WHERE log = ? AND digest = ?"

    def match(agent: str, draft: Draft) -> Provenance:
        for log_id in logs:
            for digest in _digests_of(log.keys.of_log(log_id), agent, draft):
                if row := log.db.execute(query, (log_id, digest)).fetchone():
                    return Provenance(row[0])
        return HERE

    return match


MERGED_FORGOTTEN = Matcher(_start_matching)
