"""A whole search: catch up, gather, rank, and read the best memories from the log."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from graphlore import metrics
from graphlore.errors import StoreUnavailable
from graphlore.progress import Progress, silent
from graphlore.project import Project
from graphlore.projection import ledger
from graphlore.recall.confidence import confidence
from graphlore.recall.hits import Hit, read_hit
from graphlore.recall.lanes import LANE_WIDTH, Gathered, gather
from graphlore.recall.question import Question, read_question
from graphlore.recall.ranking import Ranked, rank
from graphlore.store.contract import View


@dataclass
class Answer:
    question: Question
    hits: list[Hit] = field(default_factory=list)
    confidence: str = "unlikely"
    degraded: list[str] = field(default_factory=list)
    gathered: Gathered = field(default_factory=Gathered)
    searched: bool = False


def search(
    project: Project,
    query: str,
    about: Sequence[str],
    view: View,
    limit: int,
    progress: Progress = silent,
) -> Answer:
    started = time.monotonic()
    if project.embedder:
        project.embedder.warm_up()
    ready = project.prepare_read(progress)
    with project.journal.reading() as db:
        answer = Answer(read_question(db, query, about, view), degraded=ready.lacks)
    if ready.store:
        try:
            _fill(answer, project, limit)
            if not answer.gathered.passages and project.graph.start_over_if_emptied():
                return search(project, query, about, view, limit, progress)
        except StoreUnavailable as error:
            answer.degraded.append(f"not searched: {error}")
    answer.degraded = list(dict.fromkeys(answer.degraded))
    metrics.objective("hybrid", time.monotonic() - started, degraded=bool(answer.degraded))
    return answer


def _fill(answer: Answer, project: Project, limit: int) -> None:
    off, question = project.settings.signals_off, answer.question
    answer.gathered = gather(project.store, project.embedder, question, max(LANE_WIDTH, limit), off)
    answer.degraded += answer.gathered.lacks
    answer.searched = True
    kept: list[Ranked] = []
    for ranked in rank(question, answer.gathered, off):
        if len(kept) == limit:
            break
        if hit := _read(project, ranked, question.view, answer.degraded):
            answer.hits.append(hit)
            kept.append(ranked)
    answer.confidence = confidence(question, kept)


def _read(project: Project, ranked: Ranked, view: View, degraded: list[str]) -> Hit | None:
    id = ranked.passage.memory
    hit = read_hit(project, id, view.now)
    if hit is None:
        with project.journal.reading() as db:
            standing = ledger.standing(db, id)
        if standing and not standing.tombstone:
            degraded.append(f"event {standing.seq} is damaged and left out; run `graphlore verify`")
        return None
    # The store may lag behind the log, but what is withdrawn must never be served as current.
    if "retracted" in hit.flags and not (view.history or view.known_at):
        return None
    passage = ranked.passage.text
    if passage != hit.text.strip() and passage in hit.text:
        hit = hit.cut_to(passage)
    return replace(hit, score=ranked.score, signals=ranked.signals)
