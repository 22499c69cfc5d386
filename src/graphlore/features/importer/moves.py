"""Passages that an edit has only pushed up or down their file.

One small event gives their new places, so they keep their ids, vectors and feedback.
"""

import json
from collections.abc import Iterable
from dataclasses import replace
from sqlite3 import Connection

from graphlore.log.event import Event
from graphlore.recall.hits import Hit
from graphlore.runtime.call import Call
from graphlore.runtime.event_model import EventModel

Position = tuple[int, int]  # a page and a line, each 0 if there is none


class PassagesMoved(EventModel):
    TYPE = "passages.moved"
    to: dict[str, Position]  # by memory


class Moves:
    """Table of where each passage that has moved is now."""

    schema = "CREATE TABLE moved_passages (id TEXT PRIMARY KEY, page, line) WITHOUT ROWID"

    def apply(self, db: Connection, event: Event) -> None:
        if moved := PassagesMoved.of(event):
            rows = [(id, *position) for id, position in moved.to.items()]
            db.executemany("REPLACE INTO moved_passages VALUES (?, ?, ?)", rows)

    def erase(self, db: Connection, event: Event) -> None:
        """Nothing to erase: the table holds no text."""


def positions(db: Connection, ids: Iterable[str]) -> dict[str, Position]:
    """Those of the passages that have moved."""
    query = "SELECT m.* FROM json_each(?) CROSS JOIN moved_passages m ON m.id = value"
    return {id: (page, line) for id, page, line in db.execute(query, (json.dumps(list(ids)),))}


def cite_present_places(call: Call, hits: list[Hit]) -> list[Hit]:
    """Make each hit cite the place where its passage is now."""
    moved: dict[str, Position] = {}
    for name in {hit.project for hit in hits if hit.memory.cited_place}:
        project = call.workspace.project(name) if name else call.project
        with project.journal.reading() as db:
            moved |= positions(db, (hit.memory.id for hit in hits if hit.project == name))
    return [_at(hit, moved[hit.memory.id]) if hit.memory.id in moved else hit for hit in hits]


def _at(hit: Hit, position: Position) -> Hit:
    body = hit.memory.body
    place = {
        name: number for name, number in zip(("page", "line"), position, strict=True) if number
    }
    return replace(
        hit, memory=replace(hit.memory, body=body | {"found_in": body["found_in"] | place})
    )
