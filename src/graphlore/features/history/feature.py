"""What the history feature adds to Graphlore."""

from graphlore.features.history.versions import Commits
from graphlore.runtime.feature import Feature

FEATURE = Feature(
    name="history",
    requires=["importer", "sync"],
    reducers=[Commits()],
)
