"""Extensions that anchor a new memory to its code, and flag hits whose code has changed.

Git is read beside the agent, and anchors where the log is. With a team server those are two
processes.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from graphlore.checkout.working_copy import Checkout
from graphlore.errors import InvalidInput
from graphlore.features.memory.correct import Correct
from graphlore.features.memory.recall import Recall
from graphlore.features.memory.remember import Remember
from graphlore.features.memory.show import Show
from graphlore.features.staleness import former_names, tables
from graphlore.features.staleness.anchor import Anchor
from graphlore.features.staleness.inspection import Inspection
from graphlore.features.staleness.new_anchor import anchor_at
from graphlore.features.staleness.patterns import with_matching_files
from graphlore.features.staleness.pending_flags import (
    PENDING,
    json_with_verdicts,
    text_with_verdicts,
)
from graphlore.features.staleness.places import places_of
from graphlore.features.staleness.verbs import anchored, present_places
from graphlore.index.memory import is_turn
from graphlore.recall.hits import Hit
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.checkouts import checkout_of, checkout_of_project
from graphlore.runtime.extension import Proceed
from graphlore.runtime.verb import Verb
from graphlore.text.fence import as_data


@dataclass
class _Flags:
    """The state that the extensions of one read share."""

    anchors: dict[str, Anchor] = field(default_factory=dict)  # of the hits, by memory id
    verdict: Callable[[Anchor], str | None] | None = None  # None if nobody can check the code
    inspection: Inspection | None = None  # None away from the agent's repository


def _flags(call: Call) -> _Flags:
    return _Flags()


def reads_the_log(verb: Verb[Any]) -> bool:
    return verb.effect == "reads" and verb.is_served


def anchor_memory(call: Call, proceed: Proceed, arguments: Remember) -> Reply:
    """Record with a new memory where its code stands now."""
    return proceed(_anchored(call, arguments) if call.workspace.settings.follow_git else arguments)


def anchor_correction(call: Call, proceed: Proceed, arguments: Correct) -> Reply:
    """Anchor a correction to its code as it is now. Away from that code it keeps the old anchor."""
    checkout = checkout_of_project(call) if call.workspace.settings.follow_git else None
    if checkout is None:
        return proceed(arguments)
    try:
        (old,) = call.ask(anchored, id=arguments.id).data["entries"]
    except InvalidInput:  # it no longer holds, which `correct` says better
        return proceed(arguments)
    before, inspection = Anchor.read(old["anchor"]), Inspection(checkout, afresh=True)
    is_bulk = old["hit"]["kind"] in ("commit", "turn")
    if is_bulk or (before and not inspection.is_ours(before)):
        return proceed(arguments)
    about = with_matching_files(checkout, old["about"])
    places = places_of(checkout, call.workspace.folder, about, arguments.text)
    if before and not places:
        places = present_places(checkout, inspection, before)
    anchor = anchor_at(checkout, places) if places else None
    return proceed(arguments.model_copy(update={"anchor": anchor.as_json() if anchor else {}}))


def flag(call: Call, hits: list[Hit]) -> list[Hit]:
    """Flag the hits whose code has changed, has gone, or is on another branch."""
    flags = call.state(_flags)
    if flags.verdict is None:
        return hits
    flags.anchors.update(found := _anchors_of(call, hits))
    verdicts = {id: flags.verdict(anchor) for id, anchor in found.items()}
    return [hit.flagged(said) if (said := verdicts.get(hit.memory.id)) else hit for hit in hits]


def check_code(call: Call, proceed: Proceed, arguments: Any) -> Reply:
    """Prepare a read so that `flag` can compare its hits' anchors with the code."""
    if not call.workspace.settings.follow_git:
        return proceed(arguments)
    if not call.is_beside_the_agent:
        return _read_for_a_client(call, proceed, arguments)
    if not (checkout := checkout_of(call)).is_in_git:
        return proceed(arguments)
    flags = call.state(_flags)
    flags.inspection = inspection = Inspection(checkout)
    if not call.has_log:
        return _read_from_a_server(call, inspection, proceed, arguments)
    flags.verdict = inspection.flag
    return proceed(arguments)


def widen_recall(call: Call, proceed: Proceed, arguments: Recall) -> Reply:
    """Add to a question the files that its patterns match, and its files' former names."""
    if call.is_beside_the_agent and (checkout := former_names.followed_checkout(call)):
        about = with_matching_files(checkout, arguments.about)
        arguments = arguments.model_copy(update={"about": about})
    return former_names.FormerNames("query")(call, proceed, arguments)


def _own_checkout(call: Call) -> Checkout | None:
    """None for a write to another project, which is not about the code here."""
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


def _read_from_a_server(
    call: Call, inspection: Inspection, proceed: Proceed, arguments: Any
) -> Reply:
    """Check the anchors that the server sends, and put the verdicts in place of its marks."""
    call.enclosed.setdefault("renamed", {})  # which tells the server that we can check the code
    reply = proceed(arguments)
    if not (sent := reply.data.pop("anchors", None)):
        return reply
    anchors = {id: anchor for id, each in sent.items() if (anchor := Anchor.read(each))}
    call.state(_flags).anchors.update(anchors)
    verdicts = dict.fromkeys(sent) | {id: inspection.flag(each) for id, each in anchors.items()}
    reply = replace(reply, data=json_with_verdicts(reply.data, verdicts))
    return reply.reworded(lambda text: text_with_verdicts(text, verdicts))


def _read_for_a_client(call: Call, proceed: Proceed, arguments: Any) -> Reply:
    """Mark the hits that have anchors, and send those anchors, if the client can check them."""
    if former_names.sent_by_client(call) is None:
        return proceed(arguments)
    flags = call.state(_flags)
    flags.verdict = lambda anchor: PENDING
    reply = proceed(arguments)
    sent = {id: anchor.as_json() for id, anchor in flags.anchors.items()}
    return reply.plus({"anchors": sent}) if sent else reply


def _anchors_of(call: Call, hits: list[Hit]) -> dict[str, Anchor]:
    anchors: dict[str, Anchor] = {}
    for name in {hit.project for hit in hits}:
        journal = (call.open(name) if name else call.project).journal
        anchors |= tables.anchors_of(journal, [h.memory.id for h in hits if h.project == name])
    return anchors


def add_anchor_details(call: Call, arguments: Show, reply: Reply) -> Reply:
    """Add to `show` where the memory's code is, and what has happened to it."""
    flags = call.state(_flags)
    anchor, inspection = flags.anchors.get(arguments.id), flags.inspection
    if anchor is None or inspection is None or not inspection.is_ours(anchor):
        return reply
    data, line = inspection.report(anchor)
    return reply.quoting({"anchor": data}, as_data(line))
