"""Matches the turns of an imported transcript with those that hooks have already captured."""

from graphlore.features.privacy.masking import redact
from graphlore.features.sessions.capture import speech
from graphlore.features.sync.matching import Match, Matcher
from graphlore.hooks.mailbox import digest
from graphlore.index import ledger
from graphlore.index.journal import Journal, Writer
from graphlore.log.event import Json
from graphlore.projection import decisions
from graphlore.projection.decisions import Draft
from graphlore.projection.provenance import Provenance

TURN_CHARS = 20_000  # the whole of a longer one is in a blob


def hook_ref(session: str, kind: str, text: str) -> str:
    return f"hook-{digest([session, kind, text])}"


def as_captured(text: str) -> str:
    """What a hook keeps of a transcript's message."""
    return redact(speech.own_words(text))[:TURN_CHARS]


def refs_if_captured(body: Json) -> list[str]:
    """The refs that a hook may have given a transcript's turn. A lone statement is kept as that."""
    if not _is_imported_turn(body):
        return []
    text = as_captured(body["text"])
    return [hook_ref(body["session"], kind, text) for kind in ("turn", *speech.STATED_KINDS)]


def _is_imported_turn(body: Json) -> bool:
    return body.get("kind") == "turn" and "session" in body and "ref" not in body


class CapturedTurns:
    """Serves one batch, under the log's lock. It matches by ref, so forgotten turns match too."""

    def __init__(self, log: Writer) -> None:
        self._log = log
        self._sessions: dict[tuple[str | None, str], dict[str, str]] = {}

    def twin_of(self, agent: str, draft: Draft) -> str | None:
        """The id of the memory that a hook made of these words."""
        if not _is_imported_turn(body := draft.body):
            return None
        for owner in (None, agent):  # with a team server, hooks keep turns private
            if known := self._refs(owner, body["session"]):
                for ref in refs_if_captured(body):
                    if id := known.get(decisions.digest(self._log.keys, owner, "ref", ref)):
                        return id
        return None

    def _refs(self, owner: str | None, session: str) -> dict[str, str]:
        if (owner, session) not in self._sessions:
            key = decisions.digest(self._log.keys, owner, "session", session)
            self._sessions[owner, session] = ledger.refs_in_session(self._log.db, key)
        return self._sessions[owner, session]


def _start_matching(journal: Journal, log: Writer) -> Match:
    captured = CapturedTurns(log)
    return lambda agent, draft: Provenance(captured.twin_of(agent, draft))


TURN_MATCHER = Matcher(_start_matching)
