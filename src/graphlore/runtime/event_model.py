"""The model of a feature's event: which links it has, and how it is appended and merged."""

from typing import ClassVar, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from graphlore.errors import InvalidInput
from graphlore.index.journal import Writer
from graphlore.log.event import Event, Json
from graphlore.projection.provenance import Provenance
from graphlore.remote.caller import Caller
from graphlore.util.validation import describe


class EventModel(BaseModel):
    """Its fields are the event's links: ids and numbers, which outlast an erasure.

    Users' text goes in the body. An event with a `part_of` link is erased with what that names.
    """

    model_config = ConfigDict(frozen=True, defer_build=True)

    TYPE: ClassVar[str]
    IS_PUSHED: ClassVar[bool] = False  # whether `push` carries it to another log

    @classmethod
    def of(cls, event: Event) -> Self | None:
        """The links of a logged event, if it is of this type."""
        return cls.model_validate(event.links) if event.type == cls.TYPE else None

    @classmethod
    def checked(cls, links: Json) -> Self:
        """Links from outside. Those that the model does not have are dropped."""
        try:
            return cls.model_validate(links)
        except ValidationError as error:
            raise InvalidInput(f"{cls.TYPE}: {describe(error)}") from None

    @property
    def links(self) -> Json:
        return self.model_dump(mode="json", exclude_defaults=True)

    def append(
        self, log: Writer, agent: str, body: Json | None = None, id: str | None = None
    ) -> Event:
        return log.append(self.TYPE, agent, self.links, body or {}, id=id)

    def merge(self, log: Writer, caller: Caller, body: Json, provenance: Provenance) -> None:
        """Append an event that `push` brings. Override it to apply this log's rules first."""
        self.append(log, caller.agent, body, provenance.id)
