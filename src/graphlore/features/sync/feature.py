"""What the sync feature adds to Graphlore."""

from graphlore.features.sync.push import push
from graphlore.features.sync.receive import receive
from graphlore.runtime.feature import Feature

FEATURE = Feature(
    name="sync",
    requires=["erasure", "memory", "privacy"],
    verbs=[push, receive],
)
