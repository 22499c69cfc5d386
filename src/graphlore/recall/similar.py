"""Find the current memories that a new one may repeat or contradict."""

from functools import partial

from graphlore.embed.embedder import Embedder
from graphlore.recall.hits import Hit, read_hit
from graphlore.recall.lanes import Effort, gather
from graphlore.recall.question import read_question
from graphlore.runtime.project import Project
from graphlore.store.contract import View
from graphlore.store.passage import Passage
from graphlore.text.passages import PASSAGE_CHARS
from graphlore.text.terms import STOP_TERMS, query_terms
from graphlore.util.threads import in_background

# These are for questions only.
_OFF = ("notes", "exact", "traversal", "spread", "date", "timeline", "speaker", "episodes")
# Similar texts share their rare words, so few postings are enough.
_EFFORT = Effort(width=10, most_postings=2000, embed=Embedder.new_passage)
_MOST = 3
_ALIKE_COSINE = 0.6
_ALIKE_OVERLAP = 0.4


def start_embedding(project: Project, text: str) -> None:
    """Begin the slowest part of the search, while the memory is being written.

    The write may yet be refused, so nothing is sent to an endpoint.
    """
    if (embedder := project.embedder) and not embedder.is_endpoint and embedder.is_ready(0):
        in_background(partial(embedder.new_passage, text[:PASSAGE_CHARS]))


def similar_memories(project: Project, text: str, besides: list[str], agent: str) -> list[Hit]:
    now, text = project.journal.present(), text[:PASSAGE_CHARS]
    with project.journal.reading() as db:
        question = read_question(db, text, (), View(as_of=now, now=now, agent=agent), _OFF)
    found = gather(project, question, _EFFORT, _OFF)
    terms = set(query_terms(text))

    def likeness(passage: Passage) -> float:
        """At least 1 when it is alike in meaning or in words."""
        theirs = set(passage.terms.split()) - STOP_TERMS
        overlap = len(terms & theirs) / max(1, len(terms | theirs))
        return max(overlap / _ALIKE_OVERLAP, (passage.similarity or 0) / _ALIKE_COSINE)

    alike = sorted((p for p in found.passages if likeness(p) >= 1), key=likeness, reverse=True)
    ids = dict.fromkeys(p.memory for p in alike if p.memory not in besides and p.kind != "link")
    hits = filter(None, (read_hit(project, id, now) for id in list(ids)[:_MOST]))
    return [hit for hit in hits if hit.is_current]
