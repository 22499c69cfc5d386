"""Which gotchas are about which files. Only the log is read, so no store or model is waited for."""

import sys
from collections.abc import Iterable
from weakref import WeakKeyDictionary

from graphlore.index import ledger
from graphlore.runtime.project import Project
from graphlore.text.names import globs
from graphlore.text.names.entities import entity_key

_known: WeakKeyDictionary[Project, dict[str, list[str]]] = WeakKeyDictionary()


def places_of_gotchas(project: Project, agent: str) -> dict[str, list[str]]:
    """For each current gotcha's id, latest first, the files and folders that it names."""
    project.journal.refresh()
    now = project.journal.present()
    with project.journal.reading() as db:
        ids = list(ledger.current(db, now, "gotcha", False, sys.maxsize, agent))
    known = _known.get(project, {})
    _known[project] = found = {id: known[id] if id in known else _places(project, id) for id in ids}
    return found


def is_about(places: Iterable[str], paths: Iterable[str]) -> bool:
    """`jwt.py` and `src/auth` are both about `src/auth/jwt.py`; `lib/jwt.py` is not."""
    keys = [f"/{entity_key(path).lstrip('/')}" for path in paths]
    return any(_covers(place, key) for place in places for key in keys)


def clue(place: str) -> str:
    """A string that occurs in every path that `place` covers, for a hook's quick check."""
    if globs.is_glob(place):
        return globs.literal_part(place)
    return place.rstrip("/").rpartition("/")[2]


def _covers(place: str, path: str) -> bool:
    if globs.is_glob(place):
        return globs.matches(place, path[1:])
    if place.startswith("/"):  # in some checkout, which need not be this one
        return place.endswith(path)
    is_inside = "/" in place and path.startswith(f"/{place.rstrip('/')}/")
    return is_inside or path.endswith(f"/{place}")


def _places(project: Project, id: str) -> list[str]:
    if (memory := project.memory(id)) is None:
        return []
    named = [entity.key for entity in memory.entities.values() if entity.kind == "file"]
    given = [entity_key(name).partition("::")[0] for name in memory.body.get("about", ())]
    return [place for place in dict.fromkeys(named + given) if clue(place)]
