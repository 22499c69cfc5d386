"""Taking in what another log has learned: repeats, tasks' outcomes and procedures' trials."""

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from graphlore.errors import InvalidInput, NotFound
from graphlore.features.learning import events
from graphlore.index import ledger
from graphlore.index.journal import Writer
from graphlore.log.event import Json
from graphlore.projection import decisions
from graphlore.projection.provenance import Provenance
from graphlore.remote.caller import Caller
from graphlore.text.times.moments import stamp
from graphlore.util.validation import Name, describe

_MOST_IDS = 10_000


class _Links(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class _Reinforced(_Links):
    memory: Name
    twin: Name


class _Credited(_Links):
    memories: list[Name] = Field(max_length=_MOST_IDS)
    task: Name
    passed: bool


class _Tried(_Links):
    finding: Name
    passed: list[Name] = Field(max_length=_MOST_IDS)
    failed: list[Name] = Field(max_length=_MOST_IDS)


_SHAPES: dict[str, type[_Links]] = {
    events.REINFORCED: _Reinforced,
    events.CREDITED: _Credited,
    events.TRIED: _Tried,
}


def merge_lesson(
    log: Writer, caller: Caller, type: str, links: Json, body: Json, provenance: Provenance
) -> None:
    try:
        links = _SHAPES[type].model_validate(links).model_dump()
    except ValidationError as error:
        raise InvalidInput(f"{type}: {describe(error)}") from None
    if type == events.REINFORCED:
        pair = [decisions.existing(log.db, id, caller.agent) for id in links.values()]
        links |= {"private": True} if any(memory.owner for memory in pair) else {}
    elif type == events.CREDITED:
        here = (ledger.standing_for(log.db, id, caller.agent) for id in links["memories"])
        links["memories"] = [memory.id for memory in here if memory and not memory.tombstone]
        if not links["memories"]:
            raise NotFound(f"{type}: none of its memories is here")
    if provenance.at and provenance.at < log.next_time():
        links["recorded_at"] = stamp(provenance.at)
    log.append(type, caller.agent, links, {}, id=provenance.id)
