"""A feature's part in the hooks. A feature lists its steps in `Feature.hooks`."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from graphlore.hooks.event import Action, Advice, HookEvent, Moment
from graphlore.hooks.mailbox import Mailbox
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.verb import Verb


@dataclass(frozen=True)
class Hook:
    """One event, as a step gets it. A step always runs beside the agent."""

    event: HookEvent
    call: Call
    mailbox: Mailbox
    # Kept as JSON between one agent's events, and emptied when its context is compacted or
    # cleared. Use a key of your own, and keep no user's text. A deferred step's are not kept.
    notes: dict[str, Any]
    deadline: float  # Unix seconds; advice that comes later is not delivered

    @property
    def root(self) -> Path:
        """The checkout."""
        return self.mailbox.root

    def ask(self, verb: Verb[Any], **arguments: Any) -> Reply:
        """Call a verb, here or on the team server."""
        return verb.call(self.call.workspace, arguments)


def _always(call: Call) -> bool:
    return True


@dataclass(frozen=True)
class HookStep:
    name: str  # for people, such as "skill check"
    moments: Collection[Moment]
    run: Callable[[Hook], Advice | None]
    actions: Collection[Action] = ()  # only these tool calls; by default, any event
    # False while the feature is not in use. Or strings, of which one must occur in a tool's paths
    # or command, in any letter case. Asked again when the log, settings or git's index change.
    watches: Callable[[Call], bool | Collection[str]] = _always
    # It has nothing to say, so nobody waits: it runs when the event is taken from the inbox,
    # perhaps twice. Events from before a tool never go there.
    deferred: bool = False
    retried: bool = False  # if it is deferred and cannot write, the event stays in the inbox
    guards: bool = False  # if it fails or is too slow, the tool is denied
