"""What the answers feature adds to Graphlore."""

from graphlore.features.answers.card import show_card
from graphlore.features.answers.gone_files import mark_gone_files
from graphlore.features.answers.neighbourhood import add_code_edges, add_near_files
from graphlore.features.answers.recall import answer_exactly
from graphlore.features.answers.why import explain_code
from graphlore.features.learning.causes import why
from graphlore.features.memory.graph import entities, graph
from graphlore.features.memory.recall import recall
from graphlore.features.memory.show import show
from graphlore.runtime.extension import Extension
from graphlore.runtime.feature import Feature

FEATURE = Feature(
    name="answers",
    requires=["code", "history", "learning", "memory", "overview", "privacy", "staleness"],
    extends={
        recall: Extension("both", around=answer_exactly, flag=mark_gone_files),
        show: Extension("both", around=show_card),
        graph: Extension(around=add_code_edges),
        entities: Extension(section=add_near_files),
        why: Extension("both", around=explain_code),
    },
)
