"""Carry out an order in every place, and finish those that were cut short."""

import logging
import os
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from graphlore.errors import CannotWrite, GraphloreError, StoreUnavailable
from graphlore.features.erasure.order import FOLDER, Order
from graphlore.features.erasure.places import Erasure, all_places
from graphlore.log.erasure import project_erasure_lock
from graphlore.log.project_folders import project_folder
from graphlore.runtime.workspace import Workspace
from graphlore.util.progress import Progress, silent

_PATIENCE = 600

logger = logging.getLogger(__name__)


def turn(workspace: Workspace, project: str, *, wait: bool = True) -> AbstractContextManager[None]:
    """A project's erasures and restores happen one at a time."""
    lock = project_erasure_lock(project_folder(workspace.settings.home, project))
    return lock.held(_PATIENCE if wait else 0)


@contextmanager
def on_this_machine(workspace: Workspace) -> Iterator[Workspace]:
    """The home's own projects, which a team server's client otherwise leaves closed."""
    if workspace.server is None:
        yield workspace
        return
    alone = {"server": None, "embedder": "none", "reranker": "none"}
    settings = workspace.given_settings.model_copy(update=alone)
    with closing(Workspace(settings, workspace.catalog, folder=workspace.folder)) as local:
        yield local


def carry_out(workspace: Workspace, order: Order, progress: Progress = silent) -> list[str]:
    """Returns what is still to be done. The caller has the project's `turn`."""
    home, erasure = workspace.settings.home, Erasure(workspace, order, progress)
    places = [
        place
        for place in all_places(workspace.catalog)
        if (order.has_files if place.is_beside_the_agent else order.has_log)
    ]
    try:
        # Deleting files needs no room, and makes some. An empty plan leaves the home alone.
        for place in sorted(places, key=lambda place: not place.is_beside_the_agent):
            if order.plan or not place.patterns:
                place.erase(erasure)
    except CannotWrite as error:
        return [*erasure.lacks, f"the erasure is finished when there is room: {error}"]
    except StoreUnavailable as error:
        if workspace.settings.neo4j_uri and order.path(home).exists():
            replace(order, awaits_neo4j=True).save(home)
        return [*erasure.lacks, f"the store keeps its copy until it is next reached: {error}"]
    order.path(home).unlink(missing_ok=True)
    return erasure.lacks


def finish_earlier(workspace: Workspace) -> list[Order]:
    """Returns those that wait for Neo4j, which no call should wait for while it is down."""
    folder = os.path.join(workspace.settings.home, FOLDER)  # noqa: PTH118 - before every call
    if not (os.access(folder, os.F_OK) and os.listdir(folder)):  # noqa: PTH208
        return []
    awaiting = []
    for path in list(Path(folder).iterdir()):
        with _warning_on_failure(path):
            if path.name.startswith("."):  # a draft: if it is old, it was never saved, nor begun
                if path.stat().st_mtime < time.time() - _PATIENCE:
                    path.unlink()
            elif (order := Order.load(path)).awaits_neo4j:
                awaiting.append(order)
            else:
                finish(workspace, order)
    return awaiting if workspace.settings.neo4j_uri else []


def finish(workspace: Workspace, order: Order) -> None:
    path = order.path(workspace.settings.home)
    # If the turn is another's, the erasure is under way.
    with (
        _warning_on_failure(path),
        suppress(TimeoutError),
        turn(workspace, order.project, wait=False),
    ):
        if path.exists():
            with on_this_machine(workspace) as local:
                carry_out(local, order)


@contextmanager
def _warning_on_failure(path: Path) -> Iterator[None]:
    try:
        yield
    except (GraphloreError, OSError, ValueError) as error:
        if path.exists():  # else its own process has finished it meanwhile
            logger.warning("the erasure in %s is still unfinished: %s", path, error)
