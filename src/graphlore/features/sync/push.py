"""Replaying this machine's history of a project into a team server, or into another home."""

import shlex
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

from pydantic import Field

from graphlore.checkout.identity.choice import project_of
from graphlore.errors import InvalidInput, LogError, NotFound
from graphlore.features.staleness.events import anchors_of
from graphlore.features.sync.receive import Parcel
from graphlore.features.sync.sender import Sender, parcel_of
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
from graphlore.log.event import Event
from graphlore.projection import decisions
from graphlore.projection.decisions import Draft
from graphlore.projection.provenance import FORGOTTEN_TEXT
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.feature import Catalog
from graphlore.runtime.verb import Arguments, verb
from graphlore.runtime.workspace import Workspace
from graphlore.settings import load_settings
from graphlore.util.validation import Name

_PROBLEMS_SHOWN = 50
_LEFT_OUT_SHOWN = 10
_MOST_OCCURRENCES = 1000


class Push(Arguments):
    to: Path | None = Field(None, description="Another home; by default GRAPHLORE_SERVER")
    into: Name | None = Field(None, description="The project there, if it has another name")


@verb(effect="writes", reach="local", section="In and out")
def push(call: Call, arguments: Push) -> Reply:
    """Merge this machine's history into the team server, or into another home. Run again, it adds
    only what is new."""
    name = call.project_name or call.workspace.default_project
    settings = call.workspace.settings
    with ExitStack() as stack:
        target = call.workspace
        if arguments.to:
            there = load_settings(home=arguments.to).model_copy(update={"server": None})
            if there.home.resolve() == settings.home.resolve() and arguments.into in (None, name):
                raise InvalidInput("to: that is this very home")
            target = stack.enter_context(closing(Workspace(there, call.workspace.catalog)))
        elif not target.server:
            raise InvalidInput("push to where? Set GRAPHLORE_SERVER, or pass --to HOME")
        log_only = {"server": None, "neo4j_uri": None, "embedder": "none"}
        here = stack.enter_context(
            closing(Workspace(settings.model_copy(update=log_only), call.workspace.catalog))
        )
        if not here.has_project(name):
            raise _no_history(here, name, arguments.into or name)
        journal = here.project(name).journal
        return _push(call, journal, Sender(target, arguments.into or name))


def _no_history(here: Workspace, name: str, into: str) -> NotFound:
    """GRAPHLORE_PROJECT often holds the team's name for what has its repository's name here."""
    own = project_of(here.folder, keep=False)
    if not here.has_project(own):
        return here.no_such_project(name, lambda _: True)
    return NotFound(
        f"project: this machine has no history of {name!r}; for this folder's, run "
        f"`graphlore push --project {shlex.quote(own)} --into {shlex.quote(into)}`"
    )


def _push(call: Call, journal: Journal, sender: Sender) -> Reply:
    total = journal.refresh(wait=True).tip.seq
    if damage := journal.damage():
        raise LogError(f"nothing was pushed: {damage}")
    pushed = skipped = 0
    problems, left_out = [], []
    for parcel, outcome in sender.send(filter(None, _parcels(journal, call.workspace.catalog))):
        if outcome.get("is_new"):
            pushed += 1
        elif "left_out" in outcome:
            left_out.append(f"{parcel.id} was left out: {outcome['left_out']}")
        elif "refusal" not in outcome or outcome["is_moot"]:  # it concerns something forgotten
            skipped += 1
        else:
            problems.append(f"{parcel.id}: {outcome['refusal']}")
        call.progress("Pushing", pushed + skipped, total)
    lacks = sender.finish(wait_for_vectors=False)
    lacks += left_out[:_LEFT_OUT_SHOWN]
    if (unnamed := len(left_out) - _LEFT_OUT_SHOWN) > 0:
        lacks.append(f"{unnamed} more events were left out")
    with journal.reading() as db:
        lacks += [f"events of type {type} were not pushed" for type in ledger.unknown_types(db)]

    errors = problems[:_PROBLEMS_SHOWN]
    lines = [f"Pushed {pushed} events; {skipped} were there already."]
    lines += [f"Refused {len(problems)}:", *errors] if problems else []
    lines += [f"degraded: {lack}" for lack in lacks]
    data = {"pushed": pushed, "skipped": skipped, "refused": len(problems), "errors": errors}
    return Reply(data | {"degraded": lacks}, "\n".join(lines), ok=not problems)


def _parcels(journal: Journal, catalog: Catalog) -> Iterator[Parcel | None]:
    seq = 0
    while True:
        events, tip = journal.events_after(seq, 1000, 1_000_000)
        if tip is None:
            return
        yield from (parcel_of_event(journal, event, catalog) for event in events)
        seq = tip.seq


def parcel_of_event(journal: Journal, event: Event, catalog: Catalog) -> Parcel | None:
    links, body = event.links, event.body or {}
    origin = {"id": event.id, "at": recorded_at(event), "agent": event.agent}
    if event.type == LINKED and body:
        ends = {name: body[name] for name in ("source", "relation", "target")}
        return Parcel(verb="link", arguments=ends, found_in=body.get("found_in"), **origin)
    if event.type in (RECORDED, LINKED):
        if not body and not _is_forgotten(journal, event):  # its text was lost to damage
            return None
        others = {
            "replaces": links.get("supersedes", ()),
            "replaced_by": links.get("superseded_by"),
            "repeats": links.get("twin"),
            "answers": links.get("answers"),
        }
        return parcel_of(_draft(journal, event), **origin, **others)
    if event.type == RETRACTED:
        arguments = {"id": links["target"], "why": body.get("why")}
        return Parcel(verb="retract", arguments=arguments, **origin)
    if event.type == FORGOTTEN:
        arguments = {"id": event.erases[0], "why": body.get("why")}
        return Parcel(verb="forget", arguments=arguments, **origin)
    if catalog.merge_for(event.type):
        arguments = {name: value for name, value in body.items() if name != "salt"}
        envelope = {"event": event.type, "links": links}
        return Parcel(verb="event", arguments=arguments | envelope, **origin)
    return None


def _is_forgotten(journal: Journal, event: Event) -> bool:
    with journal.reading() as db:
        standing = ledger.standing(db, event.id)
    return bool(standing and standing.tombstone)


def _draft(journal: Journal, event: Event) -> Draft:
    """The draft that the event was made from, so that a `ref` or an import is still known there."""
    links, owner = event.links, owner_of(event)
    body = dict(event.body or {"text": FORGOTTEN_TEXT, "kind": "note"})
    body.pop("salt", None)
    if anchor := anchors_of(journal, [event.id]).get(event.id):  # as it was last confirmed
        body["anchor"] = anchor.as_json()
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
    # The event holds these two only as part of a digest. A key adds at most one id, at the end.
    superseded = tuple(links.get("supersedes", ()))
    for occurrence in [None] if draft.occurrence is None else range(_MOST_OCCURRENCES):
        for named in (superseded, superseded[:-1]):
            guess = replace(draft, supersedes=named, occurrence=occurrence)
            content = decisions.digest(journal.chain.keys, owner, "content", guess.identity())
            if content == links["content"]:
                return guess
    return draft
