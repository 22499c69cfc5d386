"""What the code feature adds to Graphlore."""

from graphlore.features.code.events import FileIndexed, FileRemoved
from graphlore.features.code.hooks import CODE_HOOKS
from graphlore.features.code.index import code_state, code_update, index
from graphlore.features.code.outline import memories_about, outline
from graphlore.features.code.projection import LABELS, changes_of
from graphlore.features.code.tables import CodeReducer
from graphlore.runtime.feature import Feature

FEATURE = Feature(
    name="code",
    requires=["privacy", "sync"],
    verbs=[outline, index, code_state, code_update, memories_about],
    events=[FileIndexed, FileRemoved],
    reducers=[CodeReducer()],
    project=changes_of,
    labels=LABELS,
    hooks=CODE_HOOKS,
)
