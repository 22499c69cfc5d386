"""Reads what episodes are made from: a session's turns, and its recorded tool calls."""

from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from datetime import datetime, timedelta
from sqlite3 import Connection
from typing import NamedTuple

from graphlore.features.sessions.capture.speech import STATED_KINDS
from graphlore.features.sessions.episodes import steps
from graphlore.features.sessions.episodes.card import KIND
from graphlore.features.sessions.episodes.steps import Step
from graphlore.features.sessions.episodes.tasks import Turn
from graphlore.hooks import clients
from graphlore.index import ledger
from graphlore.index.ledger import Standing
from graphlore.index.memory import Memory
from graphlore.log.activity import TOOL_CALLED
from graphlore.projection import decisions
from graphlore.runtime.call import Call
from graphlore.runtime.project import Project
from graphlore.text.times.moments import stamp

_CLOCK_SLACK, _NEAR_COMMITS = timedelta(minutes=1), 50


class Span(NamedTuple):
    """An episode in the log, and the time that its task took."""

    start: datetime
    end: datetime
    episode: Standing

    @property
    def is_withdrawn(self) -> bool:
        return bool(self.episode.tombstone or self.episode.retraction)

    @property
    def is_current(self) -> bool:
        return not (self.is_withdrawn or self.episode.valid_to)


class Session:
    """A session's memories that one agent may see: the shared ones, and its own."""

    def __init__(self, project: Project, db: Connection, agent: str, name: str) -> None:
        self._project, self._db, keys = project, db, project.journal.chain.keys
        self.memories: list[Standing] = []
        refs: dict[str, str] = {}
        for owner in (None, agent):
            digest = decisions.digest(keys, owner, "session", name)
            self.memories += ledger.in_session(db, digest)
            refs |= ledger.refs_by_id(db, digest)
        self.memories.sort(key=lambda each: (each.valid_from, each.seq))
        # A ref names the task's first turn. Refs and times outlast `forget`, so the span does too.
        starts = {
            decisions.digest(keys, owner, "ref", episode_ref(each.id)): each.valid_from
            for each in self.memories
            for owner in {each.owner, agent}
        }
        self.spans = [
            # A hook with another clock may have dated the first turn after the end.
            Span(min(datetime.fromisoformat(start), end), end, each)
            for each in self.memories
            if each.kind in (KIND, None) and (start := starts.get(refs.get(each.id, "")))
            for end in [datetime.fromisoformat(each.valid_from)]
        ]

    def turns(self, since: datetime | None = None, until: datetime | None = None) -> list[Memory]:
        """A prompt that is a lone statement was kept only as that, and counts as a turn."""
        standing = [each for each in self.memories if not each.retraction]
        spoken = {each.valid_from for each in standing if each.kind == "turn"}
        found = []
        for each in standing:
            at = datetime.fromisoformat(each.valid_from)
            is_said = each.kind == "turn" or (
                each.kind in STATED_KINDS and each.valid_from not in spoken
            )
            if is_said and (since or at) <= at <= (until or at):
                found.append(Memory.of(self._project.journal.event(each.id, self._db)))
        return [memory for memory in found if memory and client_of(memory)]


def episode_ref(first_turn: str) -> str:
    return f"episode-{first_turn}"


def start_of(episode: Memory) -> datetime | None:
    """When its task began. None for a memory that someone else gave this kind."""
    with suppress(KeyError, TypeError, ValueError):
        start = datetime.fromisoformat(episode.body["meta"]["started"])
        return start if start.tzinfo and "session" in episode.body else None
    return None


def client_of(memory: Memory) -> str | None:
    """The coding agent in whose session it was said. None for any other conversation."""
    body = memory.body
    name = body.get("meta", {}).get("captured") or body.get("found_in", {}).get("format")
    return name if name in clients.NAMES and "speaker" in body and "session" in body else None


def as_turn(memory: Memory) -> Turn:
    body = memory.body
    files = tuple(steps.in_repository(body.get("about", ())))
    return Turn(memory.id, memory.at, body["speaker"], memory.text, files, memory.is_searchable)


def imported_commits(call: Call, hashes: Collection[str], until: datetime) -> dict[str, str]:
    """The memories of those of a task's commits that the log has, by their short hashes."""
    if not hashes:
        return {}
    with call.project.journal.reading() as db:
        near = ledger.current_among_latest(db, "commit", stamp(until + _CLOCK_SLACK), _NEAR_COMMITS)
    memories = (call.project.memory(each.id) for each in near if each.owner is None)
    known = {memory.commit.hash: memory.id for memory in memories if memory and memory.commit}
    return {hash: id for hash in hashes for full, id in known.items() if full.startswith(hash)}


def recorded_steps(call: Call, sessions: Collection[str], since: datetime) -> dict[str, list[Step]]:
    """The chain has no index, so it is read backwards, as far as it was written after `since`."""
    found: dict[str, list[Step]] = defaultdict(list)
    if not (call.project.folder / "activity").is_dir():
        return found
    chain, seen = call.project.activity.chain, set()
    for _, line in chain.segments.lines_backwards():
        event = chain.event_on(line) if TOOL_CALLED.encode() in line else None
        if event is None or event.type != TOOL_CALLED or event.id in seen:
            continue
        if event.at < since:
            break
        seen.add(event.id)
        is_open = call.is_beside_the_agent or event.agent == call.agent
        if is_open and event.body and event.links["session"] in sessions:
            found[event.links["session"]] += filter(None, [steps.of_activity(event)])
    return found
