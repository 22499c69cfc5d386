"""What the audit feature adds to Graphlore."""

from graphlore.features.audit.changes import diff, log
from graphlore.features.audit.replay import replay
from graphlore.features.audit.report import audit
from graphlore.runtime.feature import Feature

FEATURE = Feature(
    name="audit",
    verbs=[log, diff, replay, audit],
)
