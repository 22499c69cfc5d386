"""Validates and masks what readers yield, and writes it in batches, here or on a team server."""

from collections import Counter
from collections.abc import Iterable
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from graphlore.errors import InvalidInput, NotFound
from graphlore.features.importer.readers.format import Item
from graphlore.features.importer.records import Problem, Record, Sequel
from graphlore.features.importer.revise import Edition, revise
from graphlore.features.memory.remember import Remember
from graphlore.features.privacy.arguments import masked
from graphlore.features.privacy.retries import unmasked_twin
from graphlore.features.sync.matching import matching_links, start_matching
from graphlore.features.sync.operations import Operation, operation_of
from graphlore.features.sync.sender import Sender
from graphlore.index.journal import Writer
from graphlore.index.source_location import FoundIn
from graphlore.log.event import Json
from graphlore.projection import decisions
from graphlore.projection.decisions import Draft
from graphlore.runtime.call import Call
from graphlore.runtime.verb import parse, parse_stored
from graphlore.text.private import is_all_private
from graphlore.util.threads import in_background
from graphlore.util.validation import normalised

_BATCH_RECORDS = 500  # one fsync each, and other writers get their turn in between
_BATCH_CHARS = 1_000_000
_TEXTS_AT_ONCE = 100
_PROBLEMS_SHOWN = 50


@dataclass
class Tally:
    """Counts of what happened to an import's records."""

    imported: int = 0
    skipped: int = 0
    refused: int = 0
    problems: list[str] = field(default_factory=list)
    removed: int = 0
    derived: Counter[str] = field(default_factory=Counter)  # what sequels wrote, by noun

    def refuse(self, problem: Problem) -> None:
        self.refused += 1
        if len(self.problems) < _PROBLEMS_SHOWN:
            self.problems.append(str(problem))


class _Pending(NamedTuple):
    where: str
    write: Draft | Operation
    unmasked: Draft | None = None


class BatchWriter:
    def __init__(self, call: Call) -> None:
        self.tally = Tally()
        self.progress = call.progress  # a reader that knows its total reports for itself
        self._call = call
        self._project = call.project_name or call.workspace.default_project
        self._sender = Sender(call.workspace, self._project)
        self._batch: list[_Pending] = []
        self._batch_chars = 0
        self._sequels: dict[str, Sequel] = {}
        self._indexing: Future[int] | None = None

    def add_all(self, items: Iterable[Item], file: Json) -> None:
        """Queue the items of one file. Full batches are written at once."""
        seen: Counter[int] = Counter()
        for item in items:
            if isinstance(item, Problem):
                self.tally.refuse(item)
            elif isinstance(item, Sequel):
                self._sequels[item.name] = item
            elif isinstance(item, Operation):
                self._add(_Pending(f"{file['path']}: {item.id or item.verb}", item))
            elif isinstance(item, Record) and not is_all_private(item.arguments.get("text")):
                try:
                    pending = self._prepare(item, file, seen)
                except InvalidInput as error:
                    self.tally.refuse(Problem(item.where, str(error)))
                else:
                    self._add(pending)

    def files(self) -> list[FoundIn]:
        """The imported files that still have a current passage."""
        return list(map(FoundIn.model_validate, self._sender.call(revise, listing=True)["files"]))

    def texts_of(self, names: list[str]) -> dict[str, str]:
        """The start of each of these files, as it was last imported."""
        texts: dict[str, str] = {}
        for start in range(0, len(names), _TEXTS_AT_ONCE):
            asked = names[start : start + _TEXTS_AT_ONCE]
            texts |= zip(asked, self._sender.call(revise, texts_of=asked)["texts"], strict=True)
        return texts

    def revise(self, edition: Edition) -> None:
        given = edition.model_dump(mode="json", exclude_defaults=True)
        counts = self._sender.call(revise, edition=given)
        self.tally.imported += counts["imported"]
        self.tally.skipped += counts["skipped"]
        self.tally.removed += counts["removed"]
        self._report()

    def finish(self, *, wait_for_vectors: bool) -> list[str]:
        """Write the last batch and wait until all is indexed. Returns what is degraded."""
        self.flush()
        for sequel in self._sequels.values():
            try:
                reply = self._sender.call(sequel.verb, **sequel.arguments())
                self.tally.derived[sequel.noun] += reply["written"]
            except InvalidInput as error:
                self.tally.refuse(Problem(sequel.name, str(error)))
        wait(filter(None, [self._indexing]))
        if not self._call.has_log:
            return self._sender.finish(wait_for_vectors=wait_for_vectors)
        return self._call.project.finish_indexing(
            self._call.progress, wait_for_vectors=wait_for_vectors
        )

    def _prepare(self, record: Record, file: Json, seen: Counter[int]) -> _Pending:
        found_in = file | {"line": record.line} if record.line else file
        if record.verb == "link":
            link = Operation(verb="link", arguments=record.arguments, found_in=FoundIn(**found_in))
            return _Pending(record.where, link)
        given = parse(Remember, record.arguments)
        if given.project not in (None, self._project):
            raise InvalidInput(f"project: it is for {given.project!r}; import with --project")
        arguments = masked(given) if self._call.workspace.settings.redact else given
        draft = _with_occurrence(arguments, seen)
        draft = replace(draft, body=draft.body | {"found_in": found_in})
        if record.retracted:
            return _Pending(record.where, operation_of(draft, retracted=record.retracted))
        earlier = _without_normalising(record, given) if arguments is given else given
        return _Pending(record.where, draft, _with_occurrence(earlier, seen) if earlier else None)

    def _add(self, pending: _Pending) -> None:
        self._batch.append(pending)
        if isinstance(pending.write, Draft):
            self._batch_chars += len(pending.write.body["text"])
        if len(self._batch) == _BATCH_RECORDS or self._batch_chars >= _BATCH_CHARS:
            self.flush()

    def flush(self) -> None:
        """Write what is queued, without waiting for it to be indexed."""
        batch, self._batch, self._batch_chars = self._batch, [], 0
        if not batch:
            return
        if not self._call.has_log or any(isinstance(each.write, Operation) for each in batch):
            outcomes = self._send(batch)
        else:
            outcomes = self._call.project.journal.write(partial(self._record, batch))
        for outcome in outcomes:
            if isinstance(outcome, Problem):
                self.tally.refuse(outcome)
            else:
                self.tally.imported += outcome
                self.tally.skipped += not outcome
        self._report()
        self._index_in_background()

    def _send(self, batch: list[_Pending]) -> list[bool | Problem]:
        writes = (each.write for each in batch)
        sent = self._sender.send(w if isinstance(w, Operation) else operation_of(w) for w in writes)
        return [
            Problem(each.where, outcome["refusal"]) if "refusal" in outcome else outcome["is_new"]
            for each, (_, outcome) in zip(batch, sent, strict=True)
        ]

    def _record(self, batch: list[_Pending], log: Writer) -> list[bool | Problem]:
        """Append drafts to the local log. Returns for each whether it was new, or its problem."""
        journal, agent = self._call.project.journal, self._call.agent
        outcomes: list[bool | Problem] = []
        match, links = start_matching(self._call, log), matching_links(self._call)
        for where, draft, unmasked in batch:
            assert isinstance(draft, Draft)
            try:
                is_known = unmasked and unmasked_twin(journal, log.db, agent, draft, unmasked)
                provenance = match(agent, draft)
                outcomes.append(
                    not is_known and decisions.record(log, agent, draft, provenance, links).is_new
                )
            except (InvalidInput, NotFound) as error:
                outcomes.append(Problem(where, str(error)))
        return outcomes

    def _report(self) -> None:
        self.progress("Reading", self.tally.imported + self.tally.skipped, None)

    def _index_in_background(self) -> None:
        """Project one batch while the next is read, so that an import is searchable as it goes."""
        if not self._call.has_log:
            return
        # After a failure, stop: `finish` runs into it again and reports it.
        if self._indexing is None or self._indexing.exception() is None:
            self._indexing = in_background(partial(self._call.project.catch_up, 0.5, vectors=False))


def _without_normalising(record: Record, given: Remember) -> Remember | None:
    """The record as a release that did not normalise spellings stored it, if that differs."""
    if normalised(Remember, record.arguments) != record.arguments:
        with suppress(InvalidInput):
            literal = parse_stored(Remember, record.arguments)
            return literal if literal.draft().identity() != given.draft().identity() else None
    return None


def _with_occurrence(arguments: Remember, seen: Counter[int]) -> Draft:
    """Number the equal records of a file, so that two stay two however often they are imported."""
    draft = arguments.draft(0)
    if arguments.ref is not None:
        return draft
    fingerprint = hash(draft.identity())
    seen[fingerprint] += 1
    return replace(draft, occurrence=seen[fingerprint] - 1)
