"""Run a search: bring the store up to date, rank, and read the best memories from the log.

If nothing was written since the store was last seen, it is not asked for its cursor first. The
lanes bring that back, and only if it is not as assumed is the search made again.
"""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice

from graphlore import metrics
from graphlore.errors import ModelUnavailable, StoreUnavailable
from graphlore.recall.confidence import Confidence
from graphlore.recall.episodes import Match, match_episodes, with_episodes
from graphlore.recall.hits import Hit, admitted, read_hits
from graphlore.recall.matched_sentence import SentenceMatcher
from graphlore.recall.outdated import COMPARED, with_updates
from graphlore.recall.ranking import Ranked, check_signal_names
from graphlore.recall.reranker import RERANKED, reranked
from graphlore.recall.retrieval import Retrieved, retrieve
from graphlore.runtime.project import Project, Readiness
from graphlore.store.contract import View
from graphlore.util.progress import Progress, silent

Ranker = Callable[[Project, Retrieved], list[Ranked]]  # lets a feature reorder the results
REQUEST = "request"  # the signal with which a feature marks a hit that only asks

_ANSWERS = 0.45  # the cosine of a hit that may be the answer by itself


@dataclass
class Answer:
    hits: list[Hit] = field(default_factory=list)
    confidence: Confidence = field(default_factory=Confidence)
    degraded: list[str] = field(default_factory=list)
    retrieved: Retrieved | None = None  # None if the store could not be asked
    episodes: list[Match] = field(default_factory=list)  # best first


def search(
    project: Project,
    query: str,
    about: Sequence[str],
    view: View,
    limit: int,
    progress: Progress = silent,
    rankers: Sequence[Ranker] = (),
) -> Answer:
    """Search one project. The caller must have just refreshed its journal."""
    started = time.monotonic()
    check_signal_names(project.settings.signals_off)
    project.warm_up()
    find = partial(retrieve, project, query, about, view, limit)
    try:
        answer = project.query_store(partial(_search, project, find, limit, progress, rankers))
    except StoreUnavailable as error:
        answer = Answer(degraded=[f"not searched: {error}"])
    metrics.objective("hybrid", time.monotonic() - started, degraded=bool(answer.degraded))
    return answer


def _search(
    project: Project,
    find: Callable[[], Retrieved],
    limit: int,
    progress: Progress,
    rankers: Sequence[Ranker],
) -> Answer:
    answer = Answer()
    try:
        with project.journal.one_connection():
            if found := _as_last_seen(project, find):
                answer.degraded = project.warnings()
            else:
                found = _after_catching_up(project, find, progress, answer)
            if found:
                _complete(answer, project, found, limit, rankers)
    except StoreUnavailable as error:
        answer.degraded.append(f"not searched: {error}")
    answer.degraded = list(dict.fromkeys(answer.degraded))
    return answer


def _as_last_seen(project: Project, find: Callable[[], Retrieved]) -> Retrieved | None:
    """What the store finds as it is. None if it must catch up, or is not as it was last seen."""
    if assumed := project.assumed_cursor():
        with suppress(StoreUnavailable):  # catching up meets the fault again, and names it
            found = find()
            seen = found.gathered.cursor or project.store.cursor()
            if project.projector.has_kept(assumed, seen) and not _was_emptied(project, found):
                return found
    return None


def _after_catching_up(
    project: Project, find: Callable[[], Retrieved], progress: Progress, answer: Answer
) -> Retrieved | None:
    while True:
        ready = project.prepare_read(progress)
        answer.degraded, resets = ready.lacks, project.projector.resets
        if not ready.store:
            return None
        found = find()
        was_reset = project.projector.resets != resets or _was_remade(project, ready, found)
        if not (was_reset or _was_emptied(project, found)):
            return found
        project.projector.cursor()  # read it again, since the cached one is from before the reset


def _was_remade(project: Project, ready: Readiness, found: Retrieved) -> bool:
    """Whether another process began the store anew while the lanes ran."""
    before = ready.cursor
    if before is None or found.gathered.lacks:  # the reply does not claim to be whole
        return False
    now = found.gathered.cursor or project.store.cursor()
    return now is None or not now.continues(before)


def _was_emptied(project: Project, found: Retrieved) -> bool:
    return not found.ranked and project.projector.start_over_if_emptied()


def _complete(
    answer: Answer, project: Project, found: Retrieved, limit: int, rankers: Sequence[Ranker]
) -> None:
    """Let episodes and the features reorder what was found, and read the best from the log."""
    answer.episodes = match_episodes(found)
    answer.retrieved = found = with_episodes(found, answer.episodes)
    for ranker in rankers:
        answer.retrieved = found = _reordered(found, ranker(project, found))
    answer.degraded += found.gathered.lacks
    if hits := _best_hits(project, found, limit, answer.degraded):
        answer.hits, answer.confidence = hits[:limit], found.confidence
        answer.retrieved = _with_updates_ranked(found, hits)


def _reordered(found: Retrieved, ranked: list[Ranked]) -> Retrieved:
    """Apply a ranker's order. If it demoted a request, `likely` needs a close new first hit."""
    sure, asking = found.confidence, {r.passage.memory for r in ranked if REQUEST in dict(r.added)}
    if sure.label == "likely" and asking and found.ranked[0].passage.memory in asking:
        first = ranked[0].passage
        if first.memory in asking or (first.similarity or 0) < _ANSWERS:
            sure = sure._replace(label="possible", chance=min(sure.chance, 0.5))
    return replace(found, ranked=ranked, confidence=sure)


def merged(answers: dict[str, Answer], limit: int) -> Answer:
    """Merge the answers of several projects. Each hit names its project."""
    surest = max(
        answers.values(), key=lambda a: (a.confidence.label != "unlikely", a.confidence.chance)
    )
    # A score is relative to its own project, where even a poor match may be the best.
    hits = [
        replace(hit, project=name, score=hit.score + _level(answer) - _level(surest))
        for name, answer in answers.items()
        if answer.confidence.label != "unlikely" or answer is surest
        for hit in answer.hits
    ]
    degraded = [f"{name}: {lack}" for name, answer in answers.items() for lack in answer.degraded]
    return replace(surest, hits=sorted(hits, key=lambda h: -h.score)[:limit], degraded=degraded)


def _level(answer: Answer) -> float:
    """The offset that makes an answer's scores comparable with another project's.

    With it, the score of the best hit depends only on the answer's confidence.
    """
    best = max((hit.score for hit in answer.hits), default=0)
    return 2 * math.log(answer.confidence.chance + 1e-3) - best


def _best_hits(project: Project, found: Retrieved, limit: int, degraded: list[str]) -> list[Hit]:
    wanted = max(limit, RERANKED if project.reranker else COMPARED)
    hits = list(islice(_hits(project, found, wanted, degraded), wanted))
    if project.reranker:
        try:
            hits = reranked(project.reranker, found.question.text, hits)
        except ModelUnavailable as error:
            degraded.append(f"not reranked: {error}")
    return _with_changes_marked(project, hits, found)


def _hits(project: Project, found: Retrieved, at_once: int, degraded: list[str]) -> Iterator[Hit]:
    view = found.question.view
    matcher = SentenceMatcher(found.question, project.embedder, found.gathered.probe)
    for start in range(0, len(found.ranked), at_once):
        batch = found.ranked[start : start + at_once]
        hits = read_hits(project, [ranked.passage.memory for ranked in batch], view.now)
        for ranked in batch:
            hit = hits.get(ranked.passage.memory)
            if hit is None:
                degraded += project.journal.damage_among([ranked.passage.memory])
            # The store may lag behind the log, but what is withdrawn is never served as current.
            elif "retracted" not in hit.flags or view.history or view.known_at:
                hit = hit.cut_to(hit.memory.shown_for(ranked.passage.id))
                # Matching the sentences of every turn and commit would slow each answer down.
                its_matcher = matcher if hit.memory.is_note or ranked is found.ranked[0] else None
                yield replace(
                    hit, score=ranked.score, signals=ranked.signals(), matcher=its_matcher
                )


def _with_changes_marked(project: Project, hits: list[Hit], found: Retrieved) -> list[Hit]:
    """Flag outdated hits, and put newer values first unless the question is about the past."""
    question = found.question
    marked = admitted(with_updates(project, hits, question.view), question.view)
    is_over = question.span and question.span.end < question.view.now
    if not (is_over or question.shape.about_the_past):
        return marked
    outdated = {hit.memory.id for hit in marked if "outdated" in hit.flags}
    return [hit.flagged("outdated") if hit.memory.id in outdated else hit for hit in hits]


def _with_updates_ranked(found: Retrieved, hits: list[Hit]) -> Retrieved:
    """An update is as relevant as the fact that it revises, so it takes over that one's match."""
    updates = defaultdict(list)
    for hit in hits:
        if hit.update:
            updates[hit.memory.id].append(hit.update.memory.id)
        if hit.found_through:
            updates[hit.found_through].append(hit.memory.id)
    if not updates:
        return found
    ranked: dict[str, Ranked] = {}
    for each in found.ranked:
        for id in updates.get(each.passage.memory, ()):
            ranked.setdefault(id, replace(each, passage=each.passage._replace(id=id, memory=id)))
        ranked.setdefault(each.passage.memory, each)
    return replace(found, ranked=list(ranked.values()))
