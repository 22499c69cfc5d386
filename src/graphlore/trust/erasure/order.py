"""Carrying out a plan. It is on disk first, and after a crash each part can be run again."""

import json
import secrets
from contextlib import nullcontext
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from pathlib import Path

from graphlore.database import scrub_file
from graphlore.embed.cache import erase_cached
from graphlore.errors import CannotWrite, LogError, StoreUnavailable
from graphlore.files import make_private_folder, replace_file
from graphlore.log import index
from graphlore.log.erasure import Forgotten, bury
from graphlore.log.event import Json
from graphlore.log.journal import Writer
from graphlore.progress import Progress, silent
from graphlore.project import Project
from graphlore.projection import decisions
from graphlore.projection.provenance import HERE, Provenance
from graphlore.store import delete_unused_store, scrub_embedded_store
from graphlore.trust.erasure import set_aside
from graphlore.trust.erasure.leftovers import erase_leftovers
from graphlore.trust.erasure.plan import Plan
from graphlore.workspace import Workspace

FOLDER = "erasing"

_AT_ONCE = 500  # tombstones; other writers get their turn in between


@dataclass
class Order:
    project: str
    plan: Plan
    agent: str
    why: str | None = None
    id: str | None = None  # if one event was asked for. Its tombstone lists all that went with it
    provenance: Provenance = HERE  # of that tombstone
    has_log: bool = True  # else that is on a team server
    name: str = field(default_factory=lambda: f"{secrets.token_hex(8)}.json")

    def save(self, home: Path) -> None:
        at = self.provenance.at and self.provenance.at.isoformat()
        fields = vars(self) | {"plan": self.plan.as_json(), "provenance": [self.provenance.id, at]}
        make_private_folder(home / FOLDER)
        replace_file(home / FOLDER / self.name, json.dumps(fields).encode())

    @classmethod
    def load(cls, path: Path) -> "Order":
        fields = json.loads(path.read_bytes())
        id, at = fields["provenance"]
        provenance = Provenance(id, datetime.fromisoformat(at) if at else None)
        return cls(**fields | {"plan": Plan.of(fields["plan"]), "provenance": provenance})


def carry_out(workspace: Workspace, order: Order, progress: Progress = silent) -> list[str]:
    """Returns what is still to be done. The caller holds the project's erasure lock."""
    home, lacks = workspace.settings.home, []
    erase_leftovers(workspace.settings, order.project, order.plan)
    if order.has_log:
        project = workspace.project(order.project)
        _erase_from_chains(project, order, progress)
        lacks = _erase_from_old_homes(home, order)
        try:
            scrub_file(project.folder / "index.sqlite")
            if order.plan.events:  # no store or cache holds a tool call
                _scrub_vectors_and_store(project, progress)
        except CannotWrite as error:
            return [*lacks, f"the erasure is finished when there is room: {error}"]
        except StoreUnavailable as error:
            lacks.append(f"the store keeps its copy until it is next reached: {error}")
            if not project.store.is_shared:  # its file is yet to be scrubbed
                return lacks
    (home / FOLDER / order.name).unlink()
    return lacks


def _erase_from_chains(project: Project, order: Order, progress: Progress) -> None:
    plan, journal = order.plan, project.journal
    Forgotten(project.folder).add(plan.events | plan.tool_calls)
    delete_unused_store(project.settings, project.folder)
    journal.refresh(wait=True)
    with journal.reading() as db:
        entries = {id: entry for id in plan.events if (entry := index.entry(db, id))}
    ids = sorted(entries, key=lambda id: (id != order.id, entries[id].tip.seq))
    for start in range(0, len(ids), _AT_ONCE):
        progress("Erasing", start, len(ids))
        some = ids[start : start + _AT_ONCE]
        memories = filter(None, map(project.memory, some))
        texts = [text for memory in memories for text in memory.passage_texts().values()]
        _uncache(project, texts)  # first as well: after a crash no text could name its vectors
        journal.write(partial(_append_tombstones, project, order, some))
        _uncache(project, texts)
    with journal.chain.lock.held():
        journal.chain.drop_torn_lines()
    if (project.folder / "activity").is_dir():
        bury(project.activity.chain, plan.tool_calls, order.agent)


def _append_tombstones(project: Project, order: Order, ids: list[str], log: Writer) -> None:
    for id in ids:
        entry = index.entry(log.db, id)
        if entry is None or entry.erased:
            continue
        event = project.journal.event(id, log.db)
        if id == order.id:
            listed: Json = order.plan.as_json() | {"files": None}
            took = {name: ids for name, ids in listed.items() if ids and ids != [id]}
            decisions.erase(log, order.agent, id, event, order.why, order.provenance, took)
        else:
            decisions.erase(log, order.agent, id, event, order.why)


def _scrub_vectors_and_store(project: Project, progress: Progress) -> None:
    for cache in project.settings.vector_folder.glob("*.sqlite"):
        scrub_file(cache, rewrite=True)
    project.catch_up(progress=progress, vectors=False)
    scrub_embedded_store(project.folder)


def _uncache(project: Project, texts: list[str]) -> None:
    with project.vectors.paused() if project.vectors else nullcontext():
        erase_cached(project.settings.vector_folder, texts)


def _erase_from_old_homes(home: Path, order: Order) -> list[str]:
    lacks = []
    set_aside.delete_abandoned_restores(home)
    for old in set_aside.homes_with(home, order.project):
        try:
            set_aside.erase_in(old, order.project, order.plan)
        except LogError as error:  # damage is one reason to have restored
            lacks.append(f"{old} may keep a copy, so delete it: {error}")
    return lacks
