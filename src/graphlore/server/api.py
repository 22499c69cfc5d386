"""/api: one JSON POST a call, for Graphlore's own client."""

import logging

from pydantic import ValidationError
from pydantic_core import from_json
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from graphlore.catalog import CATALOG
from graphlore.errors import Forbidden, GraphloreError, InvalidInput
from graphlore.metrics.calls import count_refusal
from graphlore.projection.provenance import Provenance
from graphlore.remote.caller import Caller
from graphlore.remote.protocol import NAMES_PROJECT, Message
from graphlore.reply import Reply
from graphlore.runtime.workspace import Workspace
from graphlore.server.guard import CALLER, refusal
from graphlore.util.validation import describe

_SERVED = {name: verb for name, verb in CATALOG.all_verbs.items() if verb.is_served}

logger = logging.getLogger(__name__)


async def answer(workspace: Workspace, request: Request) -> Response:
    body = await request.body()  # `Admission` has limited its size
    try:
        # A web page can send other types without asking the server first.
        if not request.headers.get("content-type", "").startswith("application/json"):
            raise InvalidInput("Content-Type: should be application/json")
        reply = await run_in_threadpool(_call, workspace, request.scope[CALLER], body)
        return JSONResponse(reply.as_json())
    except GraphloreError as error:
        return refusal(error)
    except Exception:  # its message might hold someone else's data
        logger.exception("a call failed")
        return refusal(GraphloreError("the server failed; its log says why"))


def _call(workspace: Workspace, caller: Caller, body: bytes) -> Reply:
    try:
        message = _checked_message(caller, body)
    except GraphloreError as error:
        count_refusal(error)
        raise
    provenance = Provenance(message.id, message.at, id_is_promised=message.at is not None)
    return _SERVED[message.verb].call(
        workspace,
        message.arguments,
        caller=caller,
        provenance=provenance,
        enclosed={NAMES_PROJECT: False} | message.enclosed,
    )


def _checked_message(caller: Caller, body: bytes) -> Message:
    try:
        message = Message.model_validate(from_json(body))
    except ValidationError as error:
        raise InvalidInput(describe(error)) from None
    except ValueError as error:
        raise InvalidInput(f"the request is not JSON: {error}") from None
    if message.verb not in _SERVED:
        raise InvalidInput(
            f"verb: this server may be older than its client; it has only {', '.join(_SERVED)}"
        )
    has_all_projects = caller.has("admin") and caller.projects is None
    if _SERVED[message.verb].sees_all_projects and not has_all_projects:
        raise Forbidden(
            f"{message.verb} sees every project, so it needs an admin key for all projects"
        )
    return message
