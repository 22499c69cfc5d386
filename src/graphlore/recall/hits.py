"""A hit: a memory as an answer shows it. Its text is read from the log, not from the store."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from graphlore.index import ledger
from graphlore.index.memory import Memory
from graphlore.recall.matched_sentence import SentenceMatcher
from graphlore.runtime.project import Project
from graphlore.store.contract import View
from graphlore.text.times.moments import stamp

_CITED = ("format", "path", "line", "page", "commit")


@dataclass(frozen=True)
class Hit:
    memory: Memory
    text: str
    flags: tuple[str, ...]
    score: float = 0.0
    signals: dict[str, float] = field(default_factory=dict)
    project: str | None = None  # named only when several were searched
    matcher: SentenceMatcher | None = field(default=None, compare=False)  # if a question found it
    update: "Hit | None" = field(default=None, compare=False)  # if outdated: what must come first
    found_through: str | None = None  # if no search found it: the hit that it revises
    gone: tuple[str, ...] = ()  # those of a commit's files that no longer exist

    @property
    def is_current(self) -> bool:
        return not {"retracted", "superseded", "expired"}.intersection(self.flags)

    def flagged(self, flag: str) -> "Hit":
        return self if flag in self.flags else replace(self, flags=(*self.flags, flag))

    def cut_to(self, text: str) -> "Hit":
        """The same hit with only a part of its text, flagged as an excerpt."""
        if text == self.text:
            return self
        # Without its status, an excerpt of a rejected decision record would seem to be in force.
        status = self.memory.record_status
        text = f"(status: {status}) {text}" if status and "(status: " not in text else text
        return replace(self, text=text).flagged("excerpt")

    def as_json(self) -> dict[str, Any]:
        memory = self.memory
        return {
            "id": memory.id,
            "ref": memory.body.get("ref"),
            "text": self.text,
            "kind": memory.kind,
            "at": iso(memory.at),
            "session": memory.body.get("session"),
            "score": round(self.score, 4),
            "cite": memory.event.cite,
            "flags": list(self.flags),
        } | self._origin()

    def _origin(self) -> dict[str, Any]:
        origin: dict[str, Any] = {"project": self.project} if self.project else {}
        if tags := self.memory.tags:
            origin["tags"] = tags
        if place := self.memory.cited_place:
            origin["source"] = {name: place[name] for name in _CITED if name in place}
        if commit := self.memory.commit:
            origin["commit"] = {"hash": commit.hash, "author": commit.author, "files": commit.files}
            origin["commit"] |= {"gone": list(self.gone)} if self.gone else {}
        return origin


def read_hits(project: Project, ids: Sequence[str], now: datetime) -> dict[str, Hit]:
    """Read memories from the log, in the order given, but for the forgotten and the damaged."""
    journal = project.journal
    with journal.reading() as db:
        standings = {each.id: each for each in ledger.standings(db, ids)}
    events = journal.events(standings)
    present = stamp(now)
    if any(each.valid_to or each.valid_from > present for each in standings.values()):
        present = stamp(max(now, journal.present()))
    memories = filter(None, (Memory.of(events.get(id), journal.rules) for id in ids))
    return {each.id: _hit(each, standings[each.id], now, present) for each in memories}


def read_hit(project: Project, id: str, now: datetime) -> Hit | None:
    return read_hits(project, [id], now).get(id)


def _hit(memory: Memory, standing: ledger.Standing, now: datetime, present: str) -> Hit:
    flags = {
        "foreign": memory.is_foreign,
        "model": memory.is_by_a_model,
        "pinned": memory.body.get("pin"),
        "captured": memory.event.links.get("origin") == "captured",
        "retracted": standing.retraction,
        "superseded": standing.valid_to and standing.valid_to <= present,
        "future": standing.valid_from > present,
        "expired": memory.expires_at and memory.expires_at <= now,
    }
    return Hit(memory, memory.text, tuple(flag for flag, holds in flags.items() if holds))


def admitted(hits: list[Hit], view: View) -> list[Hit]:
    """Drop the updates that came from outside the filters. What they outdate stays flagged."""

    def passes(hit: Hit) -> bool:
        return view.admits(hit.memory.at, hit.memory.tags)

    return [
        replace(hit, update=None) if hit.update and not passes(hit.update) else hit
        for hit in filter(passes, hits)
    ]


def iso(moment: datetime) -> str:
    return moment.isoformat().replace("+00:00", "Z")
