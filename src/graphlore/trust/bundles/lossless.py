"""The unsigned export: JSON Lines that bring a project's memories back as they were."""

import json
from collections.abc import Collection, Iterable, Iterator
from datetime import timedelta
from itertools import islice
from pathlib import Path

from graphlore.capture.receiving import Parcel
from graphlore.capture.source import Problem
from graphlore.log.event import Json
from graphlore.text.moments import stamp
from graphlore.trust.bundles.records import LINK_MEMBERS, Envelope
from graphlore.trust.encoding import conform, lines_of, load
from graphlore.verbs.link import Link
from graphlore.verbs.remember import Remember
from graphlore.verbs.verb import Arguments, parse_stored
from graphlore.verbs.withdraw import Withdraw

FORMAT = "graphlore-export/1"
_ARGUMENTS: dict[str, type[Arguments]] = {"remember": Remember, "link": Link, "retract": Withdraw}
_AN_INSTANT = timedelta(microseconds=1)


def lines(project: str, records: Iterable[Json]) -> Iterator[bytes]:
    yield _line({"format": FORMAT, "project": project})
    yield from map(_line, records)


def read_parcels(path: Path) -> Iterator[tuple[str, Parcel] | Problem]:
    """Two passes, since what a record means depends on which others came along."""
    present = {item[1].id for item in _records(path) if not isinstance(item, Problem)}
    for item in _records(path):
        if isinstance(item, Problem):
            yield item
            continue
        where, record = item
        try:
            yield from [(where, checked_parcel(each)) for each in _parcels(record, present)]
        except ValueError as error:
            yield Problem(where, str(error))


def checked_parcel(fields: Json) -> Parcel:
    """Raises ValueError. A record that cannot even be sent would take its whole batch with it."""
    parcel = conform(Parcel, fields)
    parse_stored(_ARGUMENTS[parcel.verb], parcel.arguments)
    return parcel


def lifetime(record: Envelope, present: Collection[str]) -> float | None:
    """A memory whose successor stayed behind, or was forgotten, expires when that began."""
    ends = [record.expires_at, None if record.superseded_by in present else record.valid_to]
    end = min(filter(None, ends), default=None)
    return max(end - record.valid_from, _AN_INSTANT).total_seconds() if end else None


def _records(path: Path) -> Iterator[tuple[str, Envelope] | Problem]:
    for number, line in islice(lines_of(path, any_size=True), 1, None):
        try:
            yield f"{path}:{number}", load(Envelope, line)
        except ValueError as error:
            yield Problem(f"{path}:{number}", str(error))


def _parcels(record: Envelope, present: Collection[str]) -> Iterator[Json]:
    said = record.said
    origin: Json = {"id": record.id, "at": record.recorded_at, "agent": record.agent}
    origin |= {"found_in": record.found_in} if record.found_in else {}
    ends = {name: said.pop(name) for name in LINK_MEMBERS if name in said}
    # Only a private end makes a link private. Without one, its words are kept as a private fact.
    if ends and not (said.get("private") and not any(str(e) in present for e in ends.values())):
        yield {"verb": "link", "arguments": ends, **origin}
    else:
        said |= {"kind": "fact"} if ends else {}
        said |= {"at": record.at and stamp(record.at), "ttl": lifetime(record, present)}
        kin = {"replaces": record.replaces, "replaced_by": record.superseded_by}
        yield (
            {"verb": "remember", "arguments": said, "occurrence": record.occurrence} | kin | origin
        )
    if record.retracted_at:
        arguments = {"id": record.id, "why": record.retracted_why}
        when = {"at": record.retracted_at, "agent": record.retracted_by}
        yield {"verb": "retract", "arguments": arguments, **when}


def _line(value: Json) -> bytes:
    return json.dumps(value, ensure_ascii=False).encode()
