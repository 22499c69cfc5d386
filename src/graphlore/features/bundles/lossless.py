"""The unsigned export: JSON Lines from which a project's memories and events are restored whole."""

import heapq
import json
from collections.abc import Collection, Iterable, Iterator
from datetime import datetime, timedelta
from itertools import islice
from pathlib import Path

from graphlore.features.bundles.records import LINK_MEMBERS, Envelope, EventRecord
from graphlore.features.importer.records import Problem
from graphlore.features.memory.link import Link
from graphlore.features.memory.remember import Remember
from graphlore.features.memory.retract import Retract
from graphlore.features.sync.operations import Operation
from graphlore.log.event import Json
from graphlore.runtime.verb import Arguments, parse_stored
from graphlore.text.times.moments import stamp
from graphlore.util.strict_json import conform, lines_of, load

FORMAT = "graphlore-export/2"
READABLE = ("graphlore-export/1", FORMAT)  # the first has no events
_ARGUMENTS: dict[str, type[Arguments]] = {"remember": Remember, "link": Link}
_ARGUMENTS |= {"retract": Retract, "forget": Retract}
_AN_INSTANT = timedelta(microseconds=1)


def lines(project: str, records: Iterable[Json]) -> Iterator[bytes]:
    yield _line({"format": FORMAT, "project": project})
    yield from map(_line, records)


def read_operations(path: Path) -> Iterator[tuple[str, Operation] | Problem]:
    """Yield the operations that restore an export. A first pass finds which records it holds."""
    present = {item[1].id for item in _records(path) if not isinstance(item, Problem)}
    # A retraction waits for its time, since what happened before it may have relied on the memory.
    retractions: list[tuple[datetime, str, Operation]] = []
    for item in _records(path):
        if isinstance(item, Problem):
            yield item
            continue
        where, record = item
        while retractions and retractions[0][0] < record.recorded_at:
            yield heapq.heappop(retractions)[1:]
        try:
            if isinstance(record, EventRecord):
                operations = list(map(checked_operation, _event_operations(record, present)))
            else:
                operations = list(map(checked_operation, _operations(record, present)))
        except ValueError as error:
            yield Problem(where, str(error))
            continue
        for operation in operations:
            if operation.verb == "retract" and operation.at:
                heapq.heappush(retractions, (operation.at, where, operation))
            else:
                yield where, operation
    yield from (retraction[1:] for retraction in sorted(retractions))


def checked_operation(fields: Json) -> Operation:
    """Validate an operation, or raise ValueError. An invalid one would fail its whole batch."""
    operation = conform(Operation, fields)
    if operation.verb == "event":
        operation.model_dump_json()
    else:
        parse_stored(_ARGUMENTS[operation.verb], operation.arguments)
    return operation


def lifetime(record: Envelope, present: Collection[str]) -> float | None:
    """A record's `ttl` in seconds. If its successor is absent, it expires when that one began."""
    ends = [record.expires_at, None if record.superseded_by in present else record.valid_to]
    end = min(filter(None, ends), default=None)
    return max(end - record.valid_from, _AN_INSTANT).total_seconds() if end else None


def _records(path: Path) -> Iterator[tuple[str, Envelope | EventRecord] | Problem]:
    for number, line in islice(lines_of(path, any_size=True), 1, None):
        try:
            fields = load(Json, line)
            record = (
                conform(EventRecord, fields) if "event" in fields else conform(Envelope, fields)
            )
            yield f"{path}:{number}", record
        except ValueError as error:
            yield Problem(f"{path}:{number}", str(error))


def _operations(record: Envelope, present: Collection[str]) -> Iterator[Json]:
    said = record.arguments
    origin: Json = {"id": record.id, "at": record.recorded_at, "agent": record.agent}
    origin |= {"found_in": record.found_in} if record.found_in else {}
    ends = {name: said.pop(name) for name in LINK_MEMBERS if name in said}
    # Only a private end makes a link private. Without one, its words are kept as a private fact.
    if ends and not (said.get("private") and not any(str(e) in present for e in ends.values())):
        yield {"verb": "link", "arguments": ends, **origin}
    else:
        said |= {"kind": "fact"} if ends else {}
        said |= {"at": record.at and stamp(record.at), "ttl": lifetime(record, present)}
        related = {"replaces": record.replaces, "replaced_by": record.superseded_by}
        related |= {"repeats": record.repeats, "answers": record.answers}
        yield (
            {"verb": "remember", "arguments": said, "occurrence": record.occurrence}
            | related
            | origin
        )
    if record.retracted_at:
        arguments = {"id": record.id, "why": record.retracted_why}
        when = {"at": record.retracted_at, "agent": record.retracted_by}
        yield {"verb": "retract", "arguments": arguments, **when}


def _event_operations(record: EventRecord, present: Collection[str]) -> Iterator[Json]:
    """Replay an event, without its links to memories that the export lacks."""
    links = dict(record.links)
    for name in ("cites", "replaces"):
        if isinstance(ids := links.get(name), list):
            links[name] = [id for id in ids if str(id) in present]
    origin = {"at": record.recorded_at, "agent": record.agent}
    arguments = record.body | {"event": record.event, "links": links}
    yield {"verb": "event", "arguments": arguments, "id": record.id, **origin}
    if record.forgotten:
        yield {"verb": "forget", "arguments": {"id": record.id}, **origin}


def _line(value: Json) -> bytes:
    return json.dumps(value, ensure_ascii=False).encode()
