"""Find and blank damaged lines of a chain, and lines in stray copies of its segments."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from graphlore.features.erasure.log_search import chains_of
from graphlore.features.erasure.plan import Plan
from graphlore.features.erasure.search import Kept, Search
from graphlore.index import tables
from graphlore.log.chain import Chain
from graphlore.log.fragments import Fragment, damaged_in, fragments_of
from graphlore.runtime.project import Project

_FIELD_NAME = re.compile(r'(?<=[{,])"[a-z_]{1,20}":')  # the log's field names are nobody's words


def find_damaged(search: Search, project: Project) -> None:
    """A damaged line's author cannot be verified, so only an admin may select it by its text."""
    if search.asked.id and not _seems_damaged(search, project):
        return  # checking every line is slow
    ids, is_admin = search.ids, search.call.caller.has("admin")
    for chain in chains_of(project):
        for fragment in list(damaged_in(chain)):
            if not _is_visible(search, fragment):
                search.is_partial = True
            elif fragment.id in search.plan.events or (
                is_admin and (fragment.is_of(ids) or matches(search, fragment))
            ):
                search.plan.damaged_lines.add(fragment.name)
                is_log = chain is project.journal.chain
                ours = search.plan.events if is_log else search.plan.tool_calls
                ours.update(filter(None, [fragment.id]))
            elif not search.asked.id:
                search.keep(Kept.DAMAGED, f"{chain.segments.folder.name}/{fragment.path.name}")


def blank_damaged(chain: Chain, plan: Plan) -> None:
    if plan.damaged_lines:
        with chain.lock.held():
            _blank(damaged_in(chain), plan)


def find_in_stray_copies(search: Search, project: Project) -> None:
    ids, is_admin = search.ids, search.call.caller.has("admin")
    for fragment in fragments_of(_stray_copies(project)):
        if fragment.id in search.plan.events or (
            is_admin
            and _is_visible(search, fragment)
            and (fragment.id in ids or matches(search, fragment))
        ):
            search.plan.copied_lines.add(fragment.name)


def blank_in_stray_copies(project: Project, plan: Plan) -> None:
    """The file stays, since it may hold events that the chain lacks."""
    if plan.copied_lines:
        _blank(fragments_of(_stray_copies(project)), plan)


def _blank(fragments: Iterable[Fragment], plan: Plan) -> None:
    names = plan.damaged_lines | plan.copied_lines
    for fragment in [each for each in fragments if each.name in names]:
        fragment.blank()


def _stray_copies(project: Project) -> Iterator[Path]:
    """Such as a sync tool's conflicted copy of a segment, or an editor's backup."""
    for chain in chains_of(project):
        segments = set(map(chain.segments.path, chain.segments.numbers()))
        others = (path for path in chain.segments.folder.iterdir() if path not in segments)
        yield from (path for path in others if path.is_file() and not path.is_symlink())


def _seems_damaged(search: Search, project: Project) -> bool:
    if not search.plan or search.plan.tool_calls or project.journal.damage():
        return True
    with project.journal.reading() as db:
        entries = filter(None, (tables.entry(db, id) for id in search.plan.events))
        events = [project.journal.indexer.read(entry) for entry in entries if not entry.erased]
    return any(event is None or event.body is None for event in events)


def _is_visible(search: Search, fragment: Fragment) -> bool:
    header = fragment.header
    return b'"private":true' not in header or _field("agent", search.call.agent) in header


def matches(search: Search, fragment: Fragment) -> bool:
    if search.session:
        return _field("session", search.session) in fragment.data
    body = fragment.body.decode(errors="replace")
    return search.mention is not None and search.mention.is_in(_FIELD_NAME.sub(" ", body))


def _field(name: str, value: str) -> bytes:
    return f'"{name}":{json.dumps(value, ensure_ascii=False)}'.encode()
