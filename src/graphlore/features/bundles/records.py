"""The records of an export, and the filters that select them."""

import json
from datetime import UTC, datetime

from pydantic import BaseModel, ConfigDict, Field

from graphlore.features.bundles.bundle import Flat
from graphlore.log.event import Json
from graphlore.remote.protocol import EventId
from graphlore.runtime.verb import Arguments
from graphlore.text.names.spellings import plain_kind
from graphlore.text.times.moments import stamp
from graphlore.util.validation import Moment, Name, Names

LINK_MEMBERS = ("source", "relation", "target")
# These concern one home and its files, so only the lossless export has them.
_LOSSLESS_ONLY = {"anchor", "found_in", "occurrence", "supersedes", "repeats", "answers"}


class Envelope(BaseModel):
    """A memory's record: its id, times and history. The verb's arguments are its extra fields."""

    model_config = ConfigDict(extra="allow", frozen=True, defer_build=True)

    id: EventId
    agent: Name
    recorded_at: Moment
    at: Moment | None = None
    expires_at: Moment | None = None
    valid_to: Moment | None = None
    superseded_by: EventId | None = None
    replaces: tuple[EventId, ...] = Field((), max_length=1000)
    repeats: EventId | None = None
    answers: tuple[EventId, ...] | None = Field(None, max_length=1000)
    retracted_at: Moment | None = None
    retracted_by: Name | None = None
    retracted_why: str | None = None
    occurrence: int | None = Field(None, ge=0)
    found_in: Json | None = None

    @property
    def arguments(self) -> Json:
        return dict(self.model_extra or {})

    @property
    def valid_from(self) -> datetime:
        return self.at or self.recorded_at


class EventRecord(BaseModel):
    """Something other than a memory: a pin, feedback, a step of a task."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    event: Name
    id: EventId
    agent: Name
    recorded_at: Moment
    links: Json
    body: Json = {}
    forgotten: bool = False


class Selection(Arguments):
    """A record must meet all that is given."""

    kind: Names = Field((), description="Only this kind")
    session: Names = Field((), description="Only this session")
    id: Names = Field((), description="Only this memory")
    since: Moment | None = Field(None, description="Only what became true at or after this time")
    until: Moment | None = Field(None, description="Only what became true before this time")
    current: bool = Field(False, description="Leave out the superseded, retracted and expired")

    def filters(self) -> Json:
        names = Selection.model_fields.keys() - Arguments.model_fields
        return self.model_dump(mode="json", include=names, exclude_defaults=True)

    def matches(self, record: Json) -> bool:
        if self.kind and plain_kind(str(record.get("kind"))) not in self.kind:
            return False
        for name, wanted in (("session", self.session), ("id", self.id)):
            if wanted and record.get(name) not in wanted:
                return False
        at = str(record.get("at", record.get("recorded_at")))
        if (self.since and at < stamp(self.since)) or (self.until and at >= stamp(self.until)):
            return False
        return not (self.current and has_ended(record))


def has_ended(record: Json) -> bool:
    ends = [str(record[name]) for name in ("valid_to", "expires_at") if name in record]
    return "retracted_at" in record or any(end <= stamp(datetime.now(UTC)) for end in ends)


def flattened(record: Json) -> Flat:
    """Prepare a record for signing. Numbers and objects become JSON text, which is kept exactly."""
    return {
        name: json.dumps(value, ensure_ascii=False) if _is_not_flat(value) else value
        for name, value in record.items()
        if name not in _LOSSLESS_ONLY
    }


def _is_not_flat(value: object) -> bool:
    return not isinstance(value, str | bool | list)
