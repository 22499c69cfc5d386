"""What the tracing feature adds to Graphlore."""

from graphlore.features.tracing.spans import trace_calls
from graphlore.features.tracing.verbs import trace
from graphlore.runtime.extension import Extension, every_verb
from graphlore.runtime.feature import Feature

FEATURE = Feature(
    name="tracing",
    requires=["privacy"],
    verbs=[trace],
    extends={every_verb: Extension("both", around=trace_calls)},
)
