"""What the verbs of missions share: their base arguments, and the context of a call."""

from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from sqlite3 import Connection
from typing import Annotated, Any, Self, TypeVar

from pydantic import AfterValidator, Field

from graphlore.errors import GraphloreError
from graphlore.features.missions.events import BoardEvent
from graphlore.features.missions.leases import Leases
from graphlore.features.missions.queries import tasks
from graphlore.features.missions.records import Actor
from graphlore.index.journal import Writer
from graphlore.log.event import Event, Json
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.extension import Proceed
from graphlore.runtime.verb import Arguments, Verb
from graphlore.util.validation import Name, Names

T = TypeVar("T")


def _split_on_commas(ids: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(id for each in ids for id in each.replace(",", " ").split()))


Ids = Annotated[Names, AfterValidator(_split_on_commas)]


class MissionArguments(Arguments):
    agent: Name | None = Field(None, description="Your name, if you share a process with others")

    def with_local_files(self, call: Call) -> Self:
        """Resolve the arguments that name the agent's own files. This runs beside the agent."""
        return self

    def redacted(self) -> Self:
        """Mask the secrets that show only when two arguments are read together."""
        return self


def is_mission_verb(verb: Verb[Any]) -> bool:
    return issubclass(verb.arguments, MissionArguments)


def prepare_arguments(call: Call, proceed: Proceed, arguments: MissionArguments) -> Reply:
    """Complete the arguments before anything is masked, or sent to a team server."""
    arguments = arguments.with_local_files(call) if call.is_beside_the_agent else arguments
    return proceed(arguments.redacted() if call.workspace.settings.redact else arguments)


def actor_of(call: Call, arguments: object) -> Actor:
    name = arguments.agent if isinstance(arguments, MissionArguments) else None
    caller = call.caller.acting_as(name)
    return Actor(caller.agent, caller.user)


class Context:
    """The acting agent and its project. Making one first ends the leases that have lapsed."""

    def __init__(self, call: Call, arguments: object, *, end_lapsed: bool = True) -> None:
        self.call = call
        self.project = call.project
        self.actor = actor_of(call, arguments)
        self.leases = Leases(self.project, over_http=not call.is_beside_the_agent)
        if end_lapsed:
            self.leases.end_lapsed()

    def reading(self) -> AbstractContextManager[Connection]:
        return self.project.journal.reading()

    def body_of(self, event_id: str | None) -> Json:
        """An event's body, which is empty if it was forgotten. A damaged one only says so."""
        journal = self.project.journal
        if (event := journal.event(event_id) if event_id else None) and event.body is not None:
            return event.body
        is_damaged = event_id and journal.damage_among([event_id])
        return dict.fromkeys(("text", "title", "objective"), "(damaged)") if is_damaged else {}

    def write(self, decide: Callable[[Writer], T]) -> T:
        return self.project.write(decide)

    def record(self, event: BoardEvent, body: Json | None = None) -> Event:
        """Write one event, in a transaction of its own."""
        return self.write(lambda log: event.write(log, self.actor, body))

    def renew_by_calling(self) -> None:
        with suppress(GraphloreError, OSError), self.reading() as db:  # must not fail the call
            for lease in tasks.leases_renewed_by_calls(db, self.actor):
                self.leases.renew(lease)
