"""What the erasure feature adds to Graphlore."""

from graphlore.features.erasure.extensions import erase_beside_the_agent, finish_erasures
from graphlore.features.erasure.verbs import forget
from graphlore.runtime.extension import Extension, every_verb
from graphlore.runtime.feature import Feature

FEATURE = Feature(
    name="erasure",
    verbs=[forget],
    extends={
        every_verb: Extension("both", around=finish_erasures),
        forget: Extension("agent", around=erase_beside_the_agent),
    },
)
