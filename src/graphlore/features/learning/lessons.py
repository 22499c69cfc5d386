"""What has been learned of some memories, read in one look-up if nothing has."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from functools import cache
from itertools import chain
from typing import Any, NamedTuple

from graphlore.features.learning import salience, tables
from graphlore.runtime.project import Project
from graphlore.text.statements.claims import claims
from graphlore.text.statements.revisions import MAX_CHARS, revises

LAST_WITHDRAWAL = "SELECT seq FROM withdrawals ORDER BY rowid DESC LIMIT 1"

_COMPARED = 12
_QUERY = f"""SELECT NULL, NULL, ({LAST_WITHDRAWAL}), NULL, NULL
    UNION ALL SELECT marks.* FROM json_each(?) CROSS JOIN marks ON memory = value"""


class Mark(NamedTuple):
    sort: str
    at: float
    size: float
    other: Any


class Lessons:
    def __init__(self, project: Project, ids: Iterable[str], now: datetime) -> None:
        self.now = now.timestamp()
        self.last_withdrawal: int | None = None  # its seq, which spares `notices` a look-up
        self._project = project
        self._marks: defaultdict[str, list[Mark]] = defaultdict(list)
        self._elders: dict[str, str] = {}  # what each repeats, or was merged into
        joining = (tables.MERGED, tables.TWIN) if project.settings.novelty else (tables.MERGED,)
        wanted, asked = set(ids), set[str]()
        with project.journal.reading() as db:
            while wanted:
                latest, *rows = db.execute(_QUERY, (json.dumps(list(wanted)),)).fetchall()
                self.last_withdrawal = latest[2] or 0
                for memory, *mark in rows:
                    self._marks[memory].append(Mark(*mark))
                self._elders |= {row[0]: row[4] for row in rows if row[1] in joining}
                asked |= wanted
                wanted = set(self._elders.values()) - asked

    def __bool__(self) -> bool:
        return bool(self._marks)

    def __contains__(self, id: str) -> bool:
        return id in self._marks

    def of(self, id: str, *sorts: str) -> list[Mark]:
        return [mark for mark in self._marks.get(id, ()) if mark.sort in sorts]

    def line(self, id: str) -> list[str]:
        """The memory, the one that it repeats or was merged into, and so on."""
        found = [id]
        while (elder := self._elders.get(found[-1])) and elder not in found:
            found.append(elder)
        return found

    def changes(self, id: str, sorts: Collection[str] = tables.STRENGTHS) -> list[Mark]:
        found = chain.from_iterable(self.of(each, *sorts) for each in self.line(id))
        return [mark for mark in found if mark.at <= self.now]

    def strength(self, id: str, sorts: Collection[str] = tables.STRENGTHS) -> float:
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

    def spoken_for(
        self, ids: Sequence[str], *, prefer_first: bool = False
    ) -> dict[str, str | None]:
        """Those of `ids` that take no place in an answer, each with the one that is shown for it.
        That is None if it was withdrawn: its writer saw one memory, and took that back."""
        if not self._elders:
            return {}
        ids, related = list(dict.fromkeys(ids)), {*self._elders, *self._elders.values()}
        lines = {id: self.line(id) for id in ids if id in related}
        families: defaultdict[str, list[str]] = defaultdict(list)
        for id, line in lines.items():
            families[line[-1]].append(id)
        hidden: dict[str, str | None] = {}
        for members in self._still_one([each for each in families.values() if each[1:]], ids):
            shown = members[0] if prefer_first else min(members, key=lambda id: len(lines[id]))
            hidden |= {id: shown for id in members if id != shown}
        repeats = {id: line for id, line in lines.items() if line[1:] and id not in hidden}
        return hidden | dict.fromkeys(self._withdrawn(repeats))

    def _withdrawn(self, lines: dict[str, list[str]]) -> list[str]:
        """Those in whose line a memory was retracted, or superseded from outside it."""
        if not (lines and self.last_withdrawal):
            return []
        successors: defaultdict[str, set[str | None]] = defaultdict(set)
        with self._project.journal.reading() as db:
            for memory, successor in db.execute(
                """SELECT memory, successor FROM json_each(?)
                CROSS JOIN withdrawals ON memory = value WHERE at <= ?""",
                (json.dumps(list(chain(*lines.values()))), self.now),
            ):
                successors[memory].add(successor)
        return [id for id, line in lines.items() if any(successors[m] - {*line} for m in line)]

    def _salience(self, id: str, kind: str, is_pinned: bool, is_own: bool, since: str) -> float:
        doublings = self.strength(id)
        if is_pinned or self.of(id, tables.PROMOTED):
            return salience.salience(max(doublings, 0))
        if not (is_own and kind in salience.PASSING_KINDS):
            return salience.salience(doublings)
        used = [mark.at for mark in self.changes(id) if mark.size > 0]
        last_used = max([datetime.fromisoformat(since).timestamp(), *used])
        return salience.salience(doublings, self.now - last_used)

    def _still_one(self, families: list[list[str]], ids: list[str]) -> list[list[str]]:
        """A value that was changed and then changed back is news the second time too."""
        best = ids[:_COMPARED]  # a rival value ranks beside the one that it changed
        if not (leading := [members for members in families if members[0] in best]):
            return families
        best = ids[: _COMPARED + max(map(len, leading))]
        with self._project.journal.reading() as db:
            query = """SELECT memories.id, valid_from
                FROM json_each(?) CROSS JOIN memories ON memories.id = value"""
            times = dict(db.execute(query, (json.dumps([*best, *chain(*leading)]),)))

        @cache
        def text(id: str) -> str:
            memory = self._project.memory(id)
            return memory.text if memory else ""

        def has_come_back(members: list[str]) -> bool:
            first, *_, last = sorted(times.get(id, "") for id in members)
            others = [id for id in best if id not in members][:_COMPARED]
            if not (between := [id for id in others if first < times.get(id, "") < last]):
                return False
            said = text(members[0])
            states_a_value = len(said) <= MAX_CHARS and bool(claims(said))
            return states_a_value and any(revises(text(id), said) for id in between)

        return [each for each in families if not (each in leading and has_come_back(each))]
