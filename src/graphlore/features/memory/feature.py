"""What the memory feature adds to Graphlore."""

from graphlore.features.memory import pins
from graphlore.features.memory.brief import brief
from graphlore.features.memory.brief_parts import PARTS
from graphlore.features.memory.correct import correct
from graphlore.features.memory.events import Pinned, Unpinned
from graphlore.features.memory.graph import entities, graph
from graphlore.features.memory.kinds import check_asked_kind, check_new_kind, filters_by_kind
from graphlore.features.memory.known_at import explain_early_date
from graphlore.features.memory.link import link
from graphlore.features.memory.pins import pin, unpin
from graphlore.features.memory.preferences import keep_personal, prefer
from graphlore.features.memory.recall import recall
from graphlore.features.memory.remember import remember
from graphlore.features.memory.retract import retract
from graphlore.features.memory.show import show
from graphlore.runtime.extension import Extension, every_verb
from graphlore.runtime.feature import Feature

FEATURE = Feature(
    name="memory",
    verbs=[
        recall,
        remember,
        brief,
        show,
        link,
        correct,
        retract,
        pin,
        unpin,
        prefer,
        graph,
        entities,
    ],
    events=[Pinned, Unpinned],
    reducers=[pins.PinReducer()],
    project=pins.changes_of,
    extends={
        every_verb: Extension("both", around=keep_personal, rank=pins.rank, flag=pins.flag),
        filters_by_kind: Extension(around=check_asked_kind),
        recall: Extension(section=explain_early_date),
        remember: Extension(around=check_new_kind),
    },
    provides=PARTS,
)
