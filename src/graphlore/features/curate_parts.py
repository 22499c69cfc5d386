"""What this package adds to each list of the catalog."""

from typing import Any

from graphlore.features.admin.usage import usage, whoami
from graphlore.features.memory.graph import entities, graph
from graphlore.features.memory.pins import heed_pins, pin, unpin
from graphlore.features.missions.verbs.inbox import inbox
from graphlore.features.missions.verbs.plan import mission_show
from graphlore.features.sessions.session_list import sessions
from graphlore.features.skills.show import skill_show
from graphlore.runtime.verb import Step, Verb

VERBS: list[Verb[Any]] = [pin, unpin, graph, entities, inbox, sessions, usage, whoami]
VERBS += [mission_show, skill_show]
STEPS: list[Step] = [heed_pins]
