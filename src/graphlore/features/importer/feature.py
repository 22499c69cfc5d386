"""What the importer feature adds to Graphlore."""

from graphlore.features.importer.editions import Sources
from graphlore.features.importer.revisions import revise
from graphlore.features.importer.verbs import import_
from graphlore.runtime.feature import Feature

FEATURE = Feature(
    name="importer",
    requires=["memory", "privacy", "sync"],
    verbs=[import_, revise],
    reducers=[Sources()],
)
