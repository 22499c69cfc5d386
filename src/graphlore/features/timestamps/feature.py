"""Timestamps: `anchor`, and the checks of its tokens in `verify` and `export verify`."""

from graphlore.features.admin.verify import verify
from graphlore.features.bundles.reports import TimestampChecker
from graphlore.features.timestamps.bundle_tokens import check_bundle_tokens
from graphlore.features.timestamps.events import LogTimestamped
from graphlore.features.timestamps.log_tokens import anchor_head, anchor_keep, check_log_tokens
from graphlore.features.timestamps.verbs import anchor
from graphlore.runtime.extension import Extension
from graphlore.runtime.feature import Feature

FEATURE = Feature(
    name="timestamps",
    requires=["admin", "bundles"],
    verbs=[anchor, anchor_head, anchor_keep],
    events=[LogTimestamped],
    extends={verify: Extension(section=check_log_tokens)},
    provides=[TimestampChecker(check_bundle_tokens)],
)
