"""What this package adds to each list of the catalog."""

from typing import Any

from graphlore.curate.inbox import inbox
from graphlore.curate.neighbourhood import entities, graph
from graphlore.curate.pins import heed_pins, pin, unpin
from graphlore.curate.plans import mission_show
from graphlore.curate.sessions import sessions
from graphlore.curate.skills import skill_show
from graphlore.curate.usage import usage, whoami
from graphlore.verbs.verb import Step, Verb

VERBS: list[Verb[Any]] = [pin, unpin, graph, entities, inbox, sessions, usage, whoami]
VERBS += [mission_show, skill_show]
STEPS: list[Step] = [heed_pins]
