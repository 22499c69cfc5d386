"""`stale` lists the memories whose code has changed, and `confirm` anchors one anew."""

from collections.abc import Iterator
from typing import Any

from pydantic import Field

from graphlore.checkout.working_copy import Checkout
from graphlore.errors import InvalidInput
from graphlore.features.staleness import tables
from graphlore.features.staleness.anchor import Anchor, Place
from graphlore.features.staleness.inspection import CHANGED, GONE, UNMERGED, Inspection
from graphlore.features.staleness.new_anchor import anchor_at
from graphlore.features.staleness.patterns import with_matching_files
from graphlore.features.staleness.pending_flags import (
    PENDING,
    json_with_verdicts,
    text_with_verdicts,
)
from graphlore.features.staleness.places import place_at, places_of
from graphlore.index import ledger
from graphlore.projection import decisions
from graphlore.recall.budget import clipped
from graphlore.recall.hits import read_hits
from graphlore.recall.lines import hit_line
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.checkouts import checkout_of_project, repository_of
from graphlore.runtime.verb import Arguments, verb
from graphlore.text.fence import as_data, fenced
from graphlore.util.validation import EntityNames, Name

_PAGE = 500
_LINE_TOKENS = 60
_WORST_FIRST = (GONE, CHANGED, UNMERGED)


class Stale(Arguments):
    limit: int = Field(20, ge=1, le=200)
    unmerged: bool = Field(False, description="Also those whose branch has not landed")


@verb(effect="reads", reach="more", runs="agent", section="Code")
def stale(call: Call, arguments: Stale) -> Reply:
    """List the memories whose code has changed or is gone. Check each against the code, then
    `confirm` it, replace it or retract it."""
    inspection, found = Inspection(_checkout(call), afresh=True), []
    unchecked, pages = 0, list(_pages(call))
    for entry in (entry for page in pages for entry in page["entries"]):
        anchor = Anchor.read(entry["anchor"])
        flag = anchor and inspection.flag(anchor)
        unchecked += bool(anchor and anchor.places and not inspection.is_ours(anchor))
        if anchor and flag and (arguments.unmerged or flag != UNMERGED):
            found.append((flag, entry, anchor))
    found.sort(key=lambda each: each[1]["hit"]["at"], reverse=True)
    found.sort(key=lambda each: _WORST_FIRST.index(each[0]))

    hits, lines = [], []
    for flag, entry, anchor in found[: arguments.limit]:
        verdict, (details, told) = {entry["hit"]["id"]: flag}, inspection.report(anchor)
        hits.append(json_with_verdicts(entry["hit"], verdict) | {"anchor": details})
        lines += [text_with_verdicts(entry["line"], verdict), f"  {as_data(told)}"]
    elided = len(found) - len(hits)
    closing = "`confirm` each that still holds; replace or retract the rest."
    closing += f" {elided} more: raise limit." if elided else ""
    said = [fenced(lines), closing] if hits else []
    if unchecked:
        said.append(f"Not compared, since their code is in another repository: {unchecked}.")
    data = {"hits": hits, "elided": elided, "unchecked": unchecked}
    lacks = [lack for page in pages for lack in page.get("degraded", ())]
    return Reply(data, "\n".join(said) or "No memory's code has changed.").lacking(lacks)


class Confirm(Arguments):
    id: Name
    about: EntityNames = Field((), description="The files or symbols that it is about now")


@verb("id", effect="writes", reach="more", runs="agent", section="Code")
def confirm(call: Call, arguments: Confirm) -> Reply:
    """Say that a memory still holds for the code as it is now, which clears its flag."""
    checkout, folder = _checkout(call), call.workspace.folder
    entry = call.ask(anchored, id=arguments.id).data["entries"][0]
    before, inspection = Anchor.read(entry["anchor"]), Inspection(checkout, afresh=True)
    if before and not arguments.about:
        if not inspection.is_ours(before):
            raise InvalidInput("id: its code is in another repository; confirm it there")
        places = present_places(checkout, inspection, before)
    elif arguments.about:
        if not (
            places := places_of(
                checkout, folder, with_matching_files(checkout, arguments.about), ""
            )
        ):
            raise InvalidInput(
                "about: names no file or symbol of this repository; give a path in it"
            )
    elif not (places := places_of(checkout, folder, entry["about"], entry["text"])):
        raise InvalidInput("id: it names no file or symbol of this repository; give `about`")
    anchor = anchor_at(checkout, places)
    if anchor is None:
        raise InvalidInput("this branch's name is too long to record; rename it")
    data = call.ask(reanchor, id=arguments.id, anchor=anchor).data
    where = as_data(", ".join(map(str, places))) or "nothing, since its code is gone"
    details = inspection.report(anchor)[0]
    return Reply(data | {"anchor": details}, f"Confirmed {arguments.id}, anchored to {where}.")


def present_places(checkout: Checkout, inspection: Inspection, anchor: Anchor) -> list[Place]:
    """The anchor's places as they are now, without those that are gone."""
    findings = inspection.findings(anchor)
    now = (place_at(checkout, f.path, f.place.symbol) for f in findings if f.path)
    unseen = [f.place for f in findings if not (f.is_known or f.flag)]  # not checked out
    return [*filter(None, now), *unseen]


class AnchoredPage(Arguments):
    id: Name | None = None
    after: str = ""


@verb(effect="reads", reach="service")
def anchored(call: Call, arguments: AnchoredPage) -> Reply:
    """One memory, or a page of the current ones that have anchors."""
    project = call.project
    project.journal.refresh()
    with project.journal.reading() as db:
        if arguments.id:
            page = [decisions.existing(db, arguments.id, call.agent).id]
        else:
            page = tables.anchored_after(db, arguments.after, _PAGE)
        ids = [id for id in page if ledger.standing_for(db, id, call.agent)]
    anchors, now, entries = tables.anchors_of(project.journal, ids), project.journal.present(), []
    hits = read_hits(project, ids, now)
    for id in ids:
        hit = hits.get(id)
        if hit and hit.is_current:
            short = clipped(hit, _LINE_TOKENS).flagged(PENDING)
            entry = {"hit": short.as_json(), "line": hit_line(short)}
            whole = {"about": hit.memory.body.get("about", []), "text": hit.text}
            anchor = anchors[id].as_json() if id in anchors else None
            entries.append(entry | {"anchor": anchor} | (whole if arguments.id else {}))
        elif arguments.id:
            raise InvalidInput(f"id: {id} no longer holds; `show` says why")
    data = {"entries": entries, "next": page[-1] if len(page) == _PAGE else None}
    return Reply(data).lacking(project.journal.damage_among(ids - hits.keys()))


class Reanchor(Arguments):
    id: Name
    anchor: Anchor


@verb(effect="writes", reach="service")
def reanchor(call: Call, arguments: Reanchor) -> Reply:
    """The service half of `confirm`."""
    id, journal = arguments.id, call.project.journal
    seq = call.project.write(
        lambda log: tables.record(journal, log, call.agent, id, arguments.anchor)
    )
    return Reply({"id": id, "seq": seq}, "")


def _checkout(call: Call) -> Checkout:
    if not call.workspace.settings.follow_git:
        raise InvalidInput("memories do not follow git here; set GRAPHLORE_FOLLOW_GIT=true")
    return checkout_of_project(call) or repository_of(call)


def _pages(call: Call) -> Iterator[dict[str, Any]]:
    after = ""
    while after is not None:
        page = call.ask(anchored, after=after).data
        yield page
        after = page["next"]
