"""What was learned, put to use: in the order of hits, their flags, and what is told unasked."""

from dataclasses import replace
from functools import partial
from typing import Any

from graphlore.learn import marks, notices, salience
from graphlore.learn.cues import setting_of, with_branch
from graphlore.learn.lessons import Lessons
from graphlore.log.event import Json
from graphlore.project import Project
from graphlore.recall.hits import Hit
from graphlore.recall.ranking import Ranked
from graphlore.recall.retrieval import Retrieved
from graphlore.verbs.verb import Call, Proceed, Reply, Verb


def use_lessons(verb: Verb[Any], call: Call, proceed: Proceed, arguments: Any) -> Reply:
    """A step. It leaves functions for the verb to call, and adds any notices to its reply."""
    with_branch(call)
    known: dict[str, Lessons] = {}  # by project, from the ranking, so that a recall looks up once
    call.rankers.append(partial(_reranked, call, getattr(arguments, "cues", None), known))
    call.markers.append(partial(_flagged, call, known if verb.name == "recall" else {}))
    call.sieves.append(partial(_worth_telling, call))
    notices.leave_to_hooks(call)
    reply = proceed(arguments)
    withdrawals = [lessons.last_withdrawal for lessons in known.values()]
    is_quiet = withdrawals and all(
        at is not None and not notices.is_recent(at) for at in withdrawals
    )
    return reply if is_quiet else notices.added_to(reply, verb, call, arguments)


def _reranked(
    call: Call, given: Json | None, known: dict[str, Lessons], project: Project, found: Retrieved
) -> list[Ranked]:
    question, by_id = found.question, {each.passage.memory: each for each in found.ranked}
    lessons = known[project.name] = Lessons(project, by_id, question.view.now)
    if not lessons:
        return found.ranked
    ranked = found.ranked
    if not (question.view.history or question.view.known_at):
        ranked = _without_repeats(lessons, by_id, is_dated=question.span is not None)
    rank_by = project.settings.rank_by
    cues = marks.cue_fingerprints(setting_of(call, given)) if "cues" in rank_by else set()
    ranked = [_favoured(each, lessons, rank_by, cues) for each in ranked]
    return sorted(ranked, key=lambda each: -round(each.score, 4))


def _without_repeats(lessons: Lessons, by_id: dict[str, Ranked], is_dated: bool) -> list[Ranked]:
    """Saying a thing again does not make it more recent, unless a time was asked about."""
    chosen = lessons.spokesmen(list(by_id), prefer_first=is_dated)
    kept = []
    for id, each in by_id.items():
        if id in chosen and not lessons.is_withdrawn_with_its_twin(id):
            sources = [by_id[other] for other in chosen[id] if lessons.of(other, marks.MERGED)]
            kept.append(replace(each, score=max(other.score for other in [each, *sources])))
    return kept


def _favoured(ranked: Ranked, lessons: Lessons, rank_by: tuple[str, ...], cues: set[int]) -> Ranked:
    id, shares = ranked.passage.memory, {}
    if doublings := lessons.strength(id, rank_by):
        if doublings > 0:
            shares["salience"] = salience.PER_DOUBLING * doublings * ranked.on_topic
        elif not (ranked.passage.pinned or lessons.of(id, marks.PROMOTED)):
            shares["salience"] = salience.PER_DOUBLING * doublings
    if cues and (alike := cues.intersection(mark.other for mark in lessons.of(id, marks.CUE))):
        shares["cues"] = salience.ALIKE_SETTING * len(alike) / len(cues) * ranked.on_topic
    return ranked.plus(shares) if shares else ranked


def _flagged(call: Call, known: dict[str, Lessons], hits: list[Hit]) -> list[Hit]:
    for name in {hit.project for hit in hits}:
        project = call.open(name) if name else call.project
        ids = {hit.memory.id for hit in hits if hit.project == name}
        lessons = known.get(project.name)
        if lessons is None:
            lessons = Lessons(project, ids, project.journal.present())
        if lessons:
            hits = [_with_flags(hit, lessons) if hit.project == name else hit for hit in hits]
    return hits


def _with_flags(hit: Hit, lessons: Lessons) -> Hit:
    id = hit.memory.id
    for mark in lessons.of(id, marks.DOUBTFUL, marks.ANSWERED):
        hit = hit.flagged(mark.sort) if mark.at <= lessons.now else hit
    is_disputed = salience.salience(lessons.strength(id, ["feedback"])) < salience.FLOOR
    return hit.flagged("disputed") if is_disputed else hit


def _worth_telling(call: Call, ids: list[str]) -> list[str]:
    project = call.project
    lessons = Lessons(project, ids, project.journal.present())
    if lessons:
        chosen = lessons.spokesmen(ids)
        ids = [id for id in ids if id in chosen and not lessons.of(id, marks.ANSWERED)]
        ids = [id for id in ids if not lessons.is_withdrawn_with_its_twin(id)]
    if not (ids and project.settings.fade):
        return ids
    saliences = lessons.saliences(ids)
    return [id for id in ids if saliences.get(id, 1) >= salience.FLOOR]
