"""What the timestamps feature adds to Graphlore."""

from graphlore.features.admin.verify import verify
from graphlore.features.bundles.reports import TimestampChecker
from graphlore.features.timestamps.bundle_tokens import check_bundle_tokens
from graphlore.features.timestamps.events import LogTimestamped
from graphlore.features.timestamps.log_tokens import anchor_head, anchor_keep, check_anchors
from graphlore.features.timestamps.verbs import anchor
from graphlore.runtime.extension import Extension
from graphlore.runtime.feature import Feature

FEATURE = Feature(
    name="timestamps",
    requires=["admin", "bundles"],
    verbs=[anchor, anchor_head, anchor_keep],
    events=[LogTimestamped],
    extends={verify: Extension(section=check_anchors)},
    provides=[TimestampChecker(check_bundle_tokens)],
)
