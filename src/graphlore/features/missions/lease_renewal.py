"""Automatic renewal of leases: by threads of the agent's MCP process, or by its calls over HTTP."""

import logging
import threading
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from graphlore.errors import GraphloreError, InvalidInput, NotFound
from graphlore.features.missions.context import Context
from graphlore.features.missions.leases import Leases
from graphlore.features.missions.verbs.claims import RENEWAL_NOTE, Finish, task_renew
from graphlore.log.event import Json
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.extension import Proceed

_RENEWALS_A_LEASE = 4  # so that a few may fail

logger = logging.getLogger(__name__)
_ended: dict[str, threading.Event] = {}


def start_threads(lease: str, seconds: float, renewals: Iterable[Callable[[], object]]) -> None:
    """Call each of `renewals` at intervals, in a thread of its own, so that none delays another."""
    ended = threading.Event()
    if _ended.setdefault(lease, ended) is not ended:
        return

    def until_ended(renew: Callable[[], object]) -> None:
        while not ended.wait(seconds / _RENEWALS_A_LEASE):
            try:
                renew()
            except (InvalidInput, NotFound):  # the task is no longer ours
                stop_threads(lease)
            except (GraphloreError, OSError) as error:
                logger.warning("a lease could not be renewed, and is tried again: %s", error)

    for renew in renewals:
        threading.Thread(
            target=until_ended, args=[renew], name="graphlore-lease", daemon=True
        ).start()


def stop_threads(lease: str) -> None:
    if ended := _ended.pop(lease, None):
        ended.set()


def renew_by_calling(call: Call, proceed: Proceed, arguments: Any) -> Reply:
    """Over HTTP, any call renews its agent's leases, even one that is refused."""
    try:
        return proceed(arguments)
    finally:
        if call.has_opened_project and not call.is_beside_the_agent:
            Context(call, arguments, end_lapsed=False).renew_by_calling()


def start_renewing(call: Call, proceed: Proceed, arguments: Any) -> Reply:
    """After a claim or a renewal, keep the lease alive for as long as this process lives."""
    can_renew = call.workspace.is_serving and call.workspace.settings.renew_leases
    call.enclosed[RENEWAL_NOTE] = "process" if can_renew else "never"
    reply = proceed(arguments)
    if can_renew and reply.data.get("renewal") == "process":
        _renew_in_background(call, reply.data)
    return reply


def stop_renewing(call: Call, arguments: Finish, reply: Reply) -> Reply:
    stop_threads(arguments.lease)
    return reply


def _renew_in_background(call: Call, claim: Json) -> None:
    workspace, lease = call.workspace, claim["lease"]
    held = {"id": claim["id"], "lease": lease, "project": call.project_name}
    renewals: list[Callable[[], object]] = [partial(task_renew.call, workspace, held)]
    if call.has_log:  # the verb waits while the index is rebuilt, which may take minutes
        renewals.append(partial(Leases(call.project, over_http=False).renew, lease))
    start_threads(lease, claim["ttl"], renewals)
