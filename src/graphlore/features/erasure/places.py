"""Every place where content can rest. `forget` walks this list, and so does its test.

A feature that keeps text in files of its own lists a `Place` in its `provides`. Any other new kind
of file in the home belongs in `WITHOUT_CONTENT`.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from graphlore.errors import LogError
from graphlore.features.erasure import damaged_lines, log_search, loose_files, old_homes, stores
from graphlore.features.erasure.job import Job
from graphlore.features.erasure.search import Search
from graphlore.features.erasure.tombstones import erase_from_chains
from graphlore.runtime.feature import Catalog
from graphlore.runtime.project import Project
from graphlore.runtime.workspace import Workspace
from graphlore.store import delete_unused_store, scrub_embedded_store
from graphlore.util.database import scrub_file
from graphlore.util.progress import Progress

OUTSIDE_THE_HOME = "backups, exports, shared files, and other homes and machines"
NEO4J_FILES = "Neo4j's own files, until they are purged as docs/erasure.md describes"


@dataclass
class Erasure:
    """A running erasure, as each place's `erase` function sees it."""

    workspace: Workspace
    job: Job
    progress: Progress
    lacks: list[str] = field(default_factory=list)  # what could not be done

    @property
    def project(self) -> Project:
        return self.workspace.project(self.job.project)

    @property
    def has_lost_text(self) -> bool:
        """Whether some erased text was unreadable, so that its copies cannot be looked up."""
        plan = self.job.plan
        return bool(plan.damaged_lines) or any(name.endswith(".damaged") for name in plan.files)

    def delete_files(self, folder: str) -> None:
        """Delete the plan's files under one folder at the top of the home."""
        for name in self.job.plan.files:
            if name.startswith(f"{folder}/"):
                (self.workspace.settings.home / name).unlink(missing_ok=True)


class Place(NamedTuple):
    """A kind of file that can hold content, with how to search it and how to erase from it."""

    name: str
    patterns: tuple[str, ...]  # of its files, from the top of the home
    find: Callable[[Search], None] | None  # None if it holds only copies of what the log holds
    erase: Callable[[Erasure], None]  # it may be run again, after a crash
    is_beside_the_agent: bool = False  # else it is there only where the log is


def _find_in_chains(search: Search) -> None:
    log_search.find_in(search, search.call.project)
    damaged_lines.find_damaged(search, search.call.project)


def _find_in_old_homes(search: Search) -> None:
    for old, name in old_homes.homes_with(search.settings.home, search.name):
        # Erasing names a home that cannot be read.
        with (
            suppress(LogError),
            old_homes.opened(search.call.workspace, old, name) as earlier,
        ):
            log_search.find_in(search, earlier)
            damaged_lines.find_damaged(search, earlier)


def _erase_from_old_homes(erasure: Erasure) -> None:
    home, job = erasure.workspace.settings.home, erasure.job
    old_homes.delete_abandoned_restores(home)
    for old, name in old_homes.homes_with(home, job.project):
        try:
            old_homes.erase_in(old, name, job.plan)
        except LogError as error:  # damage is one reason to have restored
            erasure.lacks.append(f"{old} may keep a copy, so delete it: {error}")


def _drop_lines_set_aside(erasure: Erasure) -> None:
    for chain in log_search.chains_of(erasure.project):
        with chain.lock.held():
            chain.repair_tail()
            chain.drop_torn_lines()


def _erase_hook_files(erasure: Erasure) -> None:
    loose_files.erase_watches(erasure.workspace.settings.home, erasure.job.project)
    erasure.delete_files("hooks")


def _scrub_vector_cache(erasure: Erasure) -> None:
    if erasure.job.plan.events or erasure.has_lost_text:  # it holds no tool call
        stores.scrub_vector_cache(erasure.workspace.settings, whole=erasure.has_lost_text)


def _erase_from_store(erasure: Erasure) -> None:
    project = erasure.project
    delete_unused_store(project.settings, project.folder)
    if erasure.has_lost_text:
        project.projector.start_over()
    if erasure.job.plan.events or erasure.has_lost_text:
        project.catch_up(progress=erasure.progress, vectors=False)
        scrub_embedded_store(project.folder)


def all_places(catalog: Catalog) -> list[Place]:
    """In order: what is found in one place may lead to more in a later one, and those that need
    disk space or a server come last."""
    return [*_LOGS, *catalog.provided(Place), *_QUEUES_AND_STORES]


_LOGS = (
    Place(
        "the log and the activity chain",
        ("projects/*/log/????????.jsonl", "projects/*/activity/????????.jsonl"),
        _find_in_chains,
        lambda erasure: erase_from_chains(erasure.project, erasure.job, erasure.progress),
    ),
    Place(
        "homes that a restore set aside or left behind",
        ("replaced-*/**/*", ".restore-*/**/*"),
        _find_in_old_homes,
        _erase_from_old_homes,
    ),
    Place(
        "stray copies of segments",
        ("projects/*/log/*", "projects/*/activity/*"),
        lambda search: damaged_lines.find_in_stray_copies(search, search.call.project),
        lambda erasure: damaged_lines.blank_in_stray_copies(erasure.project, erasure.job.plan),
    ),
    Place(
        "torn and damaged lines that were set aside",
        ("projects/*/*.torn/*",),
        loose_files.find_lines_set_aside,
        _drop_lines_set_aside,
    ),
)
_QUEUES_AND_STORES = (
    Place(
        "hooks' inboxes, outboxes, notes and watches",
        ("hooks/*/*box/*", "hooks/*/sessions/*/*", "hooks/*/*.watch"),
        loose_files.find_hook_files,
        _erase_hook_files,
        is_beside_the_agent=True,
    ),
    Place(
        "spools",
        ("spool/*/*",),
        loose_files.find_spooled,
        lambda erasure: erasure.delete_files("spool"),
        is_beside_the_agent=True,
    ),
    Place(
        "the log's index",
        ("projects/*/index.sqlite*",),
        None,
        lambda erasure: scrub_file(erasure.project.folder / "index.sqlite"),
    ),
    Place("the vector cache", ("vectors/*.sqlite*",), None, _scrub_vector_cache),
    Place("the store", ("projects/*/store.sqlite*",), None, _erase_from_store),
    Place(
        "abandoned scopes in Neo4j",
        (),
        None,
        lambda erasure: stores.empty_abandoned_scopes(erasure.project, erasure.job.plan.events),
    ),
)

# The home's other files, by what they hold in place of anyone's words.
WITHOUT_CONTENT = {
    "nothing": ("**/*.lock", "**/lock", "spool/*.silent", "spool/*.busy"),
    "keys": ("secret", "secret.*", "keys.*", "admin.token", "signers/*"),
    "settings": ("config.toml", ".graphloreignore", "projects/*/model.*"),
    "ids and digests": (
        *(
            "projects/*/*.head",
            "projects/*/forgotten*",
            "projects/*/deleted",
            "projects/*/restored",
        ),
        *("projects/*/told/*", "projects/*/leases/*", "projects/*/twins-*.json", "erasing/*"),
    ),
    "names of projects": ("projects/*/name", "projects/*/moved", "moving/*"),
    "times": ("timings/*", "paused/*", "pauses/*"),
    "where a checkout or a server is": ("places.json", "hooks/*/owner.json", "hooks/*/servers/*"),
    "what git says of a checkout": ("checkouts/*", "sharing/*"),
}
