"""What the relations feature adds to Graphlore."""

from graphlore.features.relations.known_names import locate_known_names
from graphlore.features.relations.projection import changes_of, names_of
from graphlore.index.memory_rules import EntitySource
from graphlore.runtime.extension import Extension, every_verb
from graphlore.runtime.feature import Feature

FEATURE = Feature(
    name="relations",
    project=changes_of,
    extends={every_verb: Extension(annotate=locate_known_names)},
    provides=[EntitySource(names_of)],
)
