"""`verify`: check or repair a project's chains, or check one citation."""

from contextlib import suppress
from dataclasses import asdict
from itertools import count
from typing import Any

from pydantic import Field

from graphlore.errors import InvalidInput, LogError, StoreUnavailable
from graphlore.index import tables
from graphlore.index.memory import owner_of
from graphlore.log import verify as chains
from graphlore.log.erasure import Forgotten, project_erasure_lock
from graphlore.log.event import Event
from graphlore.log.keys import SECRET_FILE, repair_secret
from graphlore.log.repair import repair
from graphlore.log.repair_record import repair_command
from graphlore.remote.keyring import KEY_FILE, Keyring
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.project import Project
from graphlore.runtime.verb import Arguments, verb
from graphlore.text.times.moments import stamp
from graphlore.util.database import retry_after_damage
from graphlore.util.files import is_unwritable, unless_unwritable
from graphlore.util.validation import Name

_WHAT_IT_DOES = "It keeps every intact event, and records what it sets aside."


class Verify(Arguments):
    cite: Name | None = Field(None, description="Check only this citation, or this memory's event")
    repair: bool = Field(False, description="Mend or set aside what is damaged, on the record")


@verb(
    "cite",
    effect="reads",
    reach="more",
    section="Audit",
    is_slow=True,
    needs_consent=["repair"],
    examples=["", "12:4f3ffc3665"],
)
def verify(call: Call, arguments: Verify) -> Reply:
    """Check the log's hash chain and name the first bad position, or check one citation."""
    if arguments.cite and arguments.repair:
        raise InvalidInput("repair: it is for the whole log; leave out `cite`")
    if arguments.cite:
        return _verify_citation(call, arguments.cite)
    lacks = _repair(call) if arguments.repair else []
    project = call.project
    total = project.journal.refresh(wait=True).tip.seq
    project.activity.flush()
    done = count(1)
    log = chains.verify(
        project.journal.chain, lambda: call.progress("Verifying", next(done), total)
    )
    if log.fault is None:
        with unless_unwritable():
            project.index_repaired_events()
    activity = _verify_activity(project)
    with unless_unwritable(), suppress(TimeoutError), project_erasure_lock(project.folder).held(0):
        Forgotten(project.folder).add(log.erased | activity.erased)  # in case that list is damaged
    fault = log.fault or activity.fault
    warnings = [*log.warnings, *(f"in activity, {w}" for w in activity.warnings), *lacks]
    data = {
        "ok": fault is None,
        "events": log.events,
        "activity_events": activity.events,
        "fault": fault and asdict(fault) | {"chain": "log" if log.fault else "activity"},
        "warnings": warnings,
        "repairs": [
            {"chain": name, "cite": event.cite, "at": stamp(event.at), **done.as_links()}
            for name, verdict in (("log", log), ("activity", activity))
            for event, done in verdict.repairs
        ],
    }
    state = "Intact since its repair" if data["repairs"] else "Intact"
    lines = [f"{state}: {log.events} events, and {activity.events} of activity."]
    if fault:
        lines = [f"Damaged at {fault}", f"Run `{repair_command(project.name)}`. {_WHAT_IT_DOES}"]
    elif of_keys := _fault_of_keys(call):
        data |= {"ok": False, "fault": of_keys}
        lines = [of_keys["problem"]]
    lines += (f"warning: {warning}" for warning in warnings)
    return Reply(data, "\n".join(lines), ok=data["fault"] is None)


def _fault_of_keys(call: Call) -> dict[str, Any] | None:
    keyring = Keyring(call.workspace.settings.home)
    try:
        keyring.keys()
    except LogError as error:
        return {"seq": 0, "where": str(keyring.path), "problem": str(error), "chain": "keys"}
    return None


def _verify_activity(project: Project) -> chains.Verdict:
    try:
        return chains.verify(project.activity.chain)
    except OSError as error:
        if is_unwritable(error) and not any(project.folder.glob("activity/*")):
            return chains.Verdict()  # it has not been begun, and cannot be now
        raise


def _repair(call: Call) -> list[str]:
    """Repair the secret, the keys and both chains. Returns what could not be repaired."""
    call.caller.require("admin", call.project_name or call.workspace.default_project)
    home = call.workspace.settings.home
    files = [SECRET_FILE] * repair_secret(home) + [KEY_FILE] * Keyring(home).repair()
    project = call.project
    journal, forgotten = project.journal, Forgotten(project.folder).ids()
    with project_erasure_lock(project.folder).held(600):
        repair(project.activity.chain, call.agent, forgotten)
        with journal.chain.lock.held():
            if repair(journal.chain, call.agent, forgotten, files) is None:
                return []
            journal.reindex()
    try:
        retry_after_damage(project.projector.start_over)
    except StoreUnavailable as error:
        return [f"the store is not repaired: {error}; then run `graphlore rebuild`"]
    return []


def _verify_citation(call: Call, cite: str) -> Reply:
    event = _cited(call.project, cite)
    if event and owner_of(event) not in (None, call.agent):
        event = None
    data: dict[str, Any] = {"ok": False, "cite": cite, "id": event and event.id}
    if event is None:
        return Reply(data, f"{cite} matches no genuine event of this log.", ok=False)
    if event.body is None:
        return Reply(data, f"{cite} is {event.id}, whose text was erased or altered.", ok=False)
    written = f"written by {event.agent} on {event.at:%Y-%m-%d at %H:%M} UTC"
    return Reply(data | {"ok": True}, f"{event.cite} is genuine: {event.id}, {written}.")


def _cited(project: Project, cite: str) -> Event | None:
    project.journal.refresh()
    seq, _, prefix = cite.lower().partition(":")
    if not (seq.isdecimal() and len(seq) < 18 and len(prefix) >= 6):
        return project.journal.event(cite)
    with project.journal.reading() as db:
        id = tables.id_at(db, int(seq))
    event = project.journal.event(id) if id else None
    return event if event and event.hash.startswith(prefix) else None
