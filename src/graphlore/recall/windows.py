"""The subsets of memories that the lanes search apart, so that the rest cannot crowd them out."""

from collections.abc import Collection
from dataclasses import replace
from datetime import timedelta
from enum import StrEnum, auto

from graphlore.index import ledger
from graphlore.recall.question import Question
from graphlore.runtime.project import Project
from graphlore.store.contract import Window

EPISODE = "episode"
WINDOW_WIDTH = 40

_EPISODE_WIDTH = 80
_MOST_NOTES_BY_MEANING = 5000
_RECENT = timedelta(days=14)
_TOLD_WITHIN = timedelta(days=7)  # things are often told in the week after they happen


class Subset(StrEnum):
    ALL = auto()
    NOTES = auto()
    THEN = auto()  # from the time asked about
    LATELY = auto()
    EPISODES = auto()


Windows = dict[Subset, Window]


def windows_for(project: Project, question: Question, width: int, off: Collection[str]) -> Windows:
    view, totals, views = question.view, question.totals, {}
    if 0 < totals.notes < totals.memories - WINDOW_WIDTH and not view.kind and "notes" not in off:
        views[Subset.NOTES] = replace(view, notes_only=True)
    if span := question.span:
        start = span.start - timedelta(days=1)
        views[Subset.THEN] = view.begun_between(start, span.end + _TOLD_WITHIN)
    if question.about and "recent" not in off and view.now.year > 1:
        views[Subset.LATELY] = view.begun_between(view.now - _RECENT, view.as_of)
    windows = {Subset.ALL: Window(view, width)}
    windows |= {subset: Window(each, WINDOW_WIDTH) for subset, each in views.items()}
    if "episodes" not in off and _may_find_episodes(project, question):
        episodes = replace(view, kind=EPISODE, notes_only=True)
        windows[Subset.EPISODES] = Window(episodes, _EPISODE_WIDTH)
    return windows


def worth_a_vector_lane(windows: Windows, question: Question) -> Windows:
    """Leave out the notes' own vector search when there are many notes.

    It would be the slowest, and the main one finds them anyway.
    """
    are_few = question.totals.notes <= _MOST_NOTES_BY_MEANING
    return {subset: each for subset, each in windows.items() if are_few or subset != Subset.NOTES}


def _may_find_episodes(project: Project, question: Question) -> bool:
    has_a_topic = question.terms and not question.shape.about_latest_work
    if not (has_a_topic and project.settings.episodes and question.view.kind in (None, EPISODE)):
        return False
    with project.journal.reading() as db:
        return ledger.has_kind(db, EPISODE, question.view.agent or "")
