"""Timestamps of a log. A token is kept in the log itself, after the event that it covers."""

from typing import Annotated, Any, Literal

from pydantic import Field, with_config
from typing_extensions import TypedDict

from graphlore.errors import InvalidInput
from graphlore.features.timestamps.events import LogTimestamped
from graphlore.features.timestamps.tokens import BadToken, Timestamp, check_token
from graphlore.index import tables
from graphlore.log import verify as chains
from graphlore.log.event import Event
from graphlore.log.repair_record import REPAIRED, Repair
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.project import Project
from graphlore.runtime.verb import Arguments, verb
from graphlore.util.strict_json import EXACT, Base64, Hex16, Hex32, from_base64

FORMAT: Literal["graphlore-anchor/1"] = "graphlore-anchor/1"

Seq = Annotated[int, Field(ge=1, lt=2**53)]


@with_config(EXACT)
class Head(TypedDict):
    log: Hex16
    seq: Seq
    hash: Hex32


def message_of(head: Head) -> bytes:
    return f"{FORMAT} {head['log']} {head['seq']} {head['hash']}\n".encode()


class At(Arguments):
    seq: Seq | None = None


@verb(effect="reads", reach="service", is_slow=True)
def anchor_head(call: Call, arguments: At) -> Reply:
    """The head of the log, now or when it had `seq` events, if the log is intact."""
    project = call.project
    tip = project.journal.refresh(wait=True).tip
    if fault := chains.verify(project.journal.chain).fault:
        return Reply({"head": None, "problem": f"the log is damaged at {fault}"}, "")
    if loss := _loss_up_to(project, arguments.seq or tip.seq):
        return Reply({"head": None, "problem": loss}, "")
    head = _head_at(project, arguments.seq or tip.seq)
    return Reply({"head": head, "problem": f"the log ends at event {tip.seq}"}, "")


class Keep(Arguments):
    seq: Seq
    token: Base64


@verb(effect="writes", reach="service", is_slow=True)
def anchor_keep(call: Call, arguments: Keep) -> Reply:
    """Append a token to the log. It is checked first: a bad one would fail `verify` for ever."""
    project = call.project
    call.caller.require("admin", project.name)
    if (head := _head_at(project, arguments.seq)) is None:
        raise InvalidInput(f"seq: the log has no event {arguments.seq}")
    try:
        check_token(from_base64(arguments.token), message_of(head), project.settings.anchor_ca)
    except BadToken as error:
        raise InvalidInput(f"nothing was anchored: the token {error}") from None
    covered = LogTimestamped(seq=head["seq"], hash=head["hash"])
    event = project.write(lambda log: covered.append(log, call.agent, {"token": arguments.token}))
    return Reply({"cite": event.cite}, "")


def check_log_tokens(call: Call, arguments: Any, reply: Reply) -> Reply:
    """Let `verify` check every timestamp token."""
    if arguments.cite or not reply.ok:
        return reply
    timestamps: list[dict[str, Any]] = []
    latest = None
    for event in _events_of(call.project, LogTimestamped.TYPE):
        if loss := _loss_up_to(call.project, event.seq if event.body is None else _covered(event)):
            warning = f"the anchor at event {event.seq} no longer holds: {loss}"
            warnings = [*reply.data["warnings"], warning]
            reply = reply.plus({"warnings": warnings}, f"warning: {warning}")
            continue
        try:
            latest = _check(call.project, event)
        except BadToken as error:
            fault = chains.Fault(event.seq, "an anchor", f"its token {error}")
            data = {"ok": False, "fault": vars(fault) | {"chain": "log"}, "timestamps": timestamps}
            return Reply(reply.data | data, f"Not vouched for at {fault}", ok=False)
        timestamps.append({"seq": event.links["seq"], **latest.as_json()})
    if latest is None:
        return reply
    return reply.plus({"timestamps": timestamps}, f"Up to event {timestamps[-1]['seq']}: {latest}")


def _covered(event: Event) -> int:
    seq = event.links.get("seq")
    return seq if isinstance(seq, int) else 0


def _loss_up_to(project: Project, seq: int) -> str | None:
    """Describe a later repair that lost an event up to `seq`. It could hide a rewrite."""
    for event in _events_of(project, REPAIRED):
        repair = Repair.of(event)
        if repair and repair.first_loss is not None and repair.first_loss <= seq < event.seq:
            return f"the repair at event {event.seq} records a loss ({repair})"
    return None


def _events_of(project: Project, type: str) -> list[Event]:
    with project.journal.reading() as db:
        ids = tables.ids_of_type(db, type)
        return [event for id in ids if (event := project.journal.event(id, db))]


def _check(project: Project, event: Event) -> Timestamp:
    match event.links, event.body:
        case {"seq": int(seq)}, {"token": str(token)} if head := _head_at(project, seq):
            try:
                decoded = from_base64(token)
            except ValueError:
                raise BadToken("is not base64") from None
            return check_token(decoded, message_of(head), project.settings.anchor_ca)
    raise BadToken("is missing, or names no event of this log")


def _head_at(project: Project, seq: int) -> Head | None:
    with project.journal.reading() as db:
        id = tables.id_at(db, seq)
    event = project.journal.event(id) if id else None  # from the log, and not from its index
    if event is None or event.seq != seq:
        return None
    return Head(log=project.journal.chain.keys.log_id, seq=seq, hash=event.hash)
