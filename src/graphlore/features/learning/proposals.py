"""A proposal is a finding whose author is Graphlore: nobody recalls it until it is promoted."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from sqlite3 import Connection
from typing import Literal

from graphlore.features.learning import fingerprints
from graphlore.features.learning.events import PROPOSER
from graphlore.features.missions.events import FindingReported
from graphlore.features.missions.records import Actor
from graphlore.index import ledger
from graphlore.index.journal import Writer
from graphlore.text.times.moments import stamp
from graphlore.util.validation import MAX_LIST_ENTRIES

Sort = Literal["summary", "merge", "contradiction", "procedure", "fact"]


@dataclass(frozen=True)
class Proposal:
    """A finding to report. Once promoted, a merge replaces its sources in answers, and a
    contradiction's verdict counts as a repeat of its source."""

    sort: Sort
    text: str  # already redacted
    sources: Sequence[str] = ()  # shared memories; forgetting one erases the proposal too
    kind: str = "note"  # of the memory that it would become
    replaces: Sequence[str] = ()  # memories that it would supersede
    about: Sequence[str] = ()
    at: datetime | None = None  # when it became true
    evidence: Sequence[str] = ()  # anything else for the reviewer, such as `model:NAME`


def propose(log: Writer, proposal: Proposal) -> str | None:
    """Call it inside `project.write`. Returns the finding's id, or None if it was proposed before,
    whatever the verdict, or if a memory that it names is private or no longer holds."""
    named = [*proposal.sources, *proposal.replaces]
    if earlier_finding(log.db, proposal) or not all(is_usable(log.db, id) for id in named):
        return None
    evidence = [*proposal.evidence, *(f"memory:{id}" for id in proposal.sources)]
    body = {
        "proposal": proposal.sort,
        "text": proposal.text,
        "kind": proposal.kind,
        "about": list(proposal.about)[:MAX_LIST_ENTRIES],
        "at": proposal.at and stamp(proposal.at),
        "evidence": evidence[:MAX_LIST_ENTRIES],
    }
    links = {"cites": list(proposal.sources), "replaces": list(proposal.replaces)}
    return FindingReported.checked(links).write(log, Actor(PROPOSER), body).id


def earlier_finding(db: Connection, proposal: Proposal) -> str | None:
    """The id of an earlier proposal of the same sort and sources, or with none, the same text."""
    named = [*proposal.sources, *proposal.replaces]
    mark = fingerprints.of_proposal(proposal.sort, named, proposal.text)
    row = db.execute("SELECT finding FROM proposals WHERE fingerprint = ?", (mark,)).fetchone()
    return row[0] if row else None


def is_usable(db: Connection, id: str) -> bool:
    """Whether the memory is shared and still holds."""
    memory = ledger.standing(db, id)
    if memory is None:
        return False
    return not (memory.owner or memory.retraction or memory.tombstone or memory.valid_to)
