"""The queries behind the answers. The store finds ids, and the words are read from the log."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from graphlore.checkout.languages import language_of
from graphlore.features.answers.working_copy import MOST_PLACES, Findings
from graphlore.features.code.events import CodeFile, FileIndexed
from graphlore.features.code.projection import FILE, SYMBOL
from graphlore.features.history.tables import imported
from graphlore.index import aliases, ledger, lexicon
from graphlore.index.memory import Memory, entity_id
from graphlore.log.event import Event
from graphlore.projection import decisions
from graphlore.recall.hits import Hit, admitted, read_hit
from graphlore.recall.outdated import with_updates
from graphlore.runtime.call import Call
from graphlore.store.changes import ENTITY, FOREVER, MEMORY, Ref
from graphlore.store.contract import MAX_EDGES_READ, Neighbour, View
from graphlore.text.names.entities import entity_key
from graphlore.text.names.shapes import kind_of
from graphlore.text.terms import terms
from graphlore.text.times.moments import stamp
from graphlore.text.times.spans import EARLIEST, LATEST, Span

MOST_COMMITS = 1000  # that are read for one answer

_MOST_RENAMES = 20
_MOST_NOTES = 50
_INDEXED = "SELECT path FROM code_files WHERE"
_DURING = """SELECT id FROM memories WHERE kind = $kind AND valid_from >= $start
    AND valid_from < $end AND valid_from <= $now AND retraction IS NULL
    AND ifnull(owner = $agent, true) AND ifnull(valid_to > $now, true)
    AND ifnull(expires_at > $now, true) ORDER BY valid_from DESC, seq DESC"""


class Definition(NamedTuple):
    name: str
    kind: str
    line: int
    end_line: int
    path: str


class Link(NamedTuple):
    """An edge between two names: a relation, an import or a definition."""

    source: str
    relation: str
    target: str
    memory: str | None = None  # that states it; the others come from the index of the source file


def key_of(name: str) -> str:
    return entity_id(entity_key(name))


def renames_of(commit: Memory) -> dict[str, str]:
    return commit.commit.renames if commit.commit else {}


class Graph:
    """A project's graph as one caller sees it now, with what their working copy has told."""

    def __init__(self, call: Call, now: datetime, filters: View | None = None) -> None:
        self.call, self.now = call, now
        self.findings = Findings.sent_with(call) or Findings()
        self._project = call.project
        present = max(now, self._project.journal.present())
        self._view = replace(
            filters or View(now, now), as_of=present, now=now, history=False, agent=call.agent
        )
        self.is_filtered = self._view.is_filtered
        self.skipped_old_commits = False  # so a count is only a lower bound
        self._memories: dict[str, Memory | None] = {}
        self._aliases: dict[str, dict[str, str]] = {}

    def names_of(self, name: str) -> dict[str, str]:
        """The name, and then those that a user has merged with it, by their keys."""
        key = key_of(name)
        if self._has_aliases and key not in self._aliases:
            with self._project.journal.reading() as db:
                found = aliases.of(db, [key], self.call.agent, self._view.as_of)
            self._aliases[key] = found.get(key, {})
        return {key: name} | self._aliases.get(key, {})

    def identity(self, name: str) -> str:
        """A key that all the names of one thing share."""
        return min(self.names_of(name))

    def entity(self, name: str) -> tuple[str, str]:
        """How a name was first spelt, and its kind."""
        found = self._project.store.find(Ref(ENTITY, key_of(name)))
        return (found["name"], found["kind"]) if found else (name, "concept")

    def hit(self, id: str) -> Hit | None:
        """None if it no longer holds, whatever a store that lags may say."""
        hit = read_hit(self._project, id, self.now)
        if hit is None or not hit.is_current or not self._admits(hit.memory):
            return None
        return self.call.flagged([hit])[0]

    def updated(self, hit: Hit) -> Hit:
        """The hit, or the one that has made it outdated."""
        versions = admitted(with_updates(self._project, [hit], self._view), self._view)
        return self.call.flagged(versions[:1])[0]

    def memories(self, ids: Sequence[str]) -> list[Memory]:
        journal = self._project.journal
        with journal.reading() as db:
            withdrawn = {each.id for each in ledger.standings(db, ids) if each.retraction}
            for id in ids:
                if id not in self._memories:
                    self._memories[id] = Memory.of(journal.event(id, db))
        return [memory for id in ids if (memory := self._memories[id]) and id not in withdrawn]

    def mentioning(self, name: str, most: int, kind: str | None = None) -> list[Memory]:
        """The latest memories of a kind that mention it. With no kind, the written notes."""
        view = replace(self._view, kind=kind, notes_only=kind is None)
        found = self._project.store.mentions(list(self.names_of(name)), view, most)
        memories = self.memories(list(dict.fromkeys(id for ids in found.values() for id in ids)))
        return sorted(memories, key=lambda m: (m.at, m.event.seq), reverse=True)[:most]

    def written_notes(self, name: str) -> list[Memory]:
        """The latest notes that mention it, without links and passages of documents."""
        notes = self.mentioning(name, _MOST_NOTES)
        return [note for note in notes if note.kind != "link" and not note.cited_place]

    def during(self, span: Span, kind: str) -> list[str]:
        """The ids of the memories of a kind that are dated in the span, the latest first."""
        times = {"start": span.start, "end": span.end, "now": self._view.as_of}
        values = {name: stamp(moment) for name, moment in times.items()}
        with self._project.journal.reading() as db:
            rows = db.execute(_DURING, values | {"kind": kind, "agent": self.call.agent})
            return [id for (id,) in rows]

    def kinds(self) -> list[str]:
        with self._project.journal.reading() as db:
            return ledger.kinds(db, self.call.agent)

    def has_the_word(self, word: str) -> bool:
        """Whether it is in the text of any memory."""
        with self._project.journal.reading() as db:
            return bool(lexicon.passages_with(db, terms(word), self.call.agent))

    def commits_to(self, path: str) -> list[Memory]:
        """The commits that changed a file, also under its former names, the latest first.

        A path that ends with a slash is a folder.
        """
        if path.endswith("/"):
            latest = self.latest_commits()
            return [c for c in latest if any(f.startswith(path) for f in c.body.get("about", ()))]
        found: dict[str, Memory] = {}
        names, seen = [(path, FOREVER)], {path}
        while names and len(seen) <= _MOST_RENAMES:
            name, until = names.pop()
            view = replace(self._view, kind="commit", until=until)  # a later rename counts too
            ids = self._project.store.mentions([key_of(name)], view, MOST_COMMITS)
            for commit in self.memories(ids.get(key_of(name), [])):
                renames = renames_of(commit)
                if name in commit.body.get("about", ()) and self._admits(commit):
                    found[commit.id] = commit
                former = [old for old, new in renames.items() if new == name and old not in seen]
                names += [(old, commit.at) for old in former]
                seen.update(former)
        latest = sorted(found.values(), key=lambda c: (c.at, c.event.seq), reverse=True)
        return latest[:MOST_COMMITS]

    def latest_commits(self) -> list[Memory]:
        ids = self.during(Span(EARLIEST, LATEST), "commit")
        self.skipped_old_commits = len(ids) > MOST_COMMITS
        return list(filter(self._admits, self.memories(ids[:MOST_COMMITS])))

    def commit_id(self, hash: str) -> str | None:
        """The id of a commit's memory, even if that is withdrawn."""
        journal = self._project.journal
        ref = decisions.digest(journal.chain.keys, None, "ref", hash)
        with journal.reading() as db:
            known = imported(db, ref)
            standing = known.standing if known else ledger.forgotten_with_ref(db, ref)
        return standing.id if standing else None

    def present_names(self, paths: Sequence[str]) -> dict[str, str]:
        """What each file is called now."""
        names = {path: path for path in paths}
        moving = [path for path in paths if not self.indexed(path)]
        for _ in range(_MOST_RENAMES):
            steps = self._expand(ENTITY, [key_of(names[p]) for p in moving], ["RENAMED_TO"])
            new = {step.origin: step.name for step in steps if step.outgoing and step.name}
            moved = {path: new[key] for path in moving if (key := key_of(names[path])) in new}
            names |= moved
            moving = [path for path, name in moved.items() if not self.indexed(name)]
        return names

    def files_called(self, name: str, may_lack_extension: bool = False) -> list[str]:
        """The files that a name may mean: those that exist, or else one that did."""
        found = (self._files(each, may_lack_extension) for each in self.names_of(name).values())
        return next(filter(None, found), [])

    def _files(self, name: str, may_lack_extension: bool) -> list[str]:
        if paths := self.findings.files.get(name):
            return paths
        name = name.replace("\\", "/").removeprefix("./")
        if self.indexed(name):
            return [name]
        if "." not in name and "/" not in name and not may_lack_extension:
            return []
        for commit in self.mentioning(name, MOST_PLACES, "commit"):
            for path in commit.body.get("about", ()):
                if key_of(path) == key_of(name):
                    return [path]
        ending = re.sub(r"([*?\[])", r"[\1]", name)
        patterns = [f"*/{ending}", *[f"*/{ending}.*"] * may_lack_extension]
        with self._project.journal.reading() as db:
            query = f"{_INDEXED} '/' || path GLOB ? LIMIT {MOST_PLACES}"
            paths = [path for pattern in patterns for (path,) in db.execute(query, (pattern,))]
        return paths or (self._once_called(name) if kind_of(name) == "file" else [])

    def _once_called(self, name: str) -> list[str]:
        """The files in the latest commits whose paths end with this name."""
        commits = self.memories(self.during(Span(EARLIEST, LATEST), "commit")[:MOST_COMMITS])
        paths = (path for commit in commits for path in commit.body.get("about", ()))
        called = list(dict.fromkeys(path for path in paths if path.endswith(f"/{name}")))
        return list(dict.fromkeys(self.present_names(called).values())) if called[1:] else called

    def indexed(self, path: str) -> Event | None:
        """The event that records what a file defines and imports."""
        journal = self._project.journal
        with journal.reading() as db:
            row = db.execute("SELECT event FROM code_files WHERE path = ?", (path,)).fetchone()
            return journal.event(row[0], db) if row else None

    def file_indexed_by(self, id: str) -> str | None:
        """The file whose index has this id, by which answers cite the code."""
        event = self._project.journal.event(id)
        return event.body["path"] if event and event.body and FileIndexed.of(event) else None

    def is_gone(self, path: str) -> bool:
        """As far as the index can tell, which knows only source files."""
        return self._has_index and bool(language_of(path)) and not self.indexed(path)

    def contents(self, path: str) -> CodeFile | None:
        event = self.indexed(path)
        return CodeFile.model_validate(event.body) if event and event.body else None

    def definitions(self, name: str) -> list[Definition]:
        """Those of exactly this spelling come first, and hide those in another letter case."""
        return next(filter(None, map(self._definitions, self.names_of(name).values())), [])

    def _definitions(self, name: str) -> list[Definition]:
        if not self._has_index:
            return []
        name = name.removesuffix("()").replace("::", ".")
        steps = self._expand(ENTITY, [key_of(name)], ["NAMED"])
        wanted = {step.ref.id for step in steps if step.ref.label == SYMBOL}
        found = [
            Definition(*symbol, path)
            for path in sorted({id.rpartition("::")[0] for id in wanted})
            if (file := self.contents(path))
            for symbol in file.symbols
            if f"{path}::{symbol[0]}" in wanted
        ]
        exact = [each for each in found if f".{each.name}".endswith(f".{name}")]
        return sorted(exact or found, key=lambda each: each.name != name)

    def links(self, names: Sequence[str]) -> Iterator[Link]:
        """The edges at either end of which one of the names is."""
        called = {key: each for name in names for key, each in self.names_of(name).items()}
        for step in self._expand(ENTITY, list(called), ["RELATES", "IMPORTS", "NAMED"]):
            name, other = called[step.origin], step.name or step.ref.id
            if step.type != "RELATES" and self.is_filtered:  # the code has no date and no tags
                continue
            if step.type == "IMPORTS":
                yield Link(step.ref.id, "imports", name)
            elif step.ref.label == SYMBOL:
                yield Link(step.ref.id.rpartition("::")[0], "defines", name)
            elif step.ref.label == FILE and (file := self.contents(step.ref.id)):
                yield from (Link(name, "imports", each) for each in [*file.imports, *file.packages])
            elif step.ref.label == ENTITY and step.link and step.relation:
                source, target = (name, other) if step.outgoing else (other, name)
                yield Link(source, re.sub(r"[-_]", " ", step.relation), target, step.link)

    def related(self, memory: Memory) -> list[Memory]:
        """The memories that a link joins to this one."""
        steps = self._expand(MEMORY, [memory.id], ["RELATES"])
        return self.memories([step.ref.id for step in steps if step.ref.label == MEMORY])

    def linked_to(self, name: str) -> list[Memory]:
        """The memories that a link joins to this name."""
        steps = self._expand(ENTITY, list(self.names_of(name)), ["RELATES"])
        return self.memories([step.ref.id for step in steps if step.ref.label == MEMORY])

    @cached_property
    def _has_aliases(self) -> bool:
        with self._project.journal.reading() as db:
            return aliases.has_any(db)

    @cached_property
    def _has_index(self) -> bool:
        with self._project.journal.reading() as db:
            return db.execute(f"{_INDEXED} true LIMIT 1").fetchone() is not None

    def _admits(self, memory: Memory) -> bool:
        return self._view.admits(memory.at, memory.tags)

    def _expand(self, label: str, ids: Sequence[str], types: Sequence[str]) -> list[Neighbour]:
        refs = [Ref(label, id) for id in dict.fromkeys(ids)]
        return self._project.store.expand(refs, types, self._view, MAX_EDGES_READ) if refs else []
