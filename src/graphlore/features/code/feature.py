"""What the code feature adds to Graphlore."""

from graphlore.features.code.hooks import CODE_HOOKS
from graphlore.features.code.index import code_state, code_update, index
from graphlore.features.code.outline import memories_about, outline
from graphlore.features.code.projection import INDEXED, REMOVED, CodeFiles, changes_of
from graphlore.runtime.feature import Feature

FEATURE = Feature(
    name="code",
    requires=["privacy", "sync"],
    verbs=[outline, index, code_state, code_update, memories_about],
    event_types=frozenset({INDEXED, REMOVED}),
    reducers=[CodeFiles()],
    project=changes_of,
    hooks=CODE_HOOKS,
)
