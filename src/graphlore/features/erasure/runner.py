"""Run an erasure in every place, and finish those that were interrupted."""

import logging
import os
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from graphlore.errors import CannotWrite, GraphloreError, StoreUnavailable
from graphlore.features.erasure.job import FOLDER, Job
from graphlore.features.erasure.places import Erasure, all_places
from graphlore.log.erasure import project_erasure_lock
from graphlore.log.project_folders import project_folder
from graphlore.runtime.call import Call
from graphlore.runtime.workspace import Workspace
from graphlore.util.progress import Progress, silent

_LOCK_SECONDS = 600

logger = logging.getLogger(__name__)


def project_lock(
    workspace: Workspace, project: str, *, wait: bool = True
) -> AbstractContextManager[None]:
    """Hold the lock that lets a project's erasures and restores run one at a time."""
    lock = project_erasure_lock(project_folder(workspace.settings.home, project))
    return lock.held(_LOCK_SECONDS if wait else 0)


@contextmanager
def on_this_machine(call: Call) -> Iterator[Workspace]:
    """A workspace on this home's own logs, which a team server's client does not otherwise open."""
    workspace = call.workspace
    if call.has_log:
        yield workspace
        return
    alone = {"server": None, "embedder": "none", "reranker": "none"}
    settings = workspace.given_settings.model_copy(update=alone)
    with closing(Workspace(settings, workspace.catalog, folder=workspace.folder)) as local:
        yield local


def carry_out(workspace: Workspace, job: Job, progress: Progress = silent) -> list[str]:
    """Erase from every place, and return what could not be done. Hold `project_lock` first."""
    home, erasure = workspace.settings.home, Erasure(workspace, job, progress)
    places = [
        place
        for place in all_places(workspace.catalog)
        if (job.has_files if place.is_beside_the_agent else job.has_log)
    ]
    try:
        # Deleting files needs no room, and makes some. An empty plan leaves the home alone.
        for place in sorted(places, key=lambda place: not place.is_beside_the_agent):
            if job.plan or not place.patterns:
                place.erase(erasure)
    except CannotWrite as error:
        return [*erasure.lacks, f"the erasure is finished when there is room: {error}"]
    except StoreUnavailable as error:
        if workspace.settings.neo4j_uri and job.path(home).exists():
            replace(job, awaits_neo4j=True).save(home)
        return [*erasure.lacks, f"the store keeps its copy until it is next reached: {error}"]
    job.path(home).unlink(missing_ok=True)
    return erasure.lacks


def finish_earlier(call: Call) -> list[Job]:
    """Finish interrupted erasures. Those that need Neo4j are returned instead, so that no call
    waits for it while it is down."""
    settings = call.workspace.settings
    folder = os.path.join(settings.home, FOLDER)  # noqa: PTH118 - before every call
    if not (os.access(folder, os.F_OK) and os.listdir(folder)):  # noqa: PTH208
        return []
    awaiting = []
    for path in list(Path(folder).iterdir()):
        with _warning_on_failure(path):
            if path.name.startswith("."):  # a draft: if it is old, it was never saved, nor begun
                if path.stat().st_mtime < time.time() - _LOCK_SECONDS:
                    path.unlink()
            elif (job := Job.load(path)).awaits_neo4j:
                awaiting.append(job)
            else:
                finish(call, job)
    return awaiting if settings.neo4j_uri else []


def finish(call: Call, job: Job) -> None:
    path = job.path(call.workspace.settings.home)
    # If another process holds the lock, it is running this erasure.
    with (
        _warning_on_failure(path),
        suppress(TimeoutError),
        project_lock(call.workspace, job.project, wait=False),
    ):
        if path.exists():
            with on_this_machine(call) as local:
                carry_out(local, job)


@contextmanager
def _warning_on_failure(path: Path) -> Iterator[None]:
    try:
        yield
    except (GraphloreError, OSError, ValueError) as error:
        if path.exists():  # else its own process has finished it meanwhile
            logger.warning("the erasure in %s is still unfinished: %s", path, error)
