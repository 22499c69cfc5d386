"""Compares a file's new edition with the last one, and records, supersedes or retracts passages."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from difflib import SequenceMatcher
from itertools import count
from typing import NamedTuple

from graphlore.features.importer.moves import PassagesMoved, Position, positions
from graphlore.features.importer.tables import from_source, one_passage_of_each_source
from graphlore.index import ledger
from graphlore.index.journal import Journal, Writer
from graphlore.index.ledger import Standing
from graphlore.index.memory import Memory
from graphlore.index.source_location import SHARED, source_name
from graphlore.log.event import Json, new_id
from graphlore.projection import decisions
from graphlore.projection.decisions import Draft
from graphlore.projection.provenance import Provenance
from graphlore.text.edit_similarity import COMPARED_CHARS, likeness

REMOVED = "It is no longer in its source."  # a later import can undo a retraction with this reason

_ALIKE = 0.5  # the least likeness of a passage and an edit of it


class Counts(NamedTuple):
    imported: int = 0
    skipped: int = 0
    removed: int = 0


class RelatedFiles(NamedTuple):
    """The source names of files that affect how an edition is applied."""

    replaces: Sequence[str] = ()  # as a decision record says
    replaced_by: Sequence[str] = ()
    moved_from: str | None = None
    copies: Sequence[str] = ()  # facts that these hold are not stored again


_UNRELATED = RelatedFiles()


class _Passage(NamedTuple):
    words: str  # a digest of its text
    standing: Standing
    source: str = ""

    @property
    def is_current(self) -> bool:
        return _is_current(self.standing)


@dataclass(frozen=True)
class Editor:
    """Applies editions under the log's lock.

    It changes only memories that came from the file, and users' corrections of them.
    """

    journal: Journal
    log: Writer
    agent: str

    def update(
        self,
        found_in: Json,
        drafts: Sequence[Draft],
        related: RelatedFiles = _UNRELATED,
        *,
        is_partial: bool = False,
    ) -> Counts:
        """Make a file's memories match `drafts`.

        If the file could be read only in part, passages are retracted only for the subjects that
        were read.
        """
        name = source_name(found_in)
        formerly = [old for old in found_in.get("formerly", ()) if self._rows(old)]
        by_words = {
            decisions.passage_digest(self.log.keys, None, draft.body): draft
            for draft in (_with_former_names(each, formerly) for each in drafts)
        }
        earlier = self._earlier([*formerly, name], by_words, found_in.get("format"))
        standing = [p for p in earlier if p.is_current and p.source in (name, related.moved_from)]
        current = {passage.words: passage.standing.id for passage in standing}
        left_out = self._overruled(earlier) | (
            self._in_copies(related, by_words, earlier) - current.keys()
        )
        wanted = {words: draft for words, draft in by_words.items() if words not in left_out}
        gone = {p.standing.id for p in standing} - {current.get(words) for words in wanted}
        if is_partial:
            subjects = set(map(_subject, (draft.body for draft in drafts)))
            gone = {id for id in gone if _subject(self._body(id)) in subjects}
        # A shared file never replaces a user's own correction.
        corrections = {} if found_in.get("format") == SHARED else self._corrections(earlier)
        successors = self._successors(
            current | {w: old for w, (old, _) in corrections.items()}, list(by_words)
        )
        outranked = [
            p.standing.id for file in related.replaces for p in self._passages(file) if p.is_current
        ]
        later = [p.standing.id for file in related.replaced_by for p in self._passages(file)]

        imported, moved = 0, {}
        for words, draft in wanted.items():
            older = [current[old] for old in successors.get(words, ()) if current.get(old) in gone]
            gone.difference_update(older)
            for old, correction in filter(None, map(corrections.get, successors.get(words, ()))):
                if len(by_words) == 1 or _is_an_edit(self._body(old), draft.body):
                    older.append(correction)
            older += outranked
            if words in current:
                if not (older or later) and self._is_unchanged(current[words], draft):
                    if self._position(current[words]) != _position(draft.body):
                        moved[current[words]] = _position(draft.body)
                    continue
                older.append(current[words])
            provenance = Provenance(replaced_by=later[-1] if later else None)
            decisions.record(self.log, self.agent, self._as_new(draft, older), provenance)
            imported, outranked = imported + 1, []
        if moved:
            PassagesMoved(to=moved).append(self.log, self.agent)
        self._remove(p.standing.id for p in standing if p.standing.id in gone)
        return Counts(imported, len(drafts) - imported, len(gone))

    def is_forgotten_and_unedited(self, name: str, saved_at: datetime) -> bool:
        """Whether a memory of a file was forgotten, and the file is unchanged since its import.

        Its text may differ all the same, if an earlier release read the file in another way.
        """
        forgotten = (each.standing for each in self._passages(name) if each.standing.tombstone)
        imports = (self.journal.event(each.id, self.log.db) for each in forgotten)
        return any(event and saved_at < event.at for event in imports)

    def update_links(
        self, found_in: Json, lines: Mapping[tuple[str, str, str], int], *, is_partial: bool
    ) -> Counts:
        """Make a file's links match `lines`, which maps each link to its line number."""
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
            if words is None and _is_current(standing) and standing.id not in present
            if self._body(standing.id).get("kind") == "link"
        ]
        self._remove(gone)
        return Counts(imported, len(lines) - imported, len(gone))

    def files(self, user: str | None = None) -> Iterator[Json]:
        """The files that have a current passage, except those on another user's machine."""
        for memory in filter(None, map(self._memory, one_passage_of_each_source(self.log.db))):
            file = memory.body["found_in"]
            if "repository" in file or user in (None, memory.event.agent.partition("/")[0]):
                yield file

    def opening_of(self, name: str) -> str:
        """The start of a file's text, as it was last imported."""
        passages = {
            passage.words: passage for passage in self._passages(name) if passage.is_current
        }
        ids = sorted((passage.standing.id for passage in passages.values()), key=self._position)
        return "\n".join(body["text"] for body in map(self._body, ids) if body)[:COMPARED_CHARS]

    def _rows(self, name: str) -> list[tuple[str | None, Standing]]:
        source = decisions.digest(self.log.keys, None, "source", name)
        rows = from_source(self.log.db, source)
        found = ((words, ledger.standing(self.log.db, id)) for words, id in rows)
        return [(words, standing) for words, standing in found if standing]

    def _passages(self, name: str) -> list[_Passage]:
        return [_Passage(words, standing, name) for words, standing in self._rows(name) if words]

    def _earlier(
        self, names: Iterable[str], by_words: Mapping[str, Draft], format: str | None = None
    ) -> list[_Passage]:
        """Every passage that these files ever had, oldest first.

        The digest of a text depends on the file's name. A passage whose text is in `by_words` gets
        the digest that it has there, so that it matches across a rename.
        """
        keys, names, found = self.log.keys, list(dict.fromkeys(names)), []
        alias = {
            decisions.words_digest(keys, None, name, draft.body["text"]): words
            for name in names
            for words, draft in by_words.items()
        }
        for name in names:
            for words, standing in self._rows(name):
                if words := words or self._words_of_a_record(name, standing.id, format):
                    found.append(_Passage(alias.get(words, words), standing, name))
        return sorted(found, key=lambda passage: passage.standing.seq)

    def _words_of_a_record(self, name: str, id: str, format: str | None) -> str | None:
        """The digest of a memory file's fact that the first release stored without one."""
        body = self._body(id)
        if format and body.get("kind") == "fact" and body["found_in"].get("format") == format:
            return decisions.words_digest(self.log.keys, None, name, body["text"])
        return None

    def _in_copies(
        self, related: RelatedFiles, by_words: Mapping[str, Draft], own: list[_Passage]
    ) -> set[str]:
        """Digests of the facts that were imported from a copy of the file, or overruled there."""
        others, own_ids = self._earlier(related.copies, by_words), {p.standing.id for p in own}
        for words, draft in by_words.items():
            body = {name: value for name, value in draft.body.items() if name != "found_in"}
            record = body["kind"] == "fact" and self._known(Draft(body, draft.at, occurrence=0))
            if record and record.id not in own_ids:
                others.append(_Passage(words, record))
        return self._overruled(others) | {passage.words for passage in others if passage.is_current}

    def _overruled(self, earlier: list[_Passage]) -> set[str]:
        """Digests of the passages that a user forgot, retracted or replaced."""
        own = {passage.standing.id for passage in earlier}
        overruled = {passage.words for passage in earlier if passage.standing.tombstone}
        for words, latest in _latest(earlier).items():
            is_replaced = latest.superseded_by and latest.superseded_by not in own
            if is_replaced or (latest.retraction and not self._was_removed(latest)):
                overruled.add(words)
        return overruled

    def _was_removed(self, memory: Standing) -> bool:
        event = self.journal.event(memory.retraction, self.log.db) if memory.retraction else None
        return bool(event and (event.body or {}).get("why") == REMOVED)

    def _corrections(self, earlier: list[_Passage]) -> dict[str, tuple[str, str]]:
        """Map a passage's digest to its id and the id of a user's current correction of it."""
        corrections = {}
        for words, passage in _latest(earlier).items():
            version: Standing | None = passage
            seen = set()
            while version and (id := version.superseded_by) and id not in seen:
                seen.add(id)
                is_from_a_file = self._body(id).get("found_in", {}).get("edited")
                version = None if is_from_a_file else ledger.standing(self.log.db, id)
            if seen and version and _is_current(version):
                corrections[words] = passage.id, version.id
        return corrections

    def _successors(self, before: dict[str, str], now: list[str]) -> dict[str, list[str]]:
        """Map each new passage to the old ones whose place in the file it takes."""
        if not (lost := before.keys() - now):
            return {}
        old = sorted(before, key=lambda words: self._position(before[words]))
        successors: dict[str, list[str]] = {}
        for change, i, j, k, m in SequenceMatcher(None, old, now, False).get_opcodes():
            fresh = [words for words in now[k:m] if words not in before]
            if change == "replace" and fresh:
                for place, words in enumerate(w for w in old[i:j] if w in lost):
                    successors.setdefault(fresh[min(place, len(fresh) - 1)], []).append(words)
        return successors

    def _remove(self, ids: Iterable[str]) -> None:
        for id in ids:
            decisions.retract(self.log, self.agent, id, REMOVED)

    def _position(self, id: str) -> Position:
        if moved := positions(self.log.db, [id]):
            return moved[id]
        memory = self._memory(id)
        return _position(memory.body) if memory else (0, 0)

    def _is_unchanged(self, id: str, draft: Draft) -> bool:
        """Apart from its place in the file."""
        memory = self._memory(id)
        return (
            memory is not None
            and source_name(memory.body["found_in"]) == source_name(draft.body["found_in"])
            and memory.kind == draft.body["kind"]
            and list(memory.body.get("about", ())) == list(draft.body.get("about", ()))
            and _facts(memory.body) == _facts(draft.body)
            and memory.tags == list(draft.body.get("tags", ()))
            and draft.at in (None, memory.at)
        )

    def _as_new(self, draft: Draft, older: list[str]) -> Draft:
        """Give the draft an unused occurrence number, since its text may have been there before."""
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
        """A memory's body, which is empty if it was forgotten."""
        memory = self._memory(id)
        return memory.body if memory else {}


def _is_current(memory: Standing) -> bool:
    return not (memory.valid_to or memory.retraction or memory.tombstone)


def _latest(passages: list[_Passage]) -> dict[str, Standing]:
    return {passage.words: passage.standing for passage in passages}


def _with_former_names(draft: Draft, names: list[str]) -> Draft:
    place = {name: v for name, v in draft.body["found_in"].items() if name != "formerly"}
    return replace(
        draft, body=draft.body | {"found_in": place | ({"formerly": names} if names else {})}
    )


def _subject(body: Json) -> tuple[str, ...]:
    return tuple(body.get("about", ()))


def _facts(body: Json) -> list[list[str]]:
    return [list(fact) for fact in body.get("facts", ())]


def _is_an_edit(old: Json, new: Json) -> bool:
    """Whether `new` is an edit of `old`, and not unrelated text in the same place."""
    before, now = old.get("text", ""), new["text"]
    has_its_heading = before.partition("\n")[0] == now.partition("\n")[0]
    return has_its_heading or likeness(before, now) >= _ALIKE


def _position(body: Json) -> Position:
    return body["found_in"].get("page", 0), body["found_in"].get("line", 0)
