"""What the staleness feature adds to Graphlore."""

from graphlore.features.memory.remember import remember
from graphlore.features.staleness.events import ANCHORED, Anchors, changes_of, latest_anchor_field
from graphlore.features.staleness.extensions import anchor_memory, flag, follow_git, reads_the_log
from graphlore.features.staleness.verbs import anchored, confirm, reanchor, stale
from graphlore.runtime.amendment import Amendment
from graphlore.runtime.extension import Extension
from graphlore.runtime.feature import Feature

FEATURE = Feature(
    name="staleness",
    requires=["memory"],
    verbs=[stale, confirm, anchored, reanchor],
    event_types=frozenset({ANCHORED}),
    reducers=[Anchors()],
    project=changes_of,
    extends={
        remember: Extension("both", around=anchor_memory),
        reads_the_log: Extension("both", around=follow_git, flag=flag),
    },
    provides=[Amendment(latest_anchor_field)],
)
