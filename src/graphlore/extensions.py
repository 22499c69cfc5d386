"""The public names with which a feature is written. docs/development.md has an example.

Other modules may move from one release to the next, and these names stay here.
"""

from graphlore.hooks.event import Advice, HookEvent
from graphlore.index.journal import Reducer, Writer
from graphlore.log.event import Event
from graphlore.remote.client import Spooling
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.event_model import EventModel
from graphlore.runtime.extension import Extension, Proceed, every_verb
from graphlore.runtime.feature import Feature
from graphlore.runtime.hook_step import Hook, HookStep
from graphlore.runtime.verb import Arguments, Group, Verb, verb

__all__ = [
    "Advice",
    "Arguments",
    "Call",
    "Event",
    "EventModel",
    "Extension",
    "Feature",
    "Group",
    "Hook",
    "HookEvent",
    "HookStep",
    "Proceed",
    "Reducer",
    "Reply",
    "Spooling",
    "Verb",
    "Writer",
    "every_verb",
    "verb",
]
