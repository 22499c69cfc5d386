"""Checks the fields that projection and recall rely on. An event's MAC does not vouch for them."""

from datetime import datetime
from typing import Annotated, Any, Required

from pydantic import AfterValidator, ConfigDict, Field, TypeAdapter, ValidationError, with_config
from typing_extensions import TypedDict

from graphlore.errors import InvalidInput
from graphlore.index.memory import FORGOTTEN, FORKED, LINKED, RECORDED, RETRACTED
from graphlore.log.event import Event, Json


def _with_zone(text: str) -> str:
    if datetime.fromisoformat(text).tzinfo is None:
        raise ValueError("has no time zone")
    return text


_STRICT = ConfigDict(strict=True, defer_build=True)
_Time = Annotated[str, AfterValidator(_with_zone)]
_Texts = list[str] | tuple[str, ...]


@with_config(_STRICT)
class _Links(TypedDict, total=False):
    source: str
    target: str
    follows: str
    superseded_by: str
    origin: str
    valid_from: _Time
    valid_to: _Time
    expires_at: _Time
    recorded_at: _Time
    supersedes: _Texts
    erases: _Texts
    position: int
    scope: Annotated[str, Field(pattern=r"^[\p{L}\p{N}]+$")]


@with_config(_STRICT)
class _Place(TypedDict):
    path: str


@with_config(_STRICT)
class _Body(TypedDict, total=False):
    text: Required[str]
    kind: Required[str]
    key: str
    ref: str
    session: str
    speaker: str
    source: str
    relation: str
    target: str
    about: _Texts
    found_in: _Place
    importance: Annotated[float, Field(ge=0, le=1)]
    pin: bool
    meta: dict[Any, Any]


_LINKS, _BODY = TypeAdapter(_Links), TypeAdapter(_Body)
_NEEDED_IN_LINKS = {RETRACTED: {"target"}, FORKED: {"scope"}}
_NEEDED_IN_BODY = {RECORDED: set(), LINKED: {"source", "relation", "target"}}


def check_shape(event: Event) -> None:
    """Raises InvalidInput. Fields and types that this release does not know are left alone."""
    if not isinstance(event.links, dict):
        raise InvalidInput("malformed: links")
    if event.type in (RECORDED, LINKED, RETRACTED, FORGOTTEN, FORKED):
        needed = {"superseded_by"} if "valid_to" in event.links else set()
        _check(event.links, _LINKS, needed | _NEEDED_IN_LINKS.get(event.type, set()))
    if event.body is not None and event.type in _NEEDED_IN_BODY:
        _check(event.body, _BODY, _NEEDED_IN_BODY[event.type])


def _check(fields: Json, shape: TypeAdapter[Any], needed: set[str]) -> None:
    wrong = needed - fields.keys()
    try:
        shape.validate_python(fields)
    except ValidationError as error:
        wrong |= {str(problem["loc"][0]) for problem in error.errors()}
    if wrong:
        raise InvalidInput(f"missing or malformed: {', '.join(sorted(wrong))}")
