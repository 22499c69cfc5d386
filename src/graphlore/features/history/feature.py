"""History: `import` reads a git repository's commits as memories."""

from functools import partial

from graphlore.features.history.commits import read_history
from graphlore.features.history.projection import author_of, changes_of
from graphlore.features.history.tables import ImportedCommits, match_commit
from graphlore.features.importer.records import HistoryReader
from graphlore.features.sync.matching import Matcher
from graphlore.index.memory_rules import EntitySource
from graphlore.runtime.feature import Feature

FEATURE = Feature(
    name="history",
    requires=["importer", "sync"],
    reducers=[ImportedCommits()],
    project=changes_of,
    provides=[
        EntitySource(author_of),
        HistoryReader(read_history),
        Matcher(lambda journal, log: partial(match_commit, journal, log)),
    ],
)
