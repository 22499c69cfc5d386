"""The `forget` verb: search every place, save what was found as a job, and run the job."""

from graphlore.errors import Forbidden, LogError, NotFound
from graphlore.features.erasure import replies
from graphlore.features.erasure.job import Job
from graphlore.features.erasure.log_search import tombstone_of
from graphlore.features.erasure.mentions import Mention
from graphlore.features.erasure.other_projects import note_other_projects, searches_for_copies
from graphlore.features.erasure.places import all_places
from graphlore.features.erasure.request import Forget
from graphlore.features.erasure.rules import rules_of
from graphlore.features.erasure.runner import (
    carry_out,
    project_lock,
)
from graphlore.features.erasure.search import Kept, Search
from graphlore.log.event import Tip
from graphlore.remote.client import Spooling
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.verb import verb


def _can_wait(asked: Forget) -> bool:
    """Whether it may be spooled. A preview needs an answer now, and a spooled `--entity` would
    keep the name on disk."""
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
    return erase(Search(call, arguments), must_exist=True)


def erase(search: Search, *, must_exist: bool) -> Reply:
    """Erase, or preview, in this home. With `must_exist`, an unknown id is an error."""
    if search.asked.preview:
        copies = _find(search, must_exist)
        reply = replies.preview(search)
        for each in copies:
            reply = replies.with_copies(reply, _where(each), replies.preview(each))
        return reply
    workspace = search.call.workspace
    with project_lock(workspace, search.name):
        copies = _find(search, must_exist)
        job, *others = (_saved_job(each) for each in (search, *copies))
        reply = _run(search, job)
    for each, job in zip(copies, others, strict=True):  # one lock at a time
        with project_lock(workspace, each.name):
            reply = replies.with_copies(reply, _where(each), _run(each, job))
    return reply


def _find(search: Search, must_exist: bool) -> list[Search]:
    """Fill in this search's plan. Returns the searches that found copies in other projects."""
    _search_places(search)
    if must_exist and search.asked.id:
        _check_id(search, search.asked.id)
    copies = list(searches_for_copies(search))
    for each in copies:
        _search_places(each)
    note_other_projects(search, {id for each in copies for id in each.plan.events})
    return [each for each in copies if each.plan]


def _search_places(search: Search) -> None:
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
            _run(search, _saved_job(search))
        raise NotFound(f"id: no memory has the id {id!r}; `recall` shows ids")
    for rules in rules_of(search.call):
        if rules.check_id:
            rules.check_id(search, id)


def _saved_job(search: Search) -> Job:
    call, asked = search.call, search.asked
    is_named = asked.entity and Mention(asked.entity).is_in(asked.why)
    job = Job(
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
    job.save(search.settings.home)
    return job


def _run(search: Search, job: Job) -> Reply:
    call = search.call
    before = _tip(search)
    try:
        lacks = carry_out(call.workspace, job, call.progress)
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
