"""Adds up the activity chain's receipts in Neo4j, in batches, apart from the reads that left them.

The embedded store needs no copy: it runs no Cypher, and `impact` reads the chain itself.
"""

import hashlib
from collections import defaultdict
from datetime import datetime
from itertools import islice, takewhile

from graphlore.index.journal import Journal
from graphlore.log.activity import SHOWN, Activity
from graphlore.log.chain import Chain
from graphlore.log.segments import START, Position
from graphlore.projection.projector import Projector
from graphlore.store.contract import Shown

_BATCH_LINES = 1000


def project_receipts(activity: Activity, journal: Journal, projector: Projector) -> bool:
    """Count the receipts that Neo4j lacks.

    False if some are left, because the graph is behind the log or another process is counting.
    """
    if (readers := projector.store.readers) is None:
        return True
    activity.flush()
    chain = activity.chain
    end = chain.segments.end()
    seq = journal.refresh().tip.seq  # every memory shown up to `end` was written by then
    bookmark = readers.bookmark()
    if (start := _position_after(chain, bookmark)) is None:  # the chain was restored or repaired
        if not readers.clear(bookmark):
            return False
        start, bookmark = START, ""
    lines = takewhile(
        lambda each: each[0] < end and each[1].endswith(b"\n"), chain.segments.lines(start)
    )
    while batch := list(islice(lines, _BATCH_LINES)):
        after, bookmark = bookmark, _bookmark(*batch[-1])
        if not readers.add(_shown(chain, [line for _, line in batch]), after, bookmark, seq):
            return False
    return True


def _bookmark(position: Position, line: bytes) -> str:
    return f"{position.segment}:{position.offset}:{hashlib.sha256(line).hexdigest()[:16]}"


def _position_after(chain: Chain, bookmark: str) -> Position | None:
    """None if the chain no longer has the bookmark's line in its place."""
    if not bookmark:
        return START
    position = Position(*map(int, bookmark.split(":")[:2]))
    line = chain.segments.line_at(position)
    return position.after(line) if _bookmark(position, line) == bookmark else None


def _shown(chain: Chain, lines: list[bytes]) -> Shown:
    moments: defaultdict[tuple[str, str, str | None], list[datetime]] = defaultdict(list)
    for receipt in (chain.event_on(line) for line in lines if SHOWN.encode() in line):
        if receipt and receipt.type == SHOWN:
            said = (receipt.body or {}).get("happened_at")
            at = datetime.fromisoformat(said) if said else receipt.at
            for memory in receipt.links["shown"]:
                moments[memory, receipt.agent, receipt.links.get("session")].append(at)
    return moments
