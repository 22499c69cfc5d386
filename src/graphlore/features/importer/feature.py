"""Importer: the `import` verb and its built-in formats."""

from graphlore.features.erasure.rules import ErasureRules
from graphlore.features.importer.moves import Moves, PassagesMoved, cite_present_places
from graphlore.features.importer.readers.format import locate
from graphlore.features.importer.revise import revise
from graphlore.features.importer.tables import Sources
from graphlore.features.importer.verbs import import_
from graphlore.runtime.extension import Extension, every_verb
from graphlore.runtime.feature import Feature

FEATURE = Feature(
    name="importer",
    requires=["erasure", "memory", "privacy", "sync"],
    verbs=[import_, revise],
    events=[PassagesMoved],
    reducers=[Sources(), Moves()],
    extends={every_verb: Extension(flag=cite_present_places)},
    provides=[ErasureRules(source_name=lambda path: locate(path).name)],
)
