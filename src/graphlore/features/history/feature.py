"""History: `import` reads a git repository's commits as memories."""

from functools import partial

from graphlore.features.history.commits import read_history
from graphlore.features.history.tables import ImportedCommits, match_commit
from graphlore.features.importer.records import HistoryReader
from graphlore.features.sync.matching import Matcher
from graphlore.runtime.feature import Feature

FEATURE = Feature(
    name="history",
    requires=["importer", "sync"],
    reducers=[ImportedCommits()],
    provides=[
        HistoryReader(read_history),
        Matcher(lambda journal, log: partial(match_commit, journal, log)),
    ],
)
