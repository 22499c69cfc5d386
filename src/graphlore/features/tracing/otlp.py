"""Spans in OTLP's JSON encoding: ids in hex, and 64-bit numbers as strings."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any

from graphlore.features.tracing import conventions as names
from graphlore.log.event import Json

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_INTERNAL, _FAILED = 1, 2


@dataclass
class Span:
    id: str
    name: str
    at: datetime
    attributes: dict[str, Any]
    children: list["Span"] = field(default_factory=list)

    @property
    def start(self) -> datetime:
        return min([self.at, *(child.start for child in self.children)])

    @property
    def end(self) -> datetime:
        return max([self.at, *(child.end for child in self.children)])


def document(root: Span, project: str) -> Json:
    """Ids follow from those of the events, so a second export is the same trace."""
    spans = _flattened(root, _hex(f"{project}\n{root.id}", 32), None)
    scope = {"name": "graphlore"}
    resource = {"attributes": _attributes({"service.name": "graphlore", names.STORE: project})}
    return {
        "resourceSpans": [{"resource": resource, "scopeSpans": [{"scope": scope, "spans": spans}]}]
    }


def _flattened(span: Span, trace: str, parent: str | None) -> list[Json]:
    id = _hex(span.id, 16)
    own: Json = {
        "traceId": trace,
        "spanId": id,
        **({"parentSpanId": parent} if parent else {}),
        "name": span.name,
        "kind": _INTERNAL,
        "startTimeUnixNano": _nanoseconds(span.start),
        "endTimeUnixNano": _nanoseconds(span.end),
        "attributes": _attributes(span.attributes),
        "status": {"code": _FAILED} if span.attributes.get(names.ERROR) else {},
    }
    children = sorted(span.children, key=lambda child: child.start)
    return [own, *(each for child in children for each in _flattened(child, trace, id))]


def _attributes(given: dict[str, Any]) -> list[Json]:
    return [{"key": k, "value": _value(v)} for k, v in given.items() if v is not None]


def _value(value: Any) -> Json:
    if isinstance(value, bool):
        return {"boolValue": value}
    if isinstance(value, int):
        return {"intValue": str(value)}
    if isinstance(value, Sequence) and not isinstance(value, str):
        return {"arrayValue": {"values": list(map(_value, value))}}
    return {"stringValue": str(value)}


def _nanoseconds(moment: datetime) -> str:
    return str(max(0, (moment - _EPOCH) // timedelta(microseconds=1)) * 1000)


def _hex(text: str, digits: int) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:digits]
