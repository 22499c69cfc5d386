"""Anchoring what is remembered, and flagging what is recalled.

Git is asked beside the agent, and the log where it is. With a team server those are two processes.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic import ValidationError

from graphlore.checkout.working_copy import Checkout
from graphlore.features.memory.recall import Recall
from graphlore.features.memory.remember import Remember
from graphlore.features.memory.show import Show
from graphlore.features.staleness import events, former_names
from graphlore.features.staleness.anchor import Anchor
from graphlore.features.staleness.inspection import Inspection
from graphlore.features.staleness.new_anchor import anchor_at
from graphlore.features.staleness.patterns import with_matching_files
from graphlore.features.staleness.pending_flags import PENDING, settled_json, settled_text
from graphlore.features.staleness.places import places_of
from graphlore.index.memory import is_turn
from graphlore.recall.hits import Hit
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.checkouts import checkout_of
from graphlore.runtime.extension import Proceed
from graphlore.runtime.verb import Verb
from graphlore.text.fence import as_data
from graphlore.util.database import healing


@dataclass
class _Flags:
    """What one read's functions share."""

    anchors: dict[str, Anchor] = field(default_factory=dict)  # of the hits, by memory id
    verdict: Callable[[Anchor], str | None] | None = None  # None if nobody can check the code


def _flags(call: Call) -> _Flags:
    return _Flags()


def reads_the_log(verb: Verb[Any]) -> bool:
    return verb.effect == "reads" and verb.is_served


def anchor_memory(call: Call, proceed: Proceed, arguments: Remember) -> Reply:
    """Record with a new memory where its code stands now."""
    return proceed(_anchored(call, arguments) if call.workspace.settings.follow_git else arguments)


def flag(call: Call, hits: list[Hit]) -> list[Hit]:
    """Flag the hits whose code has changed, has gone, or is on another branch."""
    flags = call.state(_flags)
    if flags.verdict is None:
        return hits
    flags.anchors.update(found := _anchors_of(call, hits))
    verdicts = {id: flags.verdict(anchor) for id, anchor in found.items()}
    return [hit.flagged(said) if (said := verdicts.get(hit.memory.id)) else hit for hit in hits]


def follow_git(call: Call, proceed: Proceed, arguments: Any) -> Reply:
    """Prepare a read for `flag`, and let it find files under their former names."""
    if not call.workspace.settings.follow_git:
        return proceed(arguments)
    if not call.is_beside_the_agent:
        return _read_for_a_client(call, proceed, arguments)
    if not (checkout := checkout_of(call)).is_in_git:
        return proceed(arguments)
    if isinstance(arguments, Recall):
        about = with_matching_files(checkout, arguments.about)
        arguments = arguments.model_copy(update={"about": about})
    read = _read_here if call.has_log else _read_from_a_server
    return read(call, checkout, proceed, arguments)


def _own_checkout(call: Call) -> Checkout | None:
    """What is written to another project is not about the code here."""
    checkout = checkout_of(call)
    if checkout.is_in_git and call.project_name in (None, call.workspace.default_project):
        return checkout
    return None


def _anchored(call: Call, arguments: Remember) -> Remember:
    is_bulk = arguments.kind == "commit" or is_turn(
        arguments.kind, arguments.session, arguments.speaker
    )
    if call.is_beside_the_agent and not is_bulk and (checkout := _own_checkout(call)):
        about = with_matching_files(checkout, arguments.about)
        places = places_of(checkout, call.workspace.folder, about, arguments.text)
        if places and (anchor := anchor_at(checkout, places)):
            call.enclosed["anchor"] = anchor.as_json()
    if not call.has_log or (anchor := Anchor.read(call.enclosed.get("anchor"))) is None:
        return arguments
    return arguments.model_copy(update={"anchor": anchor.as_json()})


def _read_here(call: Call, checkout: Checkout, proceed: Proceed, arguments: Any) -> Reply:
    inspection, flags = Inspection(checkout), call.state(_flags)
    flags.verdict = inspection.flag
    if former_names.could_name_a_file(arguments) and _has_anchors(call):
        renamed = former_names.renamed_among(call, checkout, former_names.names_asked(arguments))
        arguments = (
            former_names.with_former_names(call, arguments, renamed) if renamed else arguments
        )
    return _with_details(proceed(arguments), arguments, flags.anchors, inspection)


def _read_from_a_server(call: Call, checkout: Checkout, proceed: Proceed, arguments: Any) -> Reply:
    call.enclosed["renamed"] = former_names.renamed_among(
        call, checkout, former_names.names_asked(arguments)
    )
    reply = proceed(arguments)
    if not (sent := reply.data.pop("anchors", None)):
        return reply
    inspection = Inspection(checkout)
    anchors = {id: anchor for id, each in sent.items() if (anchor := Anchor.read(each))}
    verdicts = dict.fromkeys(sent) | {id: inspection.flag(each) for id, each in anchors.items()}
    reply = replace(reply, data=settled_json(reply.data, verdicts))
    reply = reply.reworded(lambda text: settled_text(text, verdicts))
    return _with_details(reply, arguments, anchors, inspection)


def _read_for_a_client(call: Call, proceed: Proceed, arguments: Any) -> Reply:
    """Only a client that can check the code encloses `renamed`."""
    try:
        renamed = former_names.Enclosure.model_validate(call.enclosed).renamed
    except ValidationError:
        return proceed(arguments)
    flags = call.state(_flags)
    flags.verdict = lambda anchor: PENDING
    reply = proceed(
        former_names.with_former_names(call, arguments, renamed) if renamed else arguments
    )
    sent = {id: anchor.as_json() for id, anchor in flags.anchors.items()}
    return reply.plus({"anchors": sent}) if sent else reply


def _anchors_of(call: Call, hits: list[Hit]) -> dict[str, Anchor]:
    anchors: dict[str, Anchor] = {}
    for name in {hit.project for hit in hits}:
        journal = (call.open(name) if name else call.project).journal
        anchors |= events.anchors_of(journal, [h.memory.id for h in hits if h.project == name])
    return anchors


def _has_anchors(call: Call) -> bool:
    def look() -> bool:
        call.project.journal.refresh()
        with call.project.journal.reading() as db:
            return bool(events.anchored_after(db, "", 1))

    return healing(look)


def _with_details(
    reply: Reply, arguments: Any, anchors: dict[str, Anchor], inspection: Inspection
) -> Reply:
    anchor = anchors.get(arguments.id) if isinstance(arguments, Show) else None
    if anchor is None or not inspection.is_ours(anchor):
        return reply
    data, line = inspection.report(anchor)
    return reply.quoting({"anchor": data}, as_data(line))
