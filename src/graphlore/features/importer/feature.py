"""What the importer feature adds to Graphlore."""

from graphlore.features.erasure.rules import ErasureRules
from graphlore.features.importer.editions import Sources
from graphlore.features.importer.readers.format import locate
from graphlore.features.importer.revisions import revise
from graphlore.features.importer.verbs import import_
from graphlore.runtime.feature import Feature

FEATURE = Feature(
    name="importer",
    requires=["erasure", "memory", "privacy", "sync"],
    verbs=[import_, revise],
    reducers=[Sources()],
    provides=[ErasureRules(source_name=lambda path: locate(path).name)],
)
