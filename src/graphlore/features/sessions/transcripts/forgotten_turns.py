"""Keep a second import of a transcript from bringing back a turn that was forgotten.

A turn is normally recognised by its content. That fails once it is read differently, as after an
upgrade or a change to `.graphloreignore`. Its session and its time outlast an erasure, and stay
the same.
"""

from functools import cache

from graphlore.features.sessions.transcripts import claude_code, codex, gemini, opencode
from graphlore.features.sync.matching import Match, Matcher
from graphlore.index import ledger
from graphlore.index.journal import Journal, Writer
from graphlore.projection import decisions
from graphlore.projection.decisions import Draft
from graphlore.projection.provenance import HERE, Provenance
from graphlore.text.times.moments import stamp

# Other formats may give every turn of a session the same time.
_FORMATS = [client.FORMAT.name for client in (claude_code, codex, gemini, opencode)]


def time_in_transcript(draft: Draft) -> str | None:
    """The time of a turn that was read from an agent's transcript."""
    is_turn = "session" in draft.body and draft.body["found_in"].get("format") in _FORMATS
    return stamp(draft.at) if draft.at and is_turn else None


def _start_matching(journal: Journal, log: Writer) -> Match:
    @cache
    def forgotten_by_time(session: str) -> dict[str, str]:
        memories = ledger.in_session(log.db, decisions.digest(log.keys, None, "session", session))
        return {memory.valid_from: memory.id for memory in memories if memory.tombstone}

    def match(agent: str, draft: Draft) -> Provenance:
        if at := time_in_transcript(draft):
            return Provenance(forgotten_by_time(draft.body["session"]).get(at))
        return HERE

    return match


FORGOTTEN_TURNS = Matcher(_start_matching)
