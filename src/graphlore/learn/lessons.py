"""What has been learned of some memories, read in one look-up if nothing has."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from itertools import chain
from typing import Any, NamedTuple

from graphlore.learn import marks, salience
from graphlore.project import Project
from graphlore.projection import ledger
from graphlore.text.revisions import revises

_COMPARED = 12
_QUERY = """SELECT NULL, NULL, max(at), NULL, NULL FROM withdrawals
    UNION ALL SELECT marks.* FROM json_each(?) CROSS JOIN marks ON memory = value"""


class Mark(NamedTuple):
    sort: str
    at: float
    size: float
    other: Any


class Lessons:
    def __init__(self, project: Project, ids: Iterable[str], now: datetime) -> None:
        self.now = now.timestamp()
        self.last_withdrawal: float | None = None  # of any memory; None if nothing was asked
        self._project = project
        self._marks: defaultdict[str, list[Mark]] = defaultdict(list)
        self._joining = (marks.MERGED, marks.TWIN) if project.settings.novelty else (marks.MERGED,)
        wanted, asked = set(ids), set[str]()
        with project.journal.reading() as db:
            while wanted:
                latest, *rows = db.execute(_QUERY, (json.dumps(list(wanted)),)).fetchall()
                self.last_withdrawal = latest[2] or 0
                for memory, *mark in rows:
                    self._marks[memory].append(Mark(*mark))
                asked |= wanted
                wanted = {row[4] for row in rows if row[1] in self._joining} - asked

    def __bool__(self) -> bool:
        return bool(self._marks)

    def of(self, id: str, *sorts: str) -> list[Mark]:
        return [mark for mark in self._marks.get(id, ()) if mark.sort in sorts]

    def line(self, id: str) -> list[str]:
        """The memory, the one that it repeats or was merged into, and so on."""
        found = [id]
        while (joined := self.of(found[-1], *self._joining)) and joined[-1].other not in found:
            found.append(joined[-1].other)
        return found

    def changes(self, id: str, sorts: Collection[str] = marks.STRENGTHS) -> list[Mark]:
        found = chain.from_iterable(self.of(each, *sorts) for each in self.line(id))
        return [mark for mark in found if mark.at <= self.now]

    def strength(self, id: str, sorts: Collection[str] = marks.STRENGTHS) -> float:
        return salience.strength(((m.at, m.size) for m in self.changes(id, sorts)), self.now)

    def saliences(self, ids: Sequence[str]) -> dict[str, float]:
        with self._project.journal.reading() as db:
            rows = db.execute(
                """SELECT memories.id, kind, pinned, agent IS NOT NULL, valid_from
                FROM json_each(?) CROSS JOIN memories ON memories.id = value
                LEFT JOIN authors USING (seq)""",
                (json.dumps(ids),),
            ).fetchall()
        return {row[0]: self._salience(*row) for row in rows}

    def spokesmen(self, ids: Sequence[str], *, prefer_first: bool = False) -> dict[str, list[str]]:
        """Of each family of repeats, the one to show, with those of `ids` that it stands for."""
        families: defaultdict[str, list[str]] = defaultdict(list)
        for id in dict.fromkeys(ids):
            families[self.line(id)[-1]].append(id)
        chosen = {}
        for members in families.values():
            if len(members) == 1:
                chosen[members[0]] = members
            elif self._has_come_back(members, ids):
                chosen |= {id: [id] for id in members}
            else:
                eldest = min(members, key=lambda id: len(self.line(id)))
                chosen[members[0] if prefer_first else eldest] = members
        return chosen

    def is_withdrawn_with_its_twin(self, id: str) -> bool:
        """Its writer saw one memory, and took that back."""
        elders = self.line(id)[1:]
        if not elders:
            return False
        with self._project.journal.reading() as db:
            query = """SELECT 1 FROM json_each(?) CROSS JOIN withdrawals ON memory = value
                WHERE at <= ?
                AND ifnull(successor NOT IN (SELECT value FROM json_each(?1)), true)"""
            return bool(db.execute(query, (json.dumps([id, *elders]), self.now)).fetchone())

    def _salience(self, id: str, kind: str, is_pinned: bool, is_own: bool, since: str) -> float:
        doublings = self.strength(id)
        if is_pinned or self.of(id, marks.PROMOTED):
            return salience.salience(max(doublings, 0))
        if not (is_own and kind in salience.PASSING_KINDS):
            return salience.salience(doublings)
        used = [mark.at for mark in self.changes(id) if mark.size > 0]
        last_used = max([datetime.fromisoformat(since).timestamp(), *used])
        return salience.salience(doublings, self.now - last_used)

    def _has_come_back(self, members: list[str], among: Sequence[str]) -> bool:
        """A value that was changed and then changed back is news the second time too."""
        others = [id for id in dict.fromkeys(among) if id not in members][:_COMPARED]
        with self._project.journal.reading() as db:
            times = {id: s.valid_from for id in members + others if (s := ledger.standing(db, id))}
        own = [times.get(id, "") for id in members]
        between = [id for id in others if min(own) < times.get(id, "") < max(own)]
        said = self._project.memory(members[0]) if between else None
        changes = filter(None, map(self._project.memory, between))
        return said is not None and any(revises(change.text, said.text) for change in changes)
