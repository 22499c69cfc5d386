"""The `push` verb: replays a project's local log into a team server or another home."""

import shlex
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path

from pydantic import Field

from graphlore.checkout.identity.choice import project_of
from graphlore.errors import InvalidInput, LogError, NotFound
from graphlore.features.sync.operations import Operation, operation_of_event
from graphlore.features.sync.sender import Sender
from graphlore.features.sync.twins import load_twins, save_twins, twins_file
from graphlore.index import ledger
from graphlore.index.journal import Journal
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.feature import Catalog
from graphlore.runtime.verb import Arguments, verb
from graphlore.runtime.workspace import Workspace
from graphlore.settings import load_settings
from graphlore.util.files import unless_unwritable
from graphlore.util.validation import Name

_PROBLEMS_SHOWN = 50
_LEFT_OUT_SHOWN = 10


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
        sender = Sender(target, into := arguments.into or name)
        where = target.settings.server or target.settings.home.resolve()
        twins = twins_file(here.project(name).folder, f"{where} {into}")
        sender.twins = load_twins(twins)
        stack.callback(_save, twins, sender)
        return _push(call, journal, sender)


def _save(twins: Path, sender: Sender) -> None:
    with unless_unwritable():
        save_twins(twins, sender.twins)


def _no_history(here: Workspace, name: str, into: str) -> NotFound:
    """The error for an unknown project. The name may be the team's, and not the local one."""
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
    for operation, outcome in sender.send(
        filter(None, _operations(journal, call.workspace.catalog))
    ):
        if outcome.get("is_new"):
            pushed += 1
        elif "left_out" in outcome:
            left_out.append(f"{operation.id} was left out: {outcome['left_out']}")
        elif "refusal" not in outcome or outcome["is_moot"]:  # its target was forgotten
            skipped += 1
        else:
            problems.append(f"{operation.id}: {outcome['refusal']}")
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


def _operations(journal: Journal, catalog: Catalog) -> Iterator[Operation | None]:
    seq = 0
    while True:
        events, tip = journal.events_after(seq, 1000, 1_000_000)
        if tip is None:
            return
        yield from (operation_of_event(journal, event, catalog) for event in events)
        seq = tip.seq
