"""Files that get edited. Each import brings an edition, which replaces the one before it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from itertools import count
from sqlite3 import Connection
from typing import NamedTuple

from graphlore.capture.commit_versions import Commits
from graphlore.log.event import Event, Json
from graphlore.log.journal import Journal, Writer
from graphlore.projection import decisions, ledger
from graphlore.projection.decisions import Draft
from graphlore.projection.feature import Feature
from graphlore.projection.found_in import source_name
from graphlore.projection.ledger import Standing
from graphlore.projection.memory import LINKED, RECORDED, Memory
from graphlore.projection.provenance import Provenance

REMOVED = "It is no longer in its source."  # unlike a user's retraction, this one can be undone


class Sources:
    """The reducer: which memories came from which source. Both columns are keyed digests."""

    schema = """
    CREATE TABLE sourced (
        source TEXT, seq INTEGER, id TEXT, passage TEXT, PRIMARY KEY (source, seq)
    ) WITHOUT ROWID;
    CREATE INDEX edited_sources ON sourced (source) WHERE passage IS NOT NULL
    """

    def apply(self, db: Connection, event: Event) -> None:
        if event.type in (RECORDED, LINKED) and (source := event.links.get("imported_from")):
            row = source, event.seq, event.id, event.links.get("passage")
            db.execute("INSERT INTO sourced VALUES (?, ?, ?, ?)", row)

    def erase(self, db: Connection, event: Event) -> None:
        """It holds no text."""


SOURCES = Feature(reducers=[Sources(), Commits()])


class Counts(NamedTuple):
    imported: int = 0
    skipped: int = 0
    removed: int = 0


class _Passage(NamedTuple):
    words: str  # a digest
    standing: Standing

    @property
    def stands(self) -> bool:
        return not (self.standing.valid_to or self.standing.retraction or self.standing.tombstone)


@dataclass(frozen=True)
class Editor:
    """Works under the log's lock. It only ever replaces what an edition brought."""

    journal: Journal
    log: Writer
    agent: str

    def take(
        self,
        found_in: Json,
        drafts: Sequence[Draft],
        replaces: Sequence[Json] = (),
        replaced_by: Sequence[Json] = (),
    ) -> Counts:
        """`replaces` and `replaced_by` are other files, as decision records name them."""
        earlier = self._passages(found_in)
        settled = self._settled(earlier)
        said = {decisions.passage_digest(self.log.keys, None, d.body): d for d in drafts}
        wanted = {words: draft for words, draft in said.items() if words not in settled}
        current = {passage.words: passage.standing.id for passage in earlier if passage.stands}
        gone = {words: id for words, id in current.items() if words not in wanted}
        outranked = [p.standing.id for file in replaces for p in self._passages(file) if p.stands]
        later = [p.standing.id for file in replaced_by for p in self._passages(file)]

        imported, heirs = 0, self._heirs(current, list(wanted))
        for words, draft in wanted.items():
            older = [gone.pop(old) for old in heirs.get(words, ())] + outranked
            if words in current:
                if not (older or later) and self._is_unchanged(current[words], draft):
                    continue
                older.append(current[words])
            provenance = Provenance(replaced_by=later[-1] if later else None)
            decisions.record(self.log, self.agent, self._as_new(draft, older), provenance)
            imported, outranked = imported + 1, []
        for id in gone.values():
            decisions.retract(self.log, self.agent, id, REMOVED)
        return Counts(imported, len(drafts) - imported, len(gone))

    def files(self) -> Iterator[Json]:
        """Every file of which some passage stands."""
        rows = self.log.db.execute(
            """SELECT max(id) FROM sourced INDEXED BY edited_sources JOIN memories USING (id)
            WHERE passage IS NOT NULL AND coalesce(valid_to, retraction, tombstone) IS NULL
            GROUP BY source"""
        )
        memories = filter(None, (self._memory(id) for (id,) in rows.fetchall()))
        return (memory.body["found_in"] for memory in memories)

    def _passages(self, found_in: Json) -> list[_Passage]:
        source = decisions.digest(self.log.keys, None, "source", source_name(found_in))
        rows = self.log.db.execute(
            "SELECT passage, id FROM sourced WHERE source = ? AND passage NOT NULL ORDER BY seq",
            (source,),
        )
        found = ((words, ledger.standing(self.log.db, id)) for words, id in rows.fetchall())
        return [_Passage(words, standing) for words, standing in found if standing]

    def _settled(self, earlier: list[_Passage]) -> set[str]:
        """Words that were forgotten, retracted or replaced by someone other than their file."""
        own = {passage.standing.id for passage in earlier}
        settled = {passage.words for passage in earlier if passage.standing.tombstone}
        for words, latest in dict(earlier).items():
            if latest.superseded_by and latest.superseded_by not in own:
                settled.add(words)
            elif latest.retraction:
                event = self.journal.event(latest.retraction, self.log.db)
                if event and (event.body or {}).get("why") != REMOVED:
                    settled.add(words)
        return settled

    def _heirs(self, current: dict[str, str], wanted: list[str]) -> dict[str, list[str]]:
        """For each new passage, the old ones in whose place it stands."""
        if not current or current.keys() <= set(wanted):
            return {}
        old = sorted(current, key=lambda words: self._position(current[words]))
        heirs: dict[str, list[str]] = {}
        for change, i, j, k, m in SequenceMatcher(None, old, wanted, False).get_opcodes():
            fresh = [words for words in wanted[k:m] if words not in current]
            if change == "replace" and fresh:
                for place, words in enumerate(w for w in old[i:j] if w not in wanted):
                    heirs.setdefault(fresh[min(place, len(fresh) - 1)], []).append(words)
        return heirs

    def _position(self, id: str) -> tuple[int, int]:
        memory = self._memory(id)
        return _position(memory.body) if memory else (0, 0)

    def _is_unchanged(self, id: str, draft: Draft) -> bool:
        """One that has only moved is recorded again, so that its hits cite the right line."""
        memory = self._memory(id)
        return (
            memory is not None
            and (memory.kind, _position(memory.body)) == (draft.body["kind"], _position(draft.body))
            and list(memory.body.get("about", ())) == list(draft.body.get("about", ()))
            and draft.at in (None, memory.at)
        )

    def _as_new(self, draft: Draft, older: list[str]) -> Draft:
        """The same words may have been in the file before, and have come back."""
        versions = (replace(draft, supersedes=tuple(older), occurrence=n) for n in count())
        return next(version for version in versions if not self._is_known(version))

    def _is_known(self, draft: Draft) -> bool:
        content = decisions.digest(self.log.keys, None, "content", draft.identity())
        return ledger.with_content(self.log.db, content) is not None

    def _memory(self, id: str) -> Memory | None:
        return Memory.of(self.journal.event(id, self.log.db))


def _position(body: Json) -> tuple[int, int]:
    return body["found_in"].get("page", 0), body["found_in"].get("line", 0)
