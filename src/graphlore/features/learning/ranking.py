"""Applies marks to a search: reorders hits, flags them, and hides faded memories from hooks."""

from dataclasses import dataclass, field, replace
from heapq import nlargest
from typing import Any

from graphlore.features.learning import fingerprints, notices, salience, tables
from graphlore.features.learning.cues import cues_of_call, enclose_branch
from graphlore.features.learning.marks import MemoryMarks
from graphlore.log.event import Json
from graphlore.recall.hits import Hit
from graphlore.recall.ranking import Ranked
from graphlore.recall.retrieval import Retrieved
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.extension import Extension, Proceed
from graphlore.runtime.project import Project


@dataclass
class _CallState:
    """What one call's functions share."""

    cues: Json | None = None
    marks: dict[str, MemoryMarks] = field(default_factory=dict)  # by project, from the ranking
    ranked: set[str] = field(default_factory=set)  # the memories that those are about


def _call_state(call: Call) -> _CallState:
    return _CallState()


def note_cues(call: Call, proceed: Proceed, arguments: Any) -> Reply:
    """Keep the branch and the given cues for the ranking."""
    enclose_branch(call)
    call.state(_call_state).cues = getattr(arguments, "cues", None)
    return proceed(arguments)


def add_notices(call: Call, arguments: Any, reply: Reply) -> Reply:
    """Tell the agent of memories that it was shown, and that have since been withdrawn."""
    known = call.state(_call_state).marks
    marks = known.get(call.project.name) if known else None
    last_withdrawal = None if marks is None else marks.last_withdrawal
    return notices.added_to(reply, call, arguments, last_withdrawal)


def rank(call: Call, project: Project, found: Retrieved) -> list[Ranked]:
    given, known = call.state(_call_state).cues, call.state(_call_state).marks
    question, by_id = found.question, {each.passage.memory: each for each in found.ranked}
    marks = known[project.name] = MemoryMarks(project, by_id, question.view.now)
    call.state(_call_state).ranked.update(by_id)
    if not marks:
        return found.ranked
    if not (question.view.history or question.view.known_at):
        _drop_repeats(marks, by_id, is_dated=question.span is not None)
    rank_by = project.settings.rank_by
    cues = fingerprints.of_cues(cues_of_call(call, given)) if "cues" in rank_by else set()
    if cues or any(sort in rank_by for sort in tables.STRENGTHS):
        by_id |= {id: _adjusted(by_id[id], marks, rank_by, cues) for id in by_id if id in marks}
    if "feedback" in rank_by:
        _demote_disputed(marks, by_id)
    return sorted(by_id.values(), key=lambda each: -round(each.score, 4))


def _demote_disputed(marks: MemoryMarks, by_id: dict[str, Ranked]) -> None:
    """No weight is enough for a hit that leads by far, so put it below the next few."""
    disputed = {
        id
        for id, each in by_id.items()
        if id in marks and _is_disputed(marks, id) and not _is_protected(each, marks)
    }
    others = (each.score for id, each in by_id.items() if id not in disputed)
    if not (disputed and (best := nlargest(salience.DISPUTED_BELOW, others))):
        return
    for id in disputed:
        if (excess := by_id[id].score - best[-1]) >= 0:
            by_id[id] = by_id[id].plus({"disputed": -excess - 0.01})


def _is_disputed(marks: MemoryMarks, id: str) -> bool:
    return salience.salience(marks.strength(id, ["feedback"])) < salience.FLOOR


def _is_protected(ranked: Ranked, marks: MemoryMarks) -> bool:
    return ranked.passage.pinned or bool(marks.of(ranked.passage.memory, tables.PROMOTED))


def _drop_repeats(marks: MemoryMarks, by_id: dict[str, Ranked], is_dated: bool) -> None:
    """Keep one hit of each group of repeats: the original, or the best if the query is dated."""
    for id, shown in marks.hidden(list(by_id), prefer_first=is_dated).items():
        dropped = by_id.pop(id)
        if shown and marks.of(id, tables.MERGED) and dropped.score > by_id[shown].score:
            by_id[shown] = replace(by_id[shown], score=dropped.score)


def _adjusted(
    ranked: Ranked, marks: MemoryMarks, rank_by: tuple[str, ...], cues: set[int]
) -> Ranked:
    id, shares = ranked.passage.memory, {}
    said = {"feedback"}.intersection(rank_by)
    gain = salience.PER_VERDICT * marks.strength(id, said)
    gain += salience.PER_DOUBLING * marks.strength(id, set(rank_by) - said)
    if gain > 0:
        shares["salience"] = gain * ranked.on_topic
    elif gain and not _is_protected(ranked, marks):
        shares["salience"] = gain
    if cues and (alike := cues.intersection(mark.other for mark in marks.of(id, tables.CUE))):
        shares["cues"] = salience.MATCHING_CUES * len(alike) / len(cues) * ranked.on_topic
    return ranked.plus(shares) if shares else ranked


def flag(call: Call, hits: list[Hit]) -> list[Hit]:
    known = call.state(_call_state).marks
    for name in {hit.project for hit in hits}:
        project = call.open(name) if name else call.project
        ids = {hit.memory.id for hit in hits if hit.project == name}
        marks = known.get(project.name)
        if marks is None or not ids <= call.state(_call_state).ranked:
            marks = MemoryMarks(project, ids, project.journal.present())
        if marks:
            hits = [_with_flags(hit, marks) if hit.project == name else hit for hit in hits]
    return hits


def _with_flags(hit: Hit, marks: MemoryMarks) -> Hit:
    if (id := hit.memory.id) not in marks:
        return hit
    for mark in marks.of(id, tables.DOUBTFUL, tables.ANSWERED):
        hit = hit.flagged(mark.sort) if mark.at <= marks.now else hit
    return hit.flagged("disputed") if _is_disputed(marks, id) else hit


def worth_showing(call: Call, ids: list[str]) -> list[str]:
    """The ids that are not repeats, answered questions or faded."""
    project = call.project
    marks = MemoryMarks(project, ids, project.journal.present())
    if marks:
        hidden = marks.hidden(ids)
        ids = [id for id in ids if id not in hidden and not marks.of(id, tables.ANSWERED)]
    if not (ids and project.settings.fade):
        return ids
    saliences = marks.saliences(ids)
    return [id for id in ids if saliences.get(id, 1) >= salience.FLOOR]


EXTENSION = Extension("both", around=note_cues, rank=rank, flag=flag, select=worth_showing)
