"""What the overview feature adds to Graphlore."""

from graphlore.features.memory.brief import brief
from graphlore.features.overview.documents import Documents
from graphlore.features.overview.parts import PARTS, enclose_manifests
from graphlore.runtime.extension import Extension
from graphlore.runtime.feature import Feature

FEATURE = Feature(
    name="overview",
    requires=["memory"],
    reducers=[Documents()],
    extends={brief: Extension("agent", around=enclose_manifests)},
    provides=PARTS,
)
