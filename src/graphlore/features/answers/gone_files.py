"""Mark the files of a commit that no longer exist, when a search finds it."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

from graphlore.features.answers.graph import Graph
from graphlore.features.answers.working_copy import WorkingCopy
from graphlore.recall.hits import Hit
from graphlore.runtime.call import Call

_REPOSITORY = "repository"


def name_the_repository(call: Call, copy: WorkingCopy) -> None:
    """A project may have the commits of others too, whose files are not to be looked for here."""
    call.enclosed[_REPOSITORY] = copy.repository_name


def mark_gone_files(call: Call, hits: list[Hit]) -> list[Hit]:
    ours = call.enclosed.get(_REPOSITORY)

    @cache
    def judge() -> Callable[[str], bool]:
        copy = WorkingCopy.of(call)
        return cache(copy.is_gone if copy else Graph(call, call.project.journal.present()).is_gone)

    def marked(hit: Hit) -> Hit:
        commit, place = hit.memory.commit, hit.memory.body.get("found_in", {})
        if not (commit and place.get("repository") == ours):
            return hit
        return replace(hit, gone=tuple(filter(judge(), commit.files)))

    return list(map(marked, hits)) if ours else hits
