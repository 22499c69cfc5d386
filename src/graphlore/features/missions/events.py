"""The events of missions, and what each checks against the board before it is appended.

A model's fields are the links that a writer gives. `decide` adds those that follow from the board,
such as the new state. Replay needs only the links, since a body may be erased.
"""

from collections.abc import Sequence
from sqlite3 import Connection
from typing import Annotated, ClassVar

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    StrictFloat,
    StrictInt,
    ValidationError,
    model_validator,
)

from graphlore.errors import InvalidInput, NotFound
from graphlore.features.missions import rules
from graphlore.features.missions.queries import agents, findings, missions, tasks
from graphlore.features.missions.records import Actor, MessageKind, Phase, Renewal, Verdict
from graphlore.index import ledger
from graphlore.index.journal import Writer
from graphlore.log.event import Event, Json
from graphlore.projection.provenance import HERE, Provenance
from graphlore.remote.caller import Caller
from graphlore.runtime.event_model import EventModel
from graphlore.text.times.moments import stamp
from graphlore.util.validation import MAX_LIST_ENTRIES, MAX_NAME_CHARS, describe

MAX_PRIORITY = 1_000_000

# An id or a name. It is twice as long as a name may be, since a user's name may come before it.
Id = Annotated[str, Field(min_length=1, max_length=2 * MAX_NAME_CHARS)]
Ids = Annotated[tuple[Id, ...], Field(max_length=MAX_LIST_ENTRIES)]
Texts = Annotated[tuple[str, ...], Field(max_length=MAX_LIST_ENTRIES)]
ItemNumber = Annotated[StrictInt, Field(gt=0, le=MAX_LIST_ENTRIES)]
Seconds = Annotated[StrictInt | StrictFloat, Field(gt=0, lt=1e12)]


class _Body(BaseModel):
    """The body of any of these events: four fields are lists, and all others are text."""

    model_config = ConfigDict(extra="allow", defer_build=True)
    __pydantic_extra__: dict[str, str]

    files: Texts = ()
    checklist: Texts = ()
    evidence: Texts = ()
    about: Texts = ()


class BoardEvent(EventModel):
    """The base of this feature's events. Append one with `write`, which applies the rules."""

    IS_PUSHED = True

    @model_validator(mode="before")
    @classmethod
    def _drop_empty_links(cls, links: Json) -> Json:
        return {name: value for name, value in links.items() if value not in (None, "", [], ())}

    @classmethod
    def checked_body(cls, body: Json) -> Json:
        """The body without its empty fields."""
        kept = {name: value for name, value in body.items() if value and name != "salt"}
        try:
            _Body.model_validate(kept)
        except ValidationError as error:
            raise InvalidInput(f"{cls.TYPE}: {describe(error)}") from None
        return kept

    def decide(self, log: Writer, actor: Actor, body: Json) -> Json:
        """Raise if the rules refuse this event. Else return the links to add to it."""
        return {}

    def write(
        self, log: Writer, actor: Actor, body: Json | None = None, provenance: Provenance = HERE
    ) -> Event:
        body = self.checked_body(body or {})
        links = self.links | self.decide(log, actor, body) | {"user": actor.user}
        if provenance.at and provenance.at < log.next_time():
            links["recorded_at"] = stamp(provenance.at)
        present = {name: value for name, value in links.items() if value not in (None, [])}
        return log.append(self.TYPE, actor.agent, present, body, id=provenance.id)

    def merge(self, log: Writer, caller: Caller, body: Json, provenance: Provenance) -> None:
        """This log's rules judge a pushed event as they would a new one."""
        self.write(log, Actor(caller.agent, caller.user), body, provenance)


class MissionStarted(BoardEvent):
    TYPE = "mission.started"


class MissionAbandoned(BoardEvent):
    TYPE = "mission.abandoned"
    mission: Id

    def decide(self, log: Writer, actor: Actor, body: Json) -> Json:
        rules.check_active(missions.get(log.db, self.mission))
        return {}


class HandedOff(BoardEvent):
    TYPE = "mission.handed_off"
    memory: Id
    mission: Id | None = None

    def decide(self, log: Writer, actor: Actor, body: Json) -> Json:
        _check_shared(log.db, [self.memory])
        if self.mission:
            missions.get(log.db, self.mission)  # raises if there is none
        return {}


class PhaseAdded(BoardEvent):
    TYPE = "phase.added"
    mission: Id
    items: ItemNumber

    def decide(self, log: Writer, actor: Actor, body: Json) -> Json:
        return {"number": len(_phases_of_active(log.db, self.mission)) + 1}


class PhaseChecked(BoardEvent):
    TYPE = "phase.checked"
    phase: Id
    item: ItemNumber
    cites: Ids = ()

    def decide(self, log: Writer, actor: Actor, body: Json) -> Json:
        _check_shared(log.db, self.cites)
        phase = missions.phase(log.db, self.phase)
        rules.check_open(phase, _phases_of_active(log.db, phase.mission))
        rules.check_item(phase, self.item)
        return {"checked": sorted({*missions.checks(log.db, phase.id), self.item})}


class PhaseClosed(BoardEvent):
    TYPE = "phase.closed"
    phase: Id
    memory: Id  # its checkpoint

    def decide(self, log: Writer, actor: Actor, body: Json) -> Json:
        _check_shared(log.db, [self.memory])
        phase = missions.phase(log.db, self.phase)
        phases = _phases_of_active(log.db, phase.mission)
        rules.check_open(phase, phases)
        state = rules.mission_after_close(phase, phases, missions.checks(log.db, phase.id))
        return {"mission": phase.mission, "state": state}


class TaskAdded(BoardEvent):
    TYPE = "task.added"
    priority: Annotated[StrictInt, Field(ge=-MAX_PRIORITY, le=MAX_PRIORITY)]
    role: Id | None = None
    phase: Id | None = None
    needs: Ids = ()

    def decide(self, log: Writer, actor: Actor, body: Json) -> Json:
        """It waits for the tasks that it needs, and for the phase before its own to close."""
        waits_for, mission = _unfinished(log.db, self.needs), None
        if self.phase:
            phase = missions.phase(log.db, self.phase)
            mission = phase.mission
            previous = _phases_of_active(log.db, mission)[: phase.number - 1][-1:]
            waits_for += [each.id for each in previous if each.checkpoint is None]
        return {"state": "open", "mission": mission, "waits_for": waits_for}


class TaskStep(BoardEvent):
    """A step of an existing task."""

    STEP: ClassVar[str]  # its name in `rules.TASK_STEPS`
    task: Id

    def decide(self, log: Writer, actor: Actor, body: Json) -> Json:
        return {"state": rules.task_after(tasks.get(log.db, self.task), self.STEP, actor)}


class TaskBlocked(TaskStep):
    TYPE = "task.blocked"
    STEP = "depend"
    needs: Ids

    def decide(self, log: Writer, actor: Actor, body: Json) -> Json:
        waits_for = _unfinished(log.db, self.needs)
        links = super().decide(log, actor, body)
        for id in waits_for:
            rules.check_no_cycle(self.task, tasks.dependency_path(log.db, id, self.task))
        return links | {"waits_for": waits_for}


class TaskNoted(TaskStep):
    TYPE = "task.noted"
    STEP = "note"


class TaskClaimed(TaskStep):
    """The id of this event is the lease."""

    TYPE = "task.claimed"
    STEP = "claim"
    seconds: Seconds
    renewal: Renewal


class TaskRetried(TaskStep):
    TYPE = "task.retried"
    STEP = "retry"


class TaskCancelled(TaskStep):
    TYPE = "task.cancelled"
    STEP = "cancel"

    def decide(self, log: Writer, actor: Actor, body: Json) -> Json:
        links = super().decide(log, actor, body)
        rules.check_unneeded(self.task, tasks.dependants(log.db, self.task))
        return links


class LeaseEnded(TaskStep):
    """A step that needs the current lease, and ends it."""

    lease: Id

    def decide(self, log: Writer, actor: Actor, body: Json) -> Json:
        task = tasks.get(log.db, self.task)
        return {"state": rules.task_after(task, self.STEP, actor, self.lease)}


class TaskDone(LeaseEnded):
    TYPE = "task.done"
    STEP = "done"


class TaskFailed(LeaseEnded):
    TYPE = "task.failed"
    STEP = "fail"


class TaskReleased(LeaseEnded):
    TYPE = "task.released"
    STEP = "release"


class TaskLapsed(LeaseEnded):
    TYPE = "task.lapsed"

    def decide(self, log: Writer, actor: Actor, body: Json) -> Json:
        task = tasks.get(log.db, self.task)
        return {"state": rules.task_after_lapse(task, actor, self.lease), "holder": task.holder}


class FindingReported(BoardEvent):
    TYPE = "finding.reported"
    mission: Id | None = None
    task: Id | None = None
    cites: Ids = ()
    replaces: Ids = ()

    def decide(self, log: Writer, actor: Actor, body: Json) -> Json:
        _check_shared(log.db, [*self.cites, *self.replaces])
        tasks_mission = tasks.get(log.db, self.task).mission if self.task else None
        mission = missions.named_or_latest(log.db, self.mission or tasks_mission)
        links = {"state": "pending", "mission": mission.id if mission else None}
        if body.keys() >= {"key", "value"}:
            for name in ("key", "value"):
                folded = " ".join(body[name].casefold().split())
                links[name] = log.keys.digest(f"claim {name}", folded)
        return links


class FindingStep(BoardEvent):
    """A step of an existing finding."""

    finding: Id

    def state_after(self, step: str, db: Connection, actor: Actor) -> str:
        finding = findings.get(db, self.finding)
        return rules.finding_after(finding, step, actor, findings.rivals(db, finding))


class FindingReviewed(FindingStep):
    TYPE = "finding.reviewed"
    verdict: Verdict

    def decide(self, log: Writer, actor: Actor, body: Json) -> Json:
        return {"state": self.state_after(self.verdict, log.db, actor)}


class _PromotionStep(FindingStep):
    def merge(self, log: Writer, caller: Caller, body: Json, provenance: Provenance) -> None:
        if caller.user:  # else a key could pass off any memory as the outcome of someone's review
            raise rules.Refused("on a team server, a finding is promoted and rolled back there")
        super().merge(log, caller, body, provenance)


class FindingPromoted(_PromotionStep):
    TYPE = "finding.promoted"
    memory: Id
    cites: Ids = ()

    def decide(self, log: Writer, actor: Actor, body: Json) -> Json:
        _check_shared(log.db, [*self.cites, self.memory])
        state = self.state_after("promote", log.db, actor)
        return {"state": state, "review": findings.get(log.db, self.finding).review}


class FindingRolledBack(_PromotionStep):
    TYPE = "finding.rolled_back"
    originals: Ids = ()  # the memories that the promotion had superseded
    copies: Ids = ()  # the new memories that restore them, in the same order

    def decide(self, log: Writer, actor: Actor, body: Json) -> Json:
        if len(self.originals) != len(self.copies):
            raise InvalidInput(f"{self.TYPE}: originals and copies do not pair up")
        return {"state": self.state_after("rollback", log.db, actor)}


class MessageSent(BoardEvent):
    TYPE = "message.sent"
    kind: MessageKind
    to: Ids  # the recipient; for an escalation, also the leads above that one
    climb_seconds: Seconds | None = None  # how long an escalation waits at each of them
    task: Id | None = None

    def decide(self, log: Writer, actor: Actor, body: Json) -> Json:
        if self.task:
            tasks.get(log.db, self.task)  # raises if there is none
        return {}


class MessageAcknowledged(BoardEvent):
    TYPE = "message.acknowledged"
    message: Id

    def decide(self, log: Writer, actor: Actor, body: Json) -> Json:
        if not agents.may_acknowledge(log.db, actor, self.message):
            raise NotFound(
                f"no message that waits for {actor.agent} has the id {self.message!r}; "
                "message_list shows them"
            )
        return {}


class AgentJoined(BoardEvent):
    TYPE = "agent.joined"
    role: Id | None = None
    lead: Id | None = None

    def decide(self, log: Writer, actor: Actor, body: Json) -> Json:
        chain = agents.chain_from(log.db, self.lead, actor.user)
        rules.check_lead(actor.agent, chain)
        before = agents.get(log.db, actor.agent)
        return {"lead": next(iter(chain), None), "former_lead": before and before.lead}


_MODELS: list[type[BoardEvent]] = [
    *(MissionStarted, MissionAbandoned, HandedOff, PhaseAdded, PhaseChecked, PhaseClosed),
    *(TaskAdded, TaskBlocked, TaskNoted, TaskClaimed, TaskRetried, TaskCancelled),
    *(TaskDone, TaskFailed, TaskReleased, TaskLapsed),
    *(FindingReported, FindingReviewed, FindingPromoted, FindingRolledBack),
    *(MessageSent, MessageAcknowledged, AgentJoined),
]
BY_TYPE = {model.TYPE: model for model in _MODELS}


def _check_shared(db: Connection, memories: Sequence[str]) -> None:
    for id in memories:
        memory = ledger.standing(db, id)
        if memory is None or memory.owner:
            raise NotFound(f"no shared memory has the id {id!r}; `recall` shows ids")


def _phases_of_active(db: Connection, mission: str) -> list[Phase]:
    """A mission's phases. Raises unless it is active."""
    rules.check_active(missions.get(db, mission))
    return missions.phases(db, mission)


def _unfinished(db: Connection, needs: Sequence[str]) -> list[str]:
    """Those of the needed tasks that are not done yet. Raises if one is cancelled."""
    needed = [tasks.get(db, id) for id in needs]
    for task in needed:
        rules.check_need(task)
    return [task.id for task in needed if task.state != "done"]
