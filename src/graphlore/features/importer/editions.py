"""Files that get edited. Each import brings an edition, which replaces the one before it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from itertools import count
from sqlite3 import Connection
from typing import NamedTuple

from graphlore.index import ledger
from graphlore.index.journal import Journal, Writer
from graphlore.index.ledger import Standing
from graphlore.index.memory import LINKED, RECORDED, Memory
from graphlore.index.source_location import SHARED, source_name
from graphlore.log.event import Event, Json, new_id
from graphlore.projection import decisions
from graphlore.projection.decisions import Draft
from graphlore.projection.provenance import Provenance
from graphlore.text.edit_similarity import COMPARED_CHARS, likeness

REMOVED = "It is no longer in its source."  # unlike a user's retraction, this one can be undone

_ALIKE = 0.5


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


class Counts(NamedTuple):
    imported: int = 0
    skipped: int = 0
    removed: int = 0


class Kin(NamedTuple):
    """Other files, by their source names."""

    replaces: Sequence[str] = ()  # as a decision record says
    replaced_by: Sequence[str] = ()
    moved_from: str | None = None
    copies: Sequence[str] = ()  # what these say need not be kept a second time


_ALONE = Kin()


class _Passage(NamedTuple):
    words: str  # a digest
    standing: Standing

    source: str = ""

    @property
    def stands(self) -> bool:
        return _stands(self.standing)


@dataclass(frozen=True)
class Editor:
    """Works under the log's lock. It replaces what an edition brought, and corrections of that."""

    journal: Journal
    log: Writer
    agent: str

    def take(
        self,
        found_in: Json,
        drafts: Sequence[Draft],
        kin: Kin = _ALONE,
        *,
        is_partial: bool = False,
    ) -> Counts:
        """Of a file that could be read only in part, just the subjects that were read lose any."""
        name = source_name(found_in)
        formerly = [old for old in found_in.get("formerly", ()) if self._rows(old)]
        said = {
            decisions.passage_digest(self.log.keys, None, draft.body): draft
            for draft in (_formerly(each, formerly) for each in drafts)
        }
        earlier = self._earlier([*formerly, name], said, found_in.get("format"))
        standing = [p for p in earlier if p.stands and p.source in (name, kin.moved_from)]
        current = {passage.words: passage.standing.id for passage in standing}
        left_out = self._settled(earlier) | (self._elsewhere(kin, said, earlier) - current.keys())
        wanted = {words: draft for words, draft in said.items() if words not in left_out}
        gone = {p.standing.id for p in standing} - {current.get(words) for words in wanted}
        if is_partial:
            subjects = set(map(_subject, (draft.body for draft in drafts)))
            gone = {id for id in gone if _subject(self._body(id)) in subjects}
        # A repository's shared word never overrules a user's own.
        corrections = {} if found_in.get("format") == SHARED else self._corrections(earlier)
        heirs = self._heirs(current | {w: old for w, (old, _) in corrections.items()}, list(said))
        outranked = [
            p.standing.id for file in kin.replaces for p in self._passages(file) if p.stands
        ]
        later = [p.standing.id for file in kin.replaced_by for p in self._passages(file)]

        imported = 0
        for words, draft in wanted.items():
            older = [current[old] for old in heirs.get(words, ()) if current.get(old) in gone]
            gone.difference_update(older)
            for old, correction in filter(None, map(corrections.get, heirs.get(words, ()))):
                if len(said) == 1 or _is_an_edit(self._body(old), draft.body):
                    older.append(correction)
            older += outranked
            if words in current:
                if not (older or later) and self._is_unchanged(current[words], draft):
                    continue
                older.append(current[words])
            provenance = Provenance(replaced_by=later[-1] if later else None)
            decisions.record(self.log, self.agent, self._as_new(draft, older), provenance)
            imported, outranked = imported + 1, []
        self._remove(p.standing.id for p in standing if p.standing.id in gone)
        return Counts(imported, len(drafts) - imported, len(gone))

    def take_links(
        self, found_in: Json, lines: Mapping[tuple[str, str, str], int], *, is_partial: bool
    ) -> Counts:
        """`lines` has each link that the file makes, with its line."""
        imported, present = 0, set()
        for ends, line in lines.items():
            content = decisions.link_digest(self.log.keys, None, *ends)
            earlier = ledger.with_content(self.log.db, content)
            is_back = earlier and not earlier.tombstone and self._was_removed(earlier)
            provenance = Provenance(new_id() if is_back else None)
            place = found_in | {"line": line}
            written = decisions.link(self.log, self.agent, *ends, provenance, place)
            imported += written.is_new
            present.add(written.id)
        names = () if is_partial else (*found_in.get("formerly", ()), source_name(found_in))
        gone = [
            standing.id
            for name in dict.fromkeys(names)
            for words, standing in self._rows(name)
            if words is None and _stands(standing) and standing.id not in present
            if self._body(standing.id).get("kind") == "link"
        ]
        self._remove(gone)
        return Counts(imported, len(lines) - imported, len(gone))

    def files(self, user: str | None = None) -> Iterator[Json]:
        """Every file of which some passage stands, but not those on another user's machine."""
        rows = self.log.db.execute(
            """SELECT max(id) FROM sourced INDEXED BY edited_sources JOIN memories USING (id)
            WHERE passage IS NOT NULL AND coalesce(valid_to, retraction, tombstone) IS NULL
            GROUP BY source"""
        )
        for memory in filter(None, (self._memory(id) for (id,) in rows.fetchall())):
            file = memory.body["found_in"]
            if "repository" in file or user in (None, memory.event.agent.partition("/")[0]):
                yield file

    def opening_of(self, name: str) -> str:
        """How a file began at its last import."""
        passages = {passage.words: passage for passage in self._passages(name) if passage.stands}
        bodies = filter(None, (self._body(passage.standing.id) for passage in passages.values()))
        return "\n".join(body["text"] for body in sorted(bodies, key=_position))[:COMPARED_CHARS]

    def _rows(self, name: str) -> list[tuple[str | None, Standing]]:
        source = decisions.digest(self.log.keys, None, "source", name)
        query = "SELECT passage, id FROM sourced WHERE source = ? ORDER BY seq"
        rows = self.log.db.execute(query, (source,)).fetchall()
        found = ((words, ledger.standing(self.log.db, id)) for words, id in rows)
        return [(words, standing) for words, standing in found if standing]

    def _passages(self, name: str) -> list[_Passage]:
        return [_Passage(words, standing, name) for words, standing in self._rows(name) if words]

    def _earlier(
        self, names: Iterable[str], said: Mapping[str, Draft], format: str | None = None
    ) -> list[_Passage]:
        """All that these files have said, oldest first. Words in `said` get their digest there."""
        keys, names, found = self.log.keys, list(dict.fromkeys(names)), []
        alias = {
            decisions.words_digest(keys, None, name, draft.body["text"]): words
            for name in names
            for words, draft in said.items()
        }
        for name in names:
            for words, standing in self._rows(name):
                if words := words or self._words_of_a_record(name, standing.id, format):
                    found.append(_Passage(alias.get(words, words), standing, name))
        return sorted(found, key=lambda passage: passage.standing.seq)

    def _words_of_a_record(self, name: str, id: str, format: str | None) -> str | None:
        """The first release kept the facts of a memory file as records, with no such digest."""
        body = self._body(id)
        if format and body.get("kind") == "fact" and body["found_in"].get("format") == format:
            return decisions.words_digest(self.log.keys, None, name, body["text"])
        return None

    def _elsewhere(self, kin: Kin, said: Mapping[str, Draft], own: list[_Passage]) -> set[str]:
        """Facts that are kept, or were taken back, as a copy of the file gave them."""
        others, own_ids = self._earlier(kin.copies, said), {p.standing.id for p in own}
        for words, draft in said.items():
            body = {name: value for name, value in draft.body.items() if name != "found_in"}
            record = body["kind"] == "fact" and self._known(Draft(body, draft.at, occurrence=0))
            if record and record.id not in own_ids:
                others.append(_Passage(words, record))
        return self._settled(others) | {passage.words for passage in others if passage.stands}

    def _settled(self, earlier: list[_Passage]) -> set[str]:
        """Words that were forgotten, retracted or replaced by someone other than their file."""
        own = {passage.standing.id for passage in earlier}
        settled = {passage.words for passage in earlier if passage.standing.tombstone}
        for words, latest in _latest(earlier).items():
            is_replaced = latest.superseded_by and latest.superseded_by not in own
            if is_replaced or (latest.retraction and not self._was_removed(latest)):
                settled.add(words)
        return settled

    def _was_removed(self, memory: Standing) -> bool:
        event = self.journal.event(memory.retraction, self.log.db) if memory.retraction else None
        return bool(event and (event.body or {}).get("why") == REMOVED)

    def _corrections(self, earlier: list[_Passage]) -> dict[str, tuple[str, str]]:
        """By a passage's words: its id, and that of a user's correction that stands."""
        corrections = {}
        for words, passage in _latest(earlier).items():
            version: Standing | None = passage
            seen = set()
            while version and (id := version.superseded_by) and id not in seen:
                seen.add(id)
                is_a_files = self._body(id).get("found_in", {}).get("edited")
                version = None if is_a_files else ledger.standing(self.log.db, id)
            if seen and version and _stands(version):
                corrections[words] = passage.id, version.id
        return corrections

    def _heirs(self, before: dict[str, str], now: list[str]) -> dict[str, list[str]]:
        """For each new passage, the old ones in whose place it stands."""
        if not (lost := before.keys() - now):
            return {}
        old = sorted(before, key=lambda words: self._position(before[words]))
        heirs: dict[str, list[str]] = {}
        for change, i, j, k, m in SequenceMatcher(None, old, now, False).get_opcodes():
            fresh = [words for words in now[k:m] if words not in before]
            if change == "replace" and fresh:
                for place, words in enumerate(w for w in old[i:j] if w in lost):
                    heirs.setdefault(fresh[min(place, len(fresh) - 1)], []).append(words)
        return heirs

    def _remove(self, ids: Iterable[str]) -> None:
        for id in ids:
            decisions.retract(self.log, self.agent, id, REMOVED)

    def _position(self, id: str) -> tuple[int, int]:
        memory = self._memory(id)
        return _position(memory.body) if memory else (0, 0)

    def _is_unchanged(self, id: str, draft: Draft) -> bool:
        """One that has only moved is recorded again, so that its hits cite the right line."""
        memory = self._memory(id)
        return (
            memory is not None
            and source_name(memory.body["found_in"]) == source_name(draft.body["found_in"])
            and (memory.kind, _position(memory.body)) == (draft.body["kind"], _position(draft.body))
            and list(memory.body.get("about", ())) == list(draft.body.get("about", ()))
            and draft.at in (None, memory.at)
        )

    def _as_new(self, draft: Draft, older: list[str]) -> Draft:
        """The same words may have been in the file before, and have come back."""
        versions = (
            replace(draft, supersedes=tuple(dict.fromkeys(older)), occurrence=n) for n in count()
        )
        return next(version for version in versions if not self._known(version))

    def _known(self, draft: Draft) -> Standing | None:
        content = decisions.digest(self.log.keys, None, "content", draft.identity())
        return ledger.with_content(self.log.db, content)

    def _memory(self, id: str) -> Memory | None:
        return Memory.of(self.journal.event(id, self.log.db))

    def _body(self, id: str) -> Json:
        """Empty if it is forgotten."""
        memory = self._memory(id)
        return memory.body if memory else {}


def _stands(memory: Standing) -> bool:
    return not (memory.valid_to or memory.retraction or memory.tombstone)


def _latest(passages: list[_Passage]) -> dict[str, Standing]:
    return {passage.words: passage.standing for passage in passages}


def _formerly(draft: Draft, names: list[str]) -> Draft:
    place = {name: v for name, v in draft.body["found_in"].items() if name != "formerly"}
    return replace(
        draft, body=draft.body | {"found_in": place | ({"formerly": names} if names else {})}
    )


def _subject(body: Json) -> tuple[str, ...]:
    return tuple(body.get("about", ()))


def _is_an_edit(old: Json, new: Json) -> bool:
    """And not something else that has come to stand in the same place."""
    before, now = old.get("text", ""), new["text"]
    has_its_heading = before.partition("\n")[0] == now.partition("\n")[0]
    return has_its_heading or likeness(before, now) >= _ALIKE


def _position(body: Json) -> tuple[int, int]:
    return body["found_in"].get("page", 0), body["found_in"].get("line", 0)
