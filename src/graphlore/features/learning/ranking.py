"""What was learned, put to use: in the order of hits, their flags, and what is told unasked."""

from dataclasses import dataclass, field, replace
from typing import Any

from graphlore.features.learning import fingerprints, notices, salience, tables
from graphlore.features.learning.cues import setting_of, with_branch
from graphlore.features.learning.lessons import Lessons
from graphlore.log.event import Json
from graphlore.recall.hits import Hit
from graphlore.recall.ranking import Ranked
from graphlore.recall.retrieval import Retrieved
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.extension import Proceed
from graphlore.runtime.project import Project


@dataclass
class _Asked:
    """What one call's functions share."""

    cues: Json | None = None
    lessons: dict[str, Lessons] = field(default_factory=dict)  # by project, from the ranking
    ranked: set[str] = field(default_factory=set)  # the memories that those are about


def _asked(call: Call) -> _Asked:
    return _Asked()


def note_cues(call: Call, proceed: Proceed, arguments: Any) -> Reply:
    """Keep the branch and the given cues for the ranking."""
    with_branch(call)
    call.state(_asked).cues = getattr(arguments, "cues", None)
    return proceed(arguments)


def add_notices(call: Call, arguments: Any, reply: Reply) -> Reply:
    """Tell the agent of memories that it was shown, and that have since been withdrawn."""
    known = call.state(_asked).lessons
    lessons = known.get(call.project.name) if known else None
    last_withdrawal = None if lessons is None else lessons.last_withdrawal
    return notices.added_to(reply, call, arguments, last_withdrawal)


def rank(call: Call, project: Project, found: Retrieved) -> list[Ranked]:
    given, known = call.state(_asked).cues, call.state(_asked).lessons
    question, by_id = found.question, {each.passage.memory: each for each in found.ranked}
    lessons = known[project.name] = Lessons(project, by_id, question.view.now)
    call.state(_asked).ranked.update(by_id)
    if not lessons:
        return found.ranked
    if not (question.view.history or question.view.known_at):
        _drop_repeats(lessons, by_id, is_dated=question.span is not None)
    rank_by = project.settings.rank_by
    cues = fingerprints.of_cues(setting_of(call, given)) if "cues" in rank_by else set()
    if cues or any(sort in rank_by for sort in tables.STRENGTHS):
        by_id |= {id: _favoured(by_id[id], lessons, rank_by, cues) for id in by_id if id in lessons}
    return sorted(by_id.values(), key=lambda each: -round(each.score, 4))


def _drop_repeats(lessons: Lessons, by_id: dict[str, Ranked], is_dated: bool) -> None:
    """Saying a thing again does not make it more recent, unless a time was asked about."""
    for id, shown in lessons.spoken_for(list(by_id), prefer_first=is_dated).items():
        dropped = by_id.pop(id)
        if shown and lessons.of(id, tables.MERGED) and dropped.score > by_id[shown].score:
            by_id[shown] = replace(by_id[shown], score=dropped.score)


def _favoured(ranked: Ranked, lessons: Lessons, rank_by: tuple[str, ...], cues: set[int]) -> Ranked:
    id, shares = ranked.passage.memory, {}
    if doublings := lessons.strength(id, rank_by):
        if doublings > 0:
            shares["salience"] = salience.PER_DOUBLING * doublings * ranked.on_topic
        elif not (ranked.passage.pinned or lessons.of(id, tables.PROMOTED)):
            shares["salience"] = salience.PER_DOUBLING * doublings
    if cues and (alike := cues.intersection(mark.other for mark in lessons.of(id, tables.CUE))):
        shares["cues"] = salience.ALIKE_SETTING * len(alike) / len(cues) * ranked.on_topic
    return ranked.plus(shares) if shares else ranked


def flag(call: Call, hits: list[Hit]) -> list[Hit]:
    known = call.state(_asked).lessons
    for name in {hit.project for hit in hits}:
        project = call.open(name) if name else call.project
        ids = {hit.memory.id for hit in hits if hit.project == name}
        lessons = known.get(project.name)
        if lessons is None or not ids <= call.state(_asked).ranked:
            lessons = Lessons(project, ids, project.journal.present())
        if lessons:
            hits = [_with_flags(hit, lessons) if hit.project == name else hit for hit in hits]
    return hits


def _with_flags(hit: Hit, lessons: Lessons) -> Hit:
    if (id := hit.memory.id) not in lessons:
        return hit
    for mark in lessons.of(id, tables.DOUBTFUL, tables.ANSWERED):
        hit = hit.flagged(mark.sort) if mark.at <= lessons.now else hit
    is_disputed = salience.salience(lessons.strength(id, ["feedback"])) < salience.FLOOR
    return hit.flagged("disputed") if is_disputed else hit


def worth_telling(call: Call, ids: list[str]) -> list[str]:
    project = call.project
    lessons = Lessons(project, ids, project.journal.present())
    if lessons:
        hidden = lessons.spoken_for(ids)
        ids = [id for id in ids if id not in hidden and not lessons.of(id, tables.ANSWERED)]
    if not (ids and project.settings.fade):
        return ids
    saliences = lessons.saliences(ids)
    return [id for id in ids if saliences.get(id, 1) >= salience.FLOOR]
