"""Search the home's other projects for copies of what is erased, and for the entity's name."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from graphlore.errors import LogError
from graphlore.features.erasure.mentions import Mention, said_in
from graphlore.features.erasure.plan import Plan
from graphlore.features.erasure.rules import with_other_ids
from graphlore.features.erasure.search import Kept, Search
from graphlore.index.memory import owner_of
from graphlore.log.chain import Chain
from graphlore.log.erasure import CHAINS, events_with, ids_in
from graphlore.log.keys import load_secret
from graphlore.log.project_folders import project_folder
from graphlore.projection.provenance import HERE


def searches_for_copies(search: Search) -> Iterator[Search]:
    """A search for each project that shares an event's id with this one, as after a `push`."""
    call = search.call
    ids = with_other_ids(call, search.plan.events | search.elsewhere.events)
    for name in _others(search) if ids else ():
        log = project_folder(search.settings.home, name) / "log"
        if call.caller.may("write", name) and (shared := ids.intersection(ids_in(log))):
            there = replace(call, project_name=name, provenance=HERE)
            yield Search(there, search.asked, Plan(shared), copies_only=True)


def note_other_projects(search: Search, going: set[str]) -> None:
    for name in _others(search) if search.mention else ():
        with suppress(LogError):
            if search.mention and _is_named_in(search, name, search.mention, going):
                search.keep(Kept.OTHER_PROJECT, name)


def _others(search: Search) -> list[str]:
    return [name for name in search.call.readable_projects() if name != search.name]


def _is_named_in(search: Search, name: str, mention: Mention, going: set[str]) -> bool:
    home, call = search.settings.home, search.call
    folders = (project_folder(home, name) / chain for chain in CHAINS)
    for folder in (folder for folder in folders if folder.is_dir()):
        is_all_visible = folder.name == "log" or call.caller.has("admin")
        for event in events_with(Chain(folder, load_secret(home), name), mention.clue):
            is_visible = event.agent == call.agent or (is_all_visible and not owner_of(event))
            is_said = event.id not in going and not event.type.startswith("log.")
            if is_visible and is_said and mention.is_in(said_in(event)):
                return True
    return False
