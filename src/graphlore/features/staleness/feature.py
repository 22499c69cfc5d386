"""What the staleness feature adds to Graphlore."""

from graphlore.features.memory.brief import brief
from graphlore.features.memory.correct import correct
from graphlore.features.memory.recall import recall
from graphlore.features.memory.remember import remember
from graphlore.features.memory.show import show
from graphlore.features.staleness.events import Anchored
from graphlore.features.staleness.extensions import (
    add_anchor_details,
    anchor_correction,
    anchor_memory,
    check_code,
    flag,
    reads_the_log,
    widen_recall,
)
from graphlore.features.staleness.former_names import FormerNames
from graphlore.features.staleness.projection import anchored_files, changes_of
from graphlore.features.staleness.tables import AnchorReducer, latest_anchor_field
from graphlore.features.staleness.verbs import anchored, confirm, reanchor, stale
from graphlore.index.memory_rules import EntitySource
from graphlore.runtime.amendment import Amendment
from graphlore.runtime.extension import Extension
from graphlore.runtime.feature import Feature

FEATURE = Feature(
    name="staleness",
    requires=["memory"],
    verbs=[stale, confirm, anchored, reanchor],
    events=[Anchored],
    reducers=[AnchorReducer()],
    project=changes_of,
    extends={
        remember: Extension("both", around=anchor_memory),
        correct: Extension("agent", around=anchor_correction),
        recall: Extension("both", around=widen_recall),
        brief: Extension("both", around=FormerNames("focus")),
        show: Extension(
            "both", around=FormerNames("id", takes_one_name=True), section=add_anchor_details
        ),
        reads_the_log: Extension("both", around=check_code, flag=flag),
    },
    provides=[
        EntitySource(lambda memory: anchored_files(memory.body)),
        Amendment(latest_anchor_field),
    ],
)
