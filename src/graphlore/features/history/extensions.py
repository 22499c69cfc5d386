"""Takes in new commits before a read, and keeps replaced copies out of its answer."""

import logging
from concurrent.futures import wait
from typing import Any

from graphlore.errors import GraphloreError
from graphlore.features.history.follower import Follower
from graphlore.recall.ranking import Ranked
from graphlore.recall.retrieval import Retrieved
from graphlore.reply import Reply
from graphlore.runtime.call import Call, in_hook_step
from graphlore.runtime.extension import Proceed
from graphlore.runtime.project import Project
from graphlore.runtime.verb import Verb
from graphlore.util.threads import in_background

_WAIT_SECONDS = 1.0  # of a read in a server; the update then goes on behind it
_UNFINISHED = "commits are still being read"

logger = logging.getLogger(__name__)


def answers_from_memory(verb: Verb[Any]) -> bool:
    return verb.effect == "reads" and verb.reach not in ("local", "service")


def follow_history(call: Call, proceed: Proceed, arguments: Any) -> Reply:
    """Take in new commits first. A hook never waits for that, and a failure is only logged."""
    is_serving, is_a_hook = call.workspace.is_serving, in_hook_step.get()
    is_unfinished = False
    try:
        follower = Follower.of(call) if is_serving or not is_a_hook else None
        if follower and follower.is_due():
            updating = in_background(follower.update)
            wait([updating], 0 if is_a_hook else _WAIT_SECONDS if is_serving else None)
            is_unfinished = not (is_a_hook or updating.done())
    except (GraphloreError, OSError) as error:
        logger.warning("new commits were not looked for: %s", error)
    reply = proceed(arguments)
    if is_unfinished and "degraded" in reply.data:
        lacks = [*reply.data["degraded"], _UNFINISHED]
        return reply.plus({"degraded": lacks}, f"degraded: {_UNFINISHED}")
    return reply


def without_copies(call: Call, project: Project, found: Retrieved) -> list[Ranked]:
    """Keep out of a timeline the imported memories that a copy of the same date replaced."""
    view = found.question.view
    if view.history or view.known_at:
        return found.ranked

    def is_a_copy(ranked: Ranked) -> bool:
        until = ranked.passage.until
        memory = until and until <= ranked.passage.at and project.memory(ranked.passage.memory)
        place = memory.body.get("found_in", {}) if memory else {}
        return bool(place.get("edited") or place.get("path") == ".")

    return [ranked for ranked in found.ranked if not is_a_copy(ranked)]
