"""The part of `forget` that runs beside the agent, and the step that finishes old erasures."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from graphlore.errors import GraphloreError, NotFound
from graphlore.features.erasure import replies
from graphlore.features.erasure.plan import Plan
from graphlore.features.erasure.request import Forget
from graphlore.features.erasure.rules import rules_of, with_other_ids
from graphlore.features.erasure.runner import (
    finish,
    finish_earlier,
    on_this_machine,
)
from graphlore.features.erasure.search import Search
from graphlore.features.erasure.selection import LOCATED
from graphlore.features.erasure.verbs import erase
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.extension import Proceed
from graphlore.util.strict_json import load_first_line


def erase_beside_the_agent(call: Call, proceed: Proceed, asked: Forget) -> Reply:
    """Find the file that `source` names, and with a team server erase this machine's copies."""
    if asked.source:
        path = call.workspace.folder / Path(asked.source).expanduser()
        call.enclosed[LOCATED] = _names_of(call, path)
    return proceed(asked) if call.has_log else _erase_there_and_here(call, proceed, asked)


def finish_erasures(call: Call, proceed: Proceed, arguments: Any) -> Reply:
    """Let any call finish an erasure that was cut short, or that had to wait for Neo4j."""
    awaiting_neo4j = finish_earlier(call)
    reply = proceed(arguments)
    for job in awaiting_neo4j if call.has_opened_project else ():
        project = call.project
        if project.name == job.project and not project.position().lag:  # so it is back
            finish(call, job)
    return reply


def _erase_there_and_here(call: Call, proceed: Proceed, asked: Forget) -> Reply:
    """Erase on the team server, then on this machine, even if the server fails or refuses."""
    failure = None
    try:
        reply = _erase_there(call, proceed, asked)
    except GraphloreError as error:
        failure, reply = error, Reply({"id": asked.id, "seq": None}, "")
    there = Plan.of(reply.data.get("receipt") or reply.data.get("preview") or {})
    if asked.id:
        there.events.add(asked.id)
    there.events = with_other_ids(call, there.events)
    with on_this_machine(call) as local:
        here = erase(Search(replace(call, workspace=local), asked, there), must_exist=False)
    both = replies.with_copies(reply, "On this machine", here)
    if failure is None or (isinstance(failure, NotFound) and both is not reply):
        return both
    if both is not reply:
        failure.args = (f"{failure}. {both.text} Run it again to reach the server.",)
    raise failure


def _erase_there(call: Call, proceed: Proceed, asked: Forget) -> Reply:
    """The server may know the memory by another id."""
    try:
        return proceed(asked)
    except NotFound:
        for id in sorted(with_other_ids(call, {asked.id}) - {asked.id}) if asked.id else ():
            with suppress(NotFound):
                return proceed(asked.model_copy(update={"id": id}))
        raise


def _names_of(call: Call, path: Path) -> list[str]:
    """The names that memories may know this source by: a bundle's id, or else a file's name."""
    with suppress(ValueError, OSError, LookupError, TypeError):
        if path.is_file():
            return [load_first_line(dict[str, Any], path)["manifest"]["id"]]
    return [rules.source_name(path) for rules in rules_of(call) if rules.source_name]
