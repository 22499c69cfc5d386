"""What a client and a team server say to each other."""

from typing import Annotated, Any

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field

from graphlore.errors import (
    Forbidden,
    GraphloreError,
    InvalidInput,
    LogError,
    ModelUnavailable,
    NotFound,
    ServerBusy,
    StoreUnavailable,
    TooManyCalls,
)

PATH = "/api"
AGENT_HEADER = "Graphlore-Agent"
# Enclosed when a hook or the console reads the reply. Servers of release 0.1.0 look for both keys.
NOT_FOR_AGENTS = {"told by a hook": True, "for a hook": True}
NAMES_PROJECT = "names_project"  # enclosed: whether the project is another than the client's own
OWN_PROJECT = "own_project"  # enclosed: the name of the client's own
ZONE = "zone"  # enclosed: the time zone of the asker
MAX_BODY_BYTES = 8 * 1024 * 1024  # room for the longest text, even if all of it is escaped

EventId = Annotated[str, Field(pattern=r"^[a-z][a-z0-9]{11}$")]


class Message(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    verb: str
    arguments: dict[str, Any] = {}
    enclosed: dict[str, Any] = {}  # notes from the client's extensions to the server's
    id: EventId | None = None  # a write's, chosen by the client so that it can be sent again
    at: AwareDatetime | None = None  # when it was made, if it has waited since


class BadToken(Forbidden):
    """The server does not know who is calling."""


class ServerFault(GraphloreError):
    """A bug on the server."""


class Unreachable(StoreUnavailable):
    """No answer came, so a write may or may not have arrived."""


_STATUS: dict[type[GraphloreError], int] = {
    BadToken: 401,
    Forbidden: 403,
    InvalidInput: 400,
    NotFound: 404,
    ServerBusy: 503,
    TooManyCalls: 429,
    LogError: 503,
    StoreUnavailable: 503,
    ModelUnavailable: 503,
}
ERRORS = {kind.__name__: kind for kind in (*_STATUS, ServerFault)}


def failure(error: GraphloreError) -> dict[str, str]:
    return {"error": _kind(error).__name__, "message": str(error)}


def status_of(error: GraphloreError) -> int:
    return _STATUS.get(_kind(error), 500)


def _kind(error: GraphloreError) -> type[GraphloreError]:
    return next((kind for kind in _STATUS if isinstance(error, kind)), ServerFault)
