"""Carries out a rename, a merge or a deletion, so that a crash at any point loses nothing.

1. The job is saved. Until it is removed, any later call carries on with it.
2. The project is read, and then closed under its chains' locks: no process can write to it now.
3. Its files are moved or deleted. Other processes notice, and open what its name now leads to.
4. Its scopes in Neo4j are deleted.
"""

import json
import logging
import os
import secrets
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from graphlore.errors import GraphloreError, InvalidInput, LogError, StoreUnavailable
from graphlore.features.erasure import stores
from graphlore.features.erasure.runner import on_this_machine, project_lock
from graphlore.features.projects import files
from graphlore.features.projects.forgotten import merged_logs
from graphlore.features.projects.merge import Merge, pages
from graphlore.index import ledger
from graphlore.index.memory import Memory
from graphlore.log.chain import RENAMED, SYSTEM_AGENT
from graphlore.log.erasure import CHAINS
from graphlore.log.event import NO_HASH
from graphlore.log.moves import current_name, forget_move, moving_lock, record_deletion, record_move
from graphlore.log.project_folders import has_history, project_folder
from graphlore.log.projects import claimed_log_ids
from graphlore.log.restores import RestoreMark
from graphlore.projection.changes import VERSION
from graphlore.remote.keyring import Keyring
from graphlore.reply import Reply
from graphlore.runtime.call import Call, in_hook_step
from graphlore.runtime.extension import Proceed
from graphlore.runtime.project import Project
from graphlore.runtime.workspace import Workspace
from graphlore.settings import Settings
from graphlore.store.contract import Cursor
from graphlore.util.files import make_private_folder, replace_file
from graphlore.util.lock import Lock
from graphlore.util.progress import Progress, silent

_FOLDER = "moving"
_LOCK_SECONDS = 600

logger = logging.getLogger(__name__)


@dataclass
class Job:
    action: Literal["rename", "merge", "delete"]
    name: str
    to: str = ""
    stage: Literal["begun", "moved", "neo4j"] = "begun"
    scopes: list[str] = field(default_factory=list)  # in Neo4j
    id: str = field(default_factory=lambda: secrets.token_hex(8))

    def path(self, home: Path) -> Path:
        return home / _FOLDER / f"{self.id}.json"

    def save(self, home: Path) -> None:
        replace_file(self.path(home), json.dumps(asdict(self)).encode(), parents=True)


def one_at_a_time(home: Path, seconds: float = _LOCK_SECONDS) -> AbstractContextManager[None]:
    return moving_lock(home).held(seconds)


def carry_out(workspace: Workspace, job: Job, progress: Progress = silent) -> list[str]:
    """Returns what could not be done yet. Hold `one_at_a_time`."""
    home = workspace.settings.home
    job.save(home)
    if job.stage == "begun":
        _move_or_delete(workspace, job, progress)
    if job.stage == "moved":
        # A folder that was left stays closed, for a process that looked the name up just before.
        if (mark := RestoreMark(project_folder(home, job.to or job.name))).is_closed():
            mark.change()
        job.stage = "neo4j"
        job.save(home)
    try:
        _delete_scopes(workspace.settings, job.scopes)
    except StoreUnavailable as error:
        return [f"Neo4j keeps its copy until it is next reached: {error}"]
    _remove(home, job)
    return []


def finish_earlier_jobs(call: Call, proceed: Proceed, arguments: Any) -> Reply:
    """A job that waits for Neo4j is tried only after a call has seen that it is back."""
    home = call.workspace.settings.home
    if not os.access(f"{home}/{_FOLDER}", os.F_OK):
        return proceed(arguments)
    _finish(call, with_neo4j=False)
    reply = proceed(arguments)
    with suppress(GraphloreError):  # the call may have been the one that deleted its project
        if call.has_opened_project and not call.project.position().lag:
            _finish(call, with_neo4j=True)
    return reply


def _finish(call: Call, *, with_neo4j: bool) -> None:
    home = call.workspace.settings.home
    with suppress(TimeoutError), one_at_a_time(home, 0):  # else the job's own process is at work
        for path in list((home / _FOLDER).glob("*.json")):
            try:
                job = Job(**json.loads(path.read_bytes()))
                # A hook has no time for a merge, and till its end the project is still usable.
                is_long = job.stage == "begun" and not _is_closed(home, job)
                if (job.stage == "neo4j") == with_neo4j and not (is_long and in_hook_step.get()):
                    with on_this_machine(call) as local:
                        carry_out(local, job)
            except (GraphloreError, OSError, ValueError, TypeError) as error:
                logger.warning("the job in %s is still unfinished: %s", path, error)


def _move_or_delete(workspace: Workspace, job: Job, progress: Progress) -> None:
    home = workspace.settings.home
    with ExitStack() as held:
        if _is_closed(home, job):
            _hold_off_erasures(held, workspace, job)
        else:
            try:
                _close(held, workspace, job, progress)
            except GraphloreError:
                if not _has_begun_closing(home, job):
                    _remove(home, job)
                raise
        for name in _closed_by(job):
            held.enter_context(_chains_locked(home, name))
        if job.action == "delete":
            files.delete_loose_files(workspace.settings, job.name)
        else:
            forget_move(home, job.to)
            record_move(home, job.name, job.to)
            files.hand_over(workspace.settings, job.name, job.to)
        if job.action == "rename":
            files.move_chains(home, job.name, job.to)
            Keyring(home).extend(job.name, job.to)
        files.empty_folder(project_folder(home, job.name))
        job.stage = "moved"
        job.save(home)


def _close(held: ExitStack, workspace: Workspace, job: Job, progress: Progress) -> None:
    """Do all that needs the project's log, and close it. Most is done before writers must wait."""
    try:
        project = workspace.project(job.name)
        project.journal.refresh(wait=True)
    except LogError:
        if job.action != "delete":
            raise
        return _close_unreadable(held, workspace, job)
    merge = Merge(workspace, project, job.to, progress) if job.action == "merge" else None
    if job.action == "delete":
        with suppress(StoreUnavailable):  # the scopes that this log knows of are deleted later
            stores.empty_abandoned_scopes(project, set())
    while True:
        if merge:
            merge.copy_log()
        with ExitStack() as erasures:
            _hold_off_erasures(erasures, workspace, job)
            if not (merge and merge.has_new_erasure()):  # copying one takes the locks just taken
                held.push(erasures.pop_all())
                break
    with project.journal.chain.lock.held(), project.activity.chain.lock.held():
        if merge:
            merge.finish()
        elif job.action == "rename":
            _take_name(project, job.to)
        else:
            _erase_outside_its_folder(project, progress)
        with project.journal.reading() as db:
            scopes = [project.journal.chain.keys.log_id, *ledger.forks(db)]
        _mark_closed(workspace.settings, job, scopes)
    return project.close()


def _close_unreadable(held: ExitStack, workspace: Workspace, job: Job) -> None:
    """Vectors are found by their texts, so here the whole cache must go."""
    settings = workspace.settings
    folder = project_folder(settings.home, job.name)
    _hold_off_erasures(held, workspace, job)
    with _chains_locked(settings.home, job.name):
        stores.scrub_vector_cache(settings, whole=True)
        record_deletion(folder, claimed_log_ids(folder))
        _mark_closed(settings, job, sorted(claimed_log_ids(folder)))


def _mark_closed(settings: Settings, job: Job, scopes: list[str]) -> None:
    job.scopes = scopes if settings.neo4j_uri else []
    job.save(settings.home)
    RestoreMark(project_folder(settings.home, job.name)).close()


def _take_name(project: Project, to: str) -> None:
    home = project.settings.home
    folder = project_folder(home, to)
    make_private_folder(folder)
    project.activity.flush()
    with _chains_locked(home, to):
        if has_history(home, to) or current_name(home, to) not in (to, project.name):
            raise InvalidInput(f"to: there is a project {to!r} already; `project merge` joins two")
        project.journal.write(lambda log: log.append(RENAMED, SYSTEM_AGENT, {}, {"project": to}))
        RestoreMark(folder).close()
        files.empty_folder(folder)


def _erase_outside_its_folder(project: Project, progress: Progress) -> None:
    """Erase its vectors from the shared cache, and keep it out of later restores."""
    total = project.journal.refresh(wait=True).tip.seq
    for events, seq in pages(project.journal):
        memories = filter(None, map(Memory.of, events))
        stores.uncache(project, [text for m in memories for text in m.passage_texts().values()])
        progress("Erasing", seq, total)
    stores.scrub_vector_cache(project.settings, whole=project.journal.damage() is not None)
    with project.journal.reading() as db:
        record_deletion(project.folder, [project.journal.chain.keys.log_id, *merged_logs(db)])


def _delete_scopes(settings: Settings, scopes: list[str]) -> None:
    if not scopes:
        return
    if not settings.neo4j_uri:
        raise StoreUnavailable("GRAPHLORE_NEO4J_URI is not set")
    from graphlore.store.neo4j.connection import Connection  # late: the driver loads slowly
    from graphlore.store.neo4j.scopes import delete_scope
    from graphlore.store.neo4j.store import Neo4jStore

    with closing(Connection(settings)) as connection:
        for scope in scopes:
            delete_scope(Neo4jStore(connection, scope, []), Cursor(0, NO_HASH, VERSION))


def _closed_by(job: Job) -> list[str]:
    return [job.name, job.to] if job.action == "rename" else [job.name]


def _is_closed(home: Path, job: Job) -> bool:
    return RestoreMark(project_folder(home, job.name)).is_closed()


def _has_begun_closing(home: Path, job: Job) -> bool:
    """If not, a job that fails can be dropped. A former name is closed in any case."""
    in_use = (name for name in _closed_by(job) if current_name(home, name) == name)
    return any(RestoreMark(project_folder(home, name)).is_closed() for name in in_use)


def _hold_off_erasures(held: ExitStack, workspace: Workspace, job: Job) -> None:
    """In the order in which a restore takes the same locks."""
    home = workspace.settings.home
    for name in sorted(filter(None, [job.name, job.to]), key=lambda n: project_folder(home, n)):
        held.enter_context(project_lock(workspace, name))


@contextmanager
def _chains_locked(home: Path, name: str) -> Iterator[None]:
    with ExitStack() as held:
        for chain in CHAINS:
            held.enter_context(Lock(project_folder(home, name) / f"{chain}.lock").held())
        yield


def _remove(home: Path, job: Job) -> None:
    job.path(home).unlink(missing_ok=True)
    with suppress(OSError):  # another job waits
        (home / _FOLDER).rmdir()
