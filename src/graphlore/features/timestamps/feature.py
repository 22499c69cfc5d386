"""What the timestamps feature adds to Graphlore."""

from graphlore.features.admin.verify import verify
from graphlore.features.timestamps.heads import ANCHORED, anchor_head, anchor_keep, check_anchors
from graphlore.features.timestamps.verbs import anchor
from graphlore.runtime.extension import Extension
from graphlore.runtime.feature import Feature

FEATURE = Feature(
    name="timestamps",
    requires=["admin", "bundles"],
    verbs=[anchor, anchor_head, anchor_keep],
    event_types=frozenset({ANCHORED}),
    extends={verify: Extension(section=check_anchors)},
)
