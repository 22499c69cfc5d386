"""A write in the form that another log can replay, made from a draft or from an event."""

from dataclasses import replace
from typing import Any, Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict

from graphlore.features.memory.remember import Remember
from graphlore.index import ledger
from graphlore.index.journal import Journal
from graphlore.index.memory import (
    FORGOTTEN,
    LINKED,
    RECORDED,
    RETRACTED,
    link_time,
    owner_of,
    recorded_at,
    valid_from,
)
from graphlore.index.source_location import FoundIn
from graphlore.log.event import Event
from graphlore.projection import decisions
from graphlore.projection.decisions import Draft
from graphlore.projection.provenance import FORGOTTEN_TEXT, Provenance
from graphlore.remote.protocol import EventId
from graphlore.runtime.amendment import Amendment
from graphlore.runtime.feature import Catalog
from graphlore.text.times.moments import stamp
from graphlore.util.validation import Name, Query

_OTHER_MEMORIES = ("replaces", "replaced_by", "repeats", "answers")
_MOST_OCCURRENCES = 1000


class Operation(BaseModel):
    """A verb with its arguments, and the id, time and author that it had where it was written."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    verb: Literal["remember", "link", "retract", "forget", "event"]
    arguments: dict[str, Any]
    occurrence: int | None = None
    agent: Name | None = None
    id: EventId | None = None
    at: AwareDatetime | None = None
    replaces: tuple[EventId, ...] = ()
    replaced_by: EventId | None = None
    repeats: EventId | None = None
    answers: tuple[EventId, ...] | None = None  # the questions that it answers
    found_in: FoundIn | None = None
    retracted: Query | None = None  # the reason, if its source has retracted it

    def provenance(self) -> Provenance:
        return Provenance(self.id, self.at, self.verb == "link", self.replaces, self.replaced_by)

    def renamed(self, twins: dict[str, str]) -> "Operation":
        """Replace ids with those that the receiving log has for the same memories."""

        def rename(value: Any) -> Any:
            if isinstance(value, list | tuple):
                return tuple(map(rename, value))
            if isinstance(value, dict):
                return {name: rename(item) for name, item in value.items()}
            return twins.get(value, value) if isinstance(value, str) else value

        ids = self.arguments.keys() & {"id", "source", "target", "supersedes", "links"}
        arguments = self.arguments | {name: rename(self.arguments[name]) for name in ids}
        others = {name: rename(getattr(self, name)) for name in _OTHER_MEMORIES}
        return self.model_copy(update={"arguments": arguments} | others)


def operation_of(draft: Draft, **provenance: Any) -> Operation:
    arguments = {name: draft.body[name] for name in Remember.model_fields if name in draft.body}
    arguments |= {"supersedes": draft.supersedes, "private": draft.private}
    arguments |= {
        "at": draft.at and stamp(draft.at),
        "ttl": draft.ttl and draft.ttl.total_seconds(),
    }
    provenance["found_in"] = draft.body.get("found_in")
    return Operation(
        verb="remember", arguments=arguments, occurrence=draft.occurrence, **provenance
    )


def operation_of_event(journal: Journal, event: Event, catalog: Catalog) -> Operation | None:
    """The operation that replays an event. None if `push` does not carry it."""
    links, body = event.links, event.body or {}
    origin = {"id": event.id, "at": recorded_at(event), "agent": event.agent}
    if event.type == LINKED and body:
        ends = {name: body[name] for name in ("source", "relation", "target")}
        return Operation(verb="link", arguments=ends, found_in=body.get("found_in"), **origin)
    if event.type in (RECORDED, LINKED):
        if not body and not _is_forgotten(journal, event):  # its text was lost to damage
            return None
        others = {
            "replaces": links.get("supersedes", ()),
            "replaced_by": links.get("superseded_by"),
            "repeats": links.get("twin"),
            "answers": links.get("answers"),
        }
        return operation_of(_draft(journal, event, catalog), **origin, **others)
    if event.type == RETRACTED:
        arguments = {"id": links["target"], "why": body.get("why")}
        return Operation(verb="retract", arguments=arguments, **origin)
    if event.type == FORGOTTEN:
        arguments = {"id": event.erases[0], "why": body.get("why")}
        return Operation(verb="forget", arguments=arguments, **origin)
    if event.type in catalog.pushed_events:
        arguments = {name: value for name, value in body.items() if name != "salt"}
        envelope = {"event": event.type, "links": links}
        return Operation(verb="event", arguments=arguments | envelope, **origin)
    return None


def _is_forgotten(journal: Journal, event: Event) -> bool:
    with journal.reading() as db:
        standing = ledger.standing(db, event.id)
    return bool(standing and standing.tombstone)


def _draft(journal: Journal, event: Event, catalog: Catalog) -> Draft:
    """Rebuild the event's draft, so that the other log recognises its `ref` or a second import."""
    links, owner = event.links, owner_of(event)
    body = dict(event.body or {"text": FORGOTTEN_TEXT, "kind": "note"})
    body.pop("salt", None)
    for amendment in catalog.provided(Amendment):
        body |= amendment.fields_of(journal, event.id)
    expires_at = link_time(event, "expires_at")
    draft = Draft(
        body,
        at=link_time(event, "valid_from"),
        ttl=expires_at - valid_from(event) if expires_at else None,
        occurrence=0 if event.body and links.get("origin") == "imported" else None,
        private=owner is not None,
    )
    if not (event.body and "content" in links):
        return draft
    # The draft's `occurrence` and `supersedes` survive only in a digest, so try the candidates.
    # A key adds at most one superseded id, at the end.
    superseded = tuple(links.get("supersedes", ()))
    for occurrence in [None] if draft.occurrence is None else range(_MOST_OCCURRENCES):
        for named in (superseded, superseded[:-1]):
            guess = replace(draft, supersedes=named, occurrence=occurrence)
            content = decisions.digest(journal.chain.keys, owner, "content", guess.identity())
            if content == links["content"]:
                return guess
    return draft
