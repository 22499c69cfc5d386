"""History: `import` reads a git repository's commits as memories, and new ones follow."""

from functools import partial

from graphlore.features.history.commits import read_history
from graphlore.features.history.documents import DOCUMENTS, DatedPassages
from graphlore.features.history.extensions import (
    answers_from_memory,
    follow_history,
    without_copies,
)
from graphlore.features.history.projection import author_of, changes_of
from graphlore.features.history.tables import ImportedCommits, link_change, match_commit
from graphlore.features.history.verbs import compare_commits, has_history
from graphlore.features.importer.records import HistoryReader
from graphlore.features.memory.recall import recall
from graphlore.features.sync.matching import Matcher
from graphlore.index.memory_rules import EntitySource
from graphlore.runtime.extension import Extension, every_verb
from graphlore.runtime.feature import Feature

FEATURE = Feature(
    name="history",
    requires=["code", "importer", "memory", "sync"],
    verbs=[has_history, compare_commits],
    reducers=[ImportedCommits(), DatedPassages()],
    project=changes_of,
    extends={
        answers_from_memory: Extension("agent", around=follow_history),
        every_verb: DOCUMENTS,
        recall: Extension(rank=without_copies),
    },
    provides=[
        EntitySource(author_of),
        HistoryReader(read_history),
        Matcher(lambda journal, log: partial(match_commit, journal, log), link_change),
    ],
)
