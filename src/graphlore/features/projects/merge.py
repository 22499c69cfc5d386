"""Copies one project's history into another of the same home. Run again, it adds only the rest."""

from collections.abc import Iterator
from functools import partial
from itertools import islice

from graphlore.errors import InvalidInput, LogError
from graphlore.features.projects.forgotten import Merged, digests_in
from graphlore.features.sync.operations import Operation, operation_of_event
from graphlore.features.sync.receive import Outcome
from graphlore.features.sync.sender import Sender
from graphlore.index import ledger, tables
from graphlore.index.journal import Journal, Writer
from graphlore.index.memory import FORGOTTEN, LINKED, RECORDED
from graphlore.log.chain import SYSTEM_AGENT
from graphlore.log.erasure import ids_in
from graphlore.log.event import Event
from graphlore.log.repair_record import repair_command
from graphlore.log.verify import verify
from graphlore.projection import decisions
from graphlore.projection.provenance import FORGOTTEN_TEXT, Provenance
from graphlore.runtime.project import Project
from graphlore.runtime.workspace import Workspace
from graphlore.util.progress import Progress

_BATCH_EVENTS, _BATCH_BYTES = 500, 1_000_000


def pages(journal: Journal, after: int = 0) -> Iterator[tuple[list[Event], int]]:
    """The log's events in batches, each with the number of its last."""
    while True:
        events, tip = journal.events_after(after, _BATCH_EVENTS, _BATCH_BYTES)
        if tip is None:
            return
        yield events, (after := tip.seq)


class Merge:
    def __init__(self, workspace: Workspace, source: Project, into: str, progress: Progress):
        self._catalog, self._source, self._progress = workspace.catalog, source, progress
        self._target = workspace.project(into)
        self._sender = Sender(workspace, into)
        self._seq = 0
        self._forgotten: dict[str, str] = {}
        if fault := verify(source.journal.chain).fault:  # the index may have read it while whole
            raise LogError(
                f"{source.name} was kept, since its log is damaged at {fault}; "
                f"run `{repair_command(source.name)}`, and merge again"
            )

    def copy_log(self) -> None:
        """Copy up to the end, which may move meanwhile. Raises if any words would be lost."""
        journal = self._source.journal
        while self._seq < (total := journal.refresh(wait=True).tip.seq):
            self._require_readable()
            for events, self._seq in pages(journal, self._seq):  # noqa: B020 - where to go on from
                self._copy(events)
                self._progress("Merging", self._seq, total)
        self._require_readable()

    def has_new_erasure(self) -> bool:
        journal = self._source.journal
        journal.refresh(wait=True)
        return any(event.erases for events, _ in pages(journal, self._seq) for event in events)

    def finish(self) -> None:
        """The caller holds the locks of the source's chains."""
        self.copy_log()
        self._copy_activity()
        self._record()

    def _copy_activity(self) -> None:
        """Tool calls and receipts. Those that were erased have no body, and stay behind."""
        self._source.activity.flush()
        source, target = self._source.activity.chain, self._target.activity.chain
        there = set(ids_in(target.segments.folder))
        events = filter(None, (source.event_on(line) for _, line in source.segments.lines()))
        wanted = (
            event
            for event in events
            if event.body is not None and event.id not in there
            if not (event.erases or event.type.startswith("log."))
        )
        while some := list(islice(wanted, _BATCH_EVENTS)):
            with target.appending() as batch:
                for event in some:
                    body = {name: v for name, v in (event.body or {}).items() if name != "salt"}
                    batch.add(event.type, event.agent, event.links, body, id=event.id)

    def _record(self) -> None:
        """Note the merge in the target's log, with the digests of what was forgotten."""
        log_id, pairs = self._source.journal.chain.keys.log_id, list(self._forgotten.items())
        for start in range(0, len(pairs) or 1, _BATCH_EVENTS):
            merged = Merged(log=log_id, forgotten=dict(pairs[start : start + _BATCH_EVENTS]))
            self._target.journal.write(partial(merged.append, agent=SYSTEM_AGENT))

    def _require_readable(self) -> None:
        journal, name = self._source.journal, self._source.name
        if damage := journal.damage():
            raise LogError(f"{name} was kept, since {damage}")
        with journal.reading() as db:
            if unknown := ledger.unknown_types(db):
                raise InvalidInput(f"{name} was kept, since this release cannot read {unknown[0]}")

    def _copy(self, events: list[Event]) -> None:
        operations = (
            operation_of_event(self._source.journal, event, self._catalog)
            for event in events
            if event.type != FORGOTTEN
        )
        self._send(list(filter(None, operations)))
        for event in events:
            if event.type in (RECORDED, LINKED) and event.body is None:
                self._forgotten |= dict.fromkeys(digests_in(event.links), event.id)
        if tombstones := [event for event in events if event.type == FORGOTTEN]:
            self._send(self._target.journal.write(partial(self._erase_blanks, tombstones)))

    def _erase_blanks(self, tombstones: list[Event], log: Writer) -> list[Operation]:
        """What was forgotten arrives blank, and needs only its tombstone. Returns the erasures of
        what the target holds in full, as after an earlier `push`: those must reach every place."""
        in_full = []
        for tombstone in tombstones:
            why, by = (tombstone.body or {}).get("why"), tombstone.agent
            for id in (self._sender.twins.get(id, id) for id in tombstone.erases):
                entry, event = tables.entry(log.db, id), self._target.journal.event(id, log.db)
                if entry is None or entry.erased or event is None:
                    continue
                if (event.body or {}).get("text") == FORGOTTEN_TEXT:
                    decisions.erase(log, by, id, event, why, Provenance(at=tombstone.at))
                elif _has_words(event.body or {}):
                    arguments = {"id": id, "why": why}
                    in_full.append(Operation(verb="forget", arguments=arguments, agent=by))
        return in_full

    def _send(self, operations: list[Operation]) -> None:
        for operation, outcome in self._sender.send(operations):
            if reason := _loss(operation, outcome):
                raise InvalidInput(
                    f"{self._source.name} was kept, since {self._target.name} does not take its "
                    f"event {operation.id} ({reason}); forget that, and merge again"
                )


def _loss(operation: Operation, outcome: Outcome) -> str | None:
    """What concerns only a forgotten memory, such as its pin, is no loss."""
    if "left_out" in outcome:
        return str(outcome["left_out"]) if _has_words(operation.arguments) else None
    return None if outcome.get("is_moot") else outcome.get("refusal")


def _has_words(fields: dict[str, object]) -> bool:
    return any(value for name, value in fields.items() if name not in ("event", "links", "salt"))
