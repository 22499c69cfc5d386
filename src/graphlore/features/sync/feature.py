"""Sync: `push`, and the service that applies what `push` and `import` send."""

from graphlore.features.sync.push import push
from graphlore.features.sync.receive import receive
from graphlore.features.sync.twins import ERASURE_RULES
from graphlore.runtime.feature import Feature

FEATURE = Feature(
    name="sync",
    requires=["erasure", "memory", "privacy"],
    verbs=[push, receive],
    provides=[ERASURE_RULES],
)
