"""How a feature makes `forget` reach what it stores.

There are three ways, from the simplest:

1. An event with a `part_of` link is erased with the memory that the link names. For a memory made
   from several others, call `ledger.add_parts(db, source, [derived])` for each in a reducer.
2. For any other connection, list an `ErasureRules` in the feature's `provides`.
3. For files of its own, list a `Place` (see `places.py`) there.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from graphlore.features.erasure.plan import Plan
from graphlore.index.journal import Journal
from graphlore.runtime.call import Call
from graphlore.runtime.project import Project

if TYPE_CHECKING:
    from graphlore.features.erasure.search import Search


@dataclass(frozen=True)
class ErasureRules:
    """What one feature tells `forget` about its records. Every part is optional."""

    # Its events that hold someone's words, by the part of their type before the dot.
    event_families: Collection[str] = ()
    # Types of event that have a `part_of` link, and can still be erased without what it names.
    erased_alone: Collection[str] = ()
    # Given what is to be erased, returns what must be erased with it. It is called again with
    # whatever other features' rules add, but not with its own result.
    derived: Callable[[Call, Project, Plan], Plan] | None = None
    # Given a memory's id, returns the memories that recall hides as repeats of it.
    duplicates: Callable[[Journal, str], set[str]] | None = None
    # For each id, the events that only quote it or remark on it. A user who may erase the id
    # erases these too, whoever wrote them.
    quotes: Callable[[Journal], Mapping[str, set[str]]] | None = None
    # Given the home and some events' ids, returns the ids of the same events in other logs.
    other_ids: Callable[[Path, set[str]], Iterable[str]] | None = None
    # What `forget ID` erases, if the id is the feature's own and not an event's.
    by_id: Callable[[Call, Project, str], Plan | None] | None = None
    # Once every place has been searched, raises NotFound if such an id names nothing.
    check_id: Callable[[Search, str], None] | None = None
    # The name under which memories know the file or folder that `forget --source` is given.
    source_name: Callable[[Path], str] | None = None


def rules_of(call: Call) -> list[ErasureRules]:
    return call.workspace.catalog.provided(ErasureRules)


def with_other_ids(call: Call, ids: set[str]) -> set[str]:
    home = call.workspace.settings.home
    return ids.union(*(each.other_ids(home, ids) for each in rules_of(call) if each.other_ids))
