"""What readers yield, checked, masked and written in batches, here or on a team server."""

from collections import Counter
from collections.abc import Iterable
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from graphlore.errors import InvalidInput, NotFound
from graphlore.features.importer.readers.format import Item
from graphlore.features.importer.records import Problem, Record
from graphlore.features.importer.revisions import Edition, revise
from graphlore.features.importer.tally import Tally
from graphlore.features.memory.remember import Remember
from graphlore.features.privacy.arguments import masked
from graphlore.features.privacy.retries import unmasked_twin
from graphlore.features.sync.matching import start_matching
from graphlore.features.sync.operations import Operation, operation_of
from graphlore.features.sync.sender import Sender
from graphlore.index.journal import Writer
from graphlore.index.source_location import FoundIn
from graphlore.log.event import Json
from graphlore.projection import decisions
from graphlore.projection.decisions import Draft
from graphlore.runtime.call import Call
from graphlore.runtime.verb import parse, parse_stored
from graphlore.util.threads import in_background
from graphlore.util.validation import normalised

_BATCH_RECORDS = 500  # one fsync each, and other writers get their turn in between
_BATCH_CHARS = 1_000_000
_TEXTS_AT_ONCE = 100


class _Waiting(NamedTuple):
    where: str
    write: Draft | Operation
    unmasked: Draft | None = None


class BatchWriter:
    def __init__(self, call: Call) -> None:
        self.tally = Tally()
        self._call = call
        self._project = call.project_name or call.workspace.default_project
        self._sender = Sender(call.workspace, self._project)
        self._batch: list[_Waiting] = []
        self._batch_chars = 0
        self._indexing: Future[int] | None = None

    def take(self, items: Iterable[Item], file: Json) -> None:
        """All the records, problems and operations of one file."""
        seen: Counter[int] = Counter()
        for item in items:
            if isinstance(item, Problem):
                self.tally.refuse(item)
            elif isinstance(item, Operation):
                self._add(_Waiting(f"{file['path']}: {item.id or item.verb}", item))
            elif isinstance(item, Record):
                try:
                    waiting = self._prepare(item, file, seen)
                except InvalidInput as error:
                    self.tally.refuse(Problem(item.where, str(error)))
                else:
                    self._add(waiting)

    def files(self) -> list[FoundIn]:
        """Those of which some passage stands."""
        return list(map(FoundIn.model_validate, self._sender.call(revise, listing=True)["files"]))

    def texts_of(self, names: list[str]) -> dict[str, str]:
        """How each of these files began when it was last imported."""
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
        """Wait until all is indexed. Returns what is lacking."""
        self._flush()
        wait(filter(None, [self._indexing]))
        if self._call.workspace.server:
            return self._sender.finish(wait_for_vectors=wait_for_vectors)
        return self._call.project.finish_indexing(
            self._call.progress, wait_for_vectors=wait_for_vectors
        )

    def _prepare(self, record: Record, file: Json, seen: Counter[int]) -> _Waiting:
        found_in = file | {"line": record.line} if record.line else file
        if record.verb == "link":
            link = Operation(verb="link", arguments=record.arguments, found_in=FoundIn(**found_in))
            return _Waiting(record.where, link)
        given = parse(Remember, record.arguments)
        if given.project not in (None, self._project):
            raise InvalidInput(f"project: it is for {given.project!r}; import with --project")
        arguments = masked(given) if self._call.workspace.settings.redact else given
        draft = _counted(arguments, seen)
        draft = replace(draft, body=draft.body | {"found_in": found_in})
        if record.retracted:
            return _Waiting(record.where, operation_of(draft, retracted=record.retracted))
        earlier = _as_once_read(record, given) if arguments is given else given
        return _Waiting(record.where, draft, _counted(earlier, seen) if earlier else None)

    def _add(self, waiting: _Waiting) -> None:
        self._batch.append(waiting)
        if isinstance(waiting.write, Draft):
            self._batch_chars += len(waiting.write.body["text"])
        if len(self._batch) == _BATCH_RECORDS or self._batch_chars >= _BATCH_CHARS:
            self._flush()

    def _flush(self) -> None:
        batch, self._batch, self._batch_chars = self._batch, [], 0
        if not batch:
            return
        if self._call.workspace.server or any(isinstance(each.write, Operation) for each in batch):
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
        self._keep_up()

    def _send(self, batch: list[_Waiting]) -> list[bool | Problem]:
        writes = (each.write for each in batch)
        sent = self._sender.send(w if isinstance(w, Operation) else operation_of(w) for w in writes)
        return [
            Problem(each.where, outcome["refusal"]) if "refusal" in outcome else outcome["is_new"]
            for each, (_, outcome) in zip(batch, sent, strict=True)
        ]

    def _record(self, batch: list[_Waiting], log: Writer) -> list[bool | Problem]:
        """For each draft, whether it was new."""
        journal, agent = self._call.project.journal, self._call.agent
        outcomes: list[bool | Problem] = []
        match = start_matching(self._call, log)
        for where, draft, unmasked in batch:
            assert isinstance(draft, Draft)
            try:
                is_known = unmasked and unmasked_twin(journal, log.db, agent, draft, unmasked)
                provenance = match(agent, draft)
                outcomes.append(
                    not is_known and decisions.record(log, agent, draft, provenance).is_new
                )
            except (InvalidInput, NotFound) as error:
                outcomes.append(Problem(where, str(error)))
        return outcomes

    def _report(self) -> None:
        self._call.progress("Reading", self.tally.imported + self.tally.skipped, None)

    def _keep_up(self) -> None:
        """Project one batch while the next is read, so that an import is searchable as it goes."""
        if self._call.workspace.server:
            return
        # A failure is met again at the end, and reported there.
        if self._indexing is None or self._indexing.exception() is None:
            self._indexing = in_background(partial(self._call.project.catch_up, 0.5, vectors=False))


def _as_once_read(record: Record, given: Remember) -> Remember | None:
    """As a release that respelt nothing would have stored it, if that differs."""
    if normalised(Remember, record.arguments) != record.arguments:
        with suppress(InvalidInput):
            literal = parse_stored(Remember, record.arguments)
            return literal if literal.draft().identity() != given.draft().identity() else None
    return None


def _counted(arguments: Remember, seen: Counter[int]) -> Draft:
    """Two equal lines are two memories, however often they are imported."""
    draft = arguments.draft(0)
    if arguments.ref is not None:
        return draft
    fingerprint = hash(draft.identity())
    seen[fingerprint] += 1
    return replace(draft, occurrence=seen[fingerprint] - 1)
