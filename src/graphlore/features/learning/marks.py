"""Reads the marks of some memories: their feedback, repeats, merges and cues."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from functools import cache
from itertools import chain
from typing import Any, NamedTuple

from graphlore.features.learning import salience, tables
from graphlore.index import ledger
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


class MemoryMarks:
    """The marks of `ids`, and of what they repeat. With no marks, it costs one look-up."""

    def __init__(self, project: Project, ids: Iterable[str], now: datetime) -> None:
        self.now = now.timestamp()
        self.last_withdrawal: int | None = None  # its seq, which spares `notices` a look-up
        self._project = project
        self._marks: defaultdict[str, list[Mark]] = defaultdict(list)
        self._originals: dict[str, str] = {}  # what each repeats, or was merged into
        joining = (tables.MERGED, tables.TWIN) if project.settings.novelty else (tables.MERGED,)
        wanted, asked = set(ids), set[str]()
        with project.journal.reading() as db:
            while wanted:
                latest, *rows = db.execute(_QUERY, (json.dumps(list(wanted)),)).fetchall()
                self.last_withdrawal = latest[2] or 0
                for memory, *mark in rows:
                    self._marks[memory].append(Mark(*mark))
                self._originals |= {row[0]: row[4] for row in rows if row[1] in joining}
                asked |= wanted
                wanted = set(self._originals.values()) - asked

    def __bool__(self) -> bool:
        return bool(self._marks)

    def __contains__(self, id: str) -> bool:
        return id in self._marks

    def of(self, id: str, *sorts: str) -> list[Mark]:
        return [mark for mark in self._marks.get(id, ()) if mark.sort in sorts]

    def lineage(self, id: str) -> list[str]:
        """The memory, the one that it repeats or was merged into, and so on."""
        found = [id]
        while (original := self._originals.get(found[-1])) and original not in found:
            found.append(original)
        return found

    def changes(self, id: str, sorts: Collection[str] = tables.STRENGTHS) -> list[Mark]:
        """The marks that have changed the memory's strength, up to now."""
        found = chain.from_iterable(self.of(each, *sorts) for each in self.lineage(id))
        return [mark for mark in found if mark.at <= self.now]

    def strength(self, id: str, sorts: Collection[str] = tables.STRENGTHS) -> float:
        return salience.strength(((m.at, m.size) for m in self.changes(id, sorts)), self.now)

    def saliences(self, ids: Sequence[str]) -> dict[str, float]:
        with self._project.journal.reading() as db:
            memories = ledger.standings(db, ids)
            written_here = tables.written_here(db, [memory.seq for memory in memories])
        return {each.id: self._salience(each, each.seq in written_here) for each in memories}

    def hidden(self, ids: Sequence[str], *, prefer_first: bool = False) -> dict[str, str | None]:
        """The repeats and merged memories among `ids`, each with the memory shown in its place.

        That is None if the original was withdrawn: its writer saw one memory, and withdrew that.
        """
        if not self._originals:
            return {}
        ids, related = list(dict.fromkeys(ids)), {*self._originals, *self._originals.values()}
        lineages = {id: self.lineage(id) for id in ids if id in related}
        families: defaultdict[str, list[str]] = defaultdict(list)
        for id, lineage in lineages.items():
            families[lineage[-1]].append(id)
        hidden: dict[str, str | None] = {}
        for members in self._without_reverted(
            [each for each in families.values() if each[1:]], ids
        ):
            shown = members[0] if prefer_first else min(members, key=lambda id: len(lineages[id]))
            hidden |= {id: shown for id in members if id != shown}
        repeats = {
            id: lineage for id, lineage in lineages.items() if lineage[1:] and id not in hidden
        }
        return hidden | dict.fromkeys(self._withdrawn(repeats))

    def _withdrawn(self, lineages: dict[str, list[str]]) -> list[str]:
        """The ids whose lineage has a memory that was retracted, or superseded from outside it."""
        if not (lineages and self.last_withdrawal):
            return []
        successors: defaultdict[str, set[str | None]] = defaultdict(set)
        with self._project.journal.reading() as db:
            for memory, successor in db.execute(
                """SELECT memory, successor FROM json_each(?)
                CROSS JOIN withdrawals ON memory = value WHERE at <= ?""",
                (json.dumps(list(chain(*lineages.values()))), self.now),
            ):
                successors[memory].add(successor)
        return [
            id
            for id, lineage in lineages.items()
            if any(successors[m] - {*lineage} for m in lineage)
        ]

    def _salience(self, memory: ledger.Standing, is_own: bool) -> float:
        id = memory.id
        doublings = self.strength(id)
        if memory.pinned or self.of(id, tables.PROMOTED):
            return salience.salience(max(doublings, 0))
        if not (is_own and memory.kind in salience.FADING_KINDS):
            return salience.salience(doublings)
        used = [mark.at for mark in self.changes(id) if mark.size > 0]
        last_used = max([datetime.fromisoformat(memory.valid_from).timestamp(), *used])
        return salience.salience(doublings, self.now - last_used)

    def _without_reverted(self, families: list[list[str]], ids: list[str]) -> list[list[str]]:
        """Drop the groups of repeats whose value was changed in between: changing back is news."""
        best = ids[:_COMPARED]  # a rival value ranks beside the one that it changed
        if not (leading := [members for members in families if members[0] in best]):
            return families
        best = ids[: _COMPARED + max(map(len, leading))]
        with self._project.journal.reading() as db:
            times = {m.id: m.valid_from for m in ledger.standings(db, [*best, *chain(*leading)])}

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
