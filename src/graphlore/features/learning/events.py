"""The events from which memories gain or lose salience."""

from typing import Annotated, Literal

from pydantic import Field

from graphlore.errors import InvalidInput, NotFound
from graphlore.index import ledger
from graphlore.index.journal import Writer
from graphlore.log.event import Event, Json
from graphlore.projection import decisions
from graphlore.projection.provenance import HERE, Provenance
from graphlore.remote.caller import Caller
from graphlore.runtime.event_model import EventModel
from graphlore.text.times.moments import stamp
from graphlore.util.validation import Name

PREDICTED = "recall.predicted"  # a record in the activity chain, not in the log

MOST_TOOL_CALLS = 20_000  # that one `consolidate` reads, and so that one event may name
PROPOSER = "graphlore/consolidation"  # the author of proposals, so that any agent may accept one

Verdict = Literal["helpful", "irrelevant", "wrong"]
Ids = Annotated[list[Name], Field(max_length=MOST_TOOL_CALLS)]


class _LearningEvent(EventModel):
    IS_PUSHED = True

    def decide(self, log: Writer, agent: str) -> Json:
        """Raise if this log cannot take the event. Else return the links to add or replace."""
        return {}

    def write(
        self, log: Writer, agent: str, why: str | None = None, provenance: Provenance = HERE
    ) -> Event:
        """Append it after `decide`, with the time at which it was first written."""
        links = self.links | self.decide(log, agent)
        if provenance.at and provenance.at < log.next_time():
            links["recorded_at"] = stamp(provenance.at)
        return log.append(self.TYPE, agent, links, {"why": why} if why else {}, id=provenance.id)

    def merge(self, log: Writer, caller: Caller, body: Json, provenance: Provenance) -> None:
        self.write(log, caller.agent, provenance=provenance)


class FeedbackGiven(_LearningEvent):
    TYPE = "memory.feedback"
    part_of: Name  # the memory
    verdict: Verdict
    prediction: Name | None = None  # the `knows` record that this feedback scores
    per_mille: int | None = Field(None, ge=0, le=1000)  # the chance that it gave

    def decide(self, log: Writer, agent: str) -> Json:
        if (self.prediction is None) != (self.per_mille is None):
            raise InvalidInput(f"{self.TYPE}: prediction and per_mille go together")
        return _privacy_of(log, agent, self.part_of)

    def merge(self, log: Writer, caller: Caller, body: Json, provenance: Provenance) -> None:
        if not isinstance(why := body.get("why"), str | None):
            raise InvalidInput(f"{self.TYPE}: its memory, verdict or reason is malformed")
        self.write(log, caller.agent, why, provenance)


class Reinforced(_LearningEvent):
    """A new memory says what an earlier one, its twin, said in other words."""

    TYPE = "memory.reinforced"
    memory: Name
    twin: Name

    def decide(self, log: Writer, agent: str) -> Json:
        return _privacy_of(log, agent, self.memory, self.twin)


class Credited(_LearningEvent):
    """A task passed or failed after its holder was shown these memories."""

    TYPE = "memory.credited"
    memories: Ids
    task: Name
    passed: bool

    def decide(self, log: Writer, agent: str) -> Json:
        found = (ledger.standing_for(log.db, id, agent) for id in self.memories)
        if not (kept := [memory.id for memory in found if memory and not memory.tombstone]):
            raise NotFound(f"{self.TYPE}: none of its memories is here")
        return {"memories": kept}


class ProcedureTried(_LearningEvent):
    """More runs of a proposed procedure were seen. Each is the id of its last tool call."""

    TYPE = "procedure.tried"
    finding: Name
    passed: Ids
    failed: Ids


class ProposalsListed(EventModel):
    """`consolidate` has reported these contradictions, which may have been proposed without it."""

    TYPE = "proposals.listed"
    findings: Ids


def _privacy_of(log: Writer, agent: str, *memories: str) -> Json:
    """An event about a private memory is private too. Raises if a memory is not here."""
    owners = [decisions.existing(log.db, id, agent).owner for id in memories]
    return {"private": True} if any(owners) else {}
