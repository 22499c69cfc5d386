"""How a feature changes the calls of other features' verbs."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

from graphlore.reply import Reply

if TYPE_CHECKING:
    from graphlore.index.journal import Writer
    from graphlore.log.event import Json
    from graphlore.recall.hits import Hit
    from graphlore.recall.ranking import Ranked
    from graphlore.recall.retrieval import Retrieved
    from graphlore.runtime.call import Call
    from graphlore.runtime.project import Project
    from graphlore.runtime.verb import Verb

Proceed = Callable[[Any], Reply]  # runs the rest of the call with the given arguments


@dataclass(frozen=True)
class Extension:
    """Functions that take part in a call. Each is optional, and gets the call first.

    With a team server, a call passes through two processes: the one beside the agent, and the one
    that has the log. `runs` says which of them uses the extension. With no server they are one.
    """

    runs: Literal["agent", "log", "both"] = "log"
    # Runs in place of the call. It may change the arguments that it passes to `proceed`.
    around: Callable[[Call, Proceed, Any], Reply] | None = None
    # Adds to the reply, given the arguments.
    section: Callable[[Call, Any, Reply], Reply] | None = None
    # Reorders what a search found.
    rank: Callable[[Call, Project, Retrieved], list[Ranked]] | None = None
    # Adds flags to hits before they are fitted into the token budget.
    flag: Callable[[Call, list[Hit]], list[Hit]] | None = None
    # Of some memories' ids, returns those that an agent may be shown without asking.
    select: Callable[[Call, list[str]], list[str]] | None = None
    # Returns more links for a new memory, given its agent, links and body. The log is locked.
    annotate: Callable[[Call, Writer, str, Json, Json], Json] | None = None

    def runs_in(self, call: Call) -> bool:
        return {"agent": call.is_beside_the_agent, "log": call.has_log, "both": True}[self.runs]


def every_verb(verb: Verb[Any]) -> bool:
    """The key in `Feature.extends` for an extension that concerns all verbs."""
    return True


def wrapped(run: Proceed, call: Call, extensions: Sequence[Extension]) -> Proceed:
    """Put the extensions around `run`. The first is the outermost, so its section comes last."""
    for extension in reversed(extensions):
        if extension.around:
            run = partial(extension.around, call, run)
        if extension.section:
            run = partial(_with_section, extension.section, call, run)
    return run


def _with_section(
    section: Callable[[Call, Any, Reply], Reply], call: Call, run: Proceed, arguments: Any
) -> Reply:
    return section(call, arguments, run(arguments))
