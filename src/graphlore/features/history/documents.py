"""Gives the documents that `init` read their place: beside the commits, and below notes.

A repository has hundreds of such passages, and nobody chose them as worth remembering.
"""

import json
import re
from collections.abc import Iterable
from datetime import timedelta
from sqlite3 import Connection

from graphlore.index import ledger
from graphlore.index.memory import RECORDED
from graphlore.log.event import Event
from graphlore.recall.ranking import Ranked
from graphlore.recall.retrieval import Retrieved
from graphlore.recall.weights import WEIGHTS
from graphlore.runtime.call import Call
from graphlore.runtime.extension import Extension
from graphlore.runtime.project import Project

# The documents say how things are, and an old commit only how they were.
_OF_TODAY = re.compile(
    r"(?!.*\b(?:who|when|why|did|was|were|ever|been)\b)"
    r"\W*(?:(?:how|what|which|where)\b.*?\b)?(?:do|does|can|should|is|are)\b",
    re.IGNORECASE | re.DOTALL,
)
_RECENT = timedelta(days=365)


class DatedPassages:
    """Table of the passages of Markdown and text files that git dated. Other imports date none."""

    schema = "CREATE TABLE dated_passages (id TEXT PRIMARY KEY) WITHOUT ROWID"

    def apply(self, db: Connection, event: Event) -> None:
        is_dated = event.type == RECORDED and event.links.keys() >= {"passage", "valid_from"}
        place = (event.body or {}).get("found_in", {}) if is_dated else {}
        if place.get("format") in ("markdown", "text"):
            db.execute("INSERT INTO dated_passages VALUES (?)", (event.id,))

    def erase(self, db: Connection, event: Event) -> None:
        db.execute("DELETE FROM dated_passages WHERE id = ?", (event.id,))


def _documents_among(project: Project, ids: Iterable[str]) -> set[str]:
    """Those that the user has pinned do not count."""
    query = "SELECT d.id FROM json_each(?) CROSS JOIN dated_passages d ON d.id = value"
    with project.journal.reading() as db:
        found = {id for (id,) in db.execute(query, (json.dumps(list(ids)),))}
        return found - ledger.pinned(db) if found else found


def _rank_like_commits(call: Call, project: Project, found: Retrieved) -> list[Ranked]:
    documents = _documents_among(project, (each.passage.memory for each in found.ranked))
    if not documents or "commit" in project.settings.signals_off:
        return found.ranked
    share = {"document": WEIGHTS["commit"]}
    asks_of_today = _OF_TODAY.match(found.question.text) and not found.question.span
    recent = (found.question.view.now - _RECENT).timestamp()

    def placed(each: Ranked) -> Ranked:
        if each.passage.memory in documents:
            return each.plus(share)
        is_history = asks_of_today and each.passage.kind == "commit" and each.passage.at < recent
        return each.plus({"old_commit": WEIGHTS["commit"]}) if is_history else each

    return sorted(map(placed, found.ranked), key=lambda each: -each.score)


def _only_when_asked(call: Call, ids: list[str]) -> list[str]:
    documents = _documents_among(call.project, ids)
    return [id for id in ids if id not in documents]


DOCUMENTS = Extension(rank=_rank_like_commits, select=_only_when_asked)
