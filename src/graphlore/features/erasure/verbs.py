"""`forget`'s two halves: where the log is, and beside the agent."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from graphlore.errors import Forbidden, GraphloreError, LogError, NotFound
from graphlore.features.erasure import replies
from graphlore.features.erasure.chains import tombstone_of
from graphlore.features.erasure.copies import note_other_projects, searches_for_copies
from graphlore.features.erasure.mentions import Mention
from graphlore.features.erasure.order import Order
from graphlore.features.erasure.places import all_places
from graphlore.features.erasure.plan import Plan
from graphlore.features.erasure.request import Forget
from graphlore.features.erasure.rules import rules_of
from graphlore.features.erasure.search import Kept, Search
from graphlore.features.erasure.selection import LOCATED
from graphlore.features.erasure.walk import carry_out, finish, finish_earlier, on_this_machine, turn
from graphlore.log.event import Tip
from graphlore.remote.client import Spooling
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.extension import Proceed
from graphlore.runtime.verb import verb
from graphlore.util.strict_json import load_first_line


def _can_wait(asked: Forget) -> bool:
    """A preview needs an answer, and a spool would keep the very name that is to be erased."""
    return asked.id is not None and not asked.preview


@verb(
    "id",
    effect="destroys",
    operation="delete",
    spooled=Spooling(when=_can_wait, erases=True),
    more_help="Also by session, source or entity, with a preview.",
    section="Write",
    is_slow=True,
    synonyms=["delete", "erase", "remove", "rm"],
    examples=["tf14etmg0sfp", "--entity Ada --preview"],
)
def forget(call: Call, arguments: Forget) -> Reply:
    """Erase a memory for good. Only for a secret, or when the user asks; else retract."""
    call.project.journal.refresh()
    return _erase(Search(call, arguments), must_exist=True)


def erase_beside_the_agent(call: Call, proceed: Proceed, asked: Forget) -> Reply:
    """Find the file that `source` names, and with a team server erase this machine's copies."""
    if asked.source:
        path = call.workspace.folder / Path(asked.source).expanduser()
        call.enclosed[LOCATED] = _names_of(call, path)
    return proceed(asked) if call.has_log else _erase_there_and_here(call, proceed, asked)


def finish_erasures(call: Call, proceed: Proceed, arguments: Any) -> Reply:
    """Let any call finish an erasure that was cut short, or that had to wait for Neo4j."""
    awaiting_neo4j = finish_earlier(call.workspace)
    reply = proceed(arguments)
    for order in awaiting_neo4j if call.has_opened_project else ():
        project = call.project
        if project.name == order.project and not project.position().lag:  # so it is back
            finish(call.workspace, order)
    return reply


def _erase_there_and_here(call: Call, proceed: Proceed, asked: Forget) -> Reply:
    """This machine's copies go whatever the team server answers, and even if it does not."""
    failure = None
    try:
        reply = proceed(asked)
    except GraphloreError as error:
        failure, reply = error, Reply({"id": asked.id, "seq": None}, "")
    there = Plan.of(reply.data.get("receipt") or reply.data.get("preview") or {})
    if asked.id:
        there.events.add(asked.id)
    with on_this_machine(call.workspace) as local:
        here = _erase(Search(replace(call, workspace=local), asked, there), must_exist=False)
    both = replies.with_copies(reply, "On this machine", here)
    if failure is None or (isinstance(failure, NotFound) and both is not reply):
        return both
    if both is not reply:
        failure.args = (f"{failure}. {both.text} Run it again to reach the server.",)
    raise failure


def _erase(search: Search, *, must_exist: bool) -> Reply:
    if search.asked.preview:
        copies = _find(search, must_exist)
        reply = replies.preview(search)
        for each in copies:
            reply = replies.with_copies(reply, _where(each), replies.preview(each))
        return reply
    workspace = search.call.workspace
    with turn(workspace, search.name):
        copies = _find(search, must_exist)
        order, *others = (_saved_order(each) for each in (search, *copies))
        reply = _carried_out(search, order)
    for each, order in zip(copies, others, strict=True):  # one lock at a time
        with turn(workspace, each.name):
            reply = replies.with_copies(reply, _where(each), _carried_out(each, order))
    return reply


def _find(search: Search, must_exist: bool) -> list[Search]:
    """Returns what was found in other projects."""
    _look_everywhere(search)
    if must_exist and search.asked.id:
        _check_id(search, search.asked.id)
    copies = list(searches_for_copies(search))
    for each in copies:
        _look_everywhere(each)
    note_other_projects(search, {id for each in copies for id in each.plan.events})
    return [each for each in copies if each.plan]


def _look_everywhere(search: Search) -> None:
    is_admin = search.call.caller.has("admin")
    for place in all_places(search.call.workspace.catalog):
        if place.find and (is_admin if place.is_beside_the_agent else search.has_log):
            place.find(search)


def _check_id(search: Search, id: str) -> None:
    if id in search.kept[Kept.OTHERS] and id not in search.plan.events:
        raise Forbidden(
            f"id: another user wrote {id}, so only an admin key erases it; `retract` takes a "
            "memory out of answers"
        )
    if not search.plan:
        if not search.asked.preview:  # it may be in a scope that a restore abandoned
            _carried_out(search, _saved_order(search))
        raise NotFound(f"id: no memory has the id {id!r}; `recall` shows ids")
    for rules in rules_of(search.call):
        if rules.check_id:
            rules.check_id(search, id)


def _saved_order(search: Search) -> Order:
    call, asked = search.call, search.asked
    is_named = asked.entity and Mention(asked.entity).is_in(asked.why)
    order = Order(
        search.name,
        search.plan,
        call.agent,
        "(The reason named what was forgotten.)" if is_named else asked.why,
        asked.id,
        call.provenance,
        has_log=search.has_log,
        has_files=call.caller.has("admin"),
        spared=search.still_kept().get(Kept.OTHERS, []),
    )
    order.save(search.settings.home)
    return order


def _carried_out(search: Search, order: Order) -> Reply:
    call = search.call
    before = _tip(search)
    try:
        lacks = carry_out(call.workspace, order, call.progress)
    except LogError as error:
        raise LogError(f"{error}; a later command finishes the erasure") from error
    if search.asked.id and search.has_log:
        tombstone = tombstone_of(call.project, search.asked.id)
        return replies.receipt(search, tombstone.tip if tombstone else None, lacks)
    after = _tip(search)
    return replies.receipt(search, after if search.plan and after != before else None, lacks)


def _tip(search: Search) -> Tip | None:
    return search.call.project.journal.refresh().tip if search.has_log else None


def _where(search: Search) -> str:
    return f"In the project {search.name}"


def _names_of(call: Call, path: Path) -> list[str]:
    """The file need not exist any more. A bundle's memories know it by its id."""
    with suppress(ValueError, OSError, LookupError, TypeError):
        if path.is_file():
            return [load_first_line(dict[str, Any], path)["manifest"]["id"]]
    return [rules.source_name(path) for rules in rules_of(call) if rules.source_name]
