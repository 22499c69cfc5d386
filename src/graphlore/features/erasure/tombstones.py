"""Erase from a project's log and activity chain: blank the bodies, and append tombstones."""

from functools import partial

from graphlore.features.erasure.damaged_lines import blank_damaged
from graphlore.features.erasure.job import Job
from graphlore.features.erasure.log_search import chains_of
from graphlore.features.erasure.stores import uncache
from graphlore.index import tables
from graphlore.index.journal import Writer
from graphlore.log.erasure import TOMBSTONE, Forgotten, erase_events
from graphlore.projection import decisions
from graphlore.runtime.project import Project
from graphlore.util.progress import Progress

_BATCH_SIZE = 500  # tombstones; other writers get their turn in between


def erase_from_chains(project: Project, job: Job, progress: Progress) -> None:
    plan, journal, forgotten = job.plan, project.journal, Forgotten(project.folder)
    was_checked = forgotten.is_checked()
    if (project.folder / "activity").is_dir():
        erase_events(project.activity.chain, plan.tool_calls, job.agent)
    for chain in chains_of(project):
        blank_damaged(chain, plan)
    if plan.damaged_lines:  # the index cannot remove the words of an unreadable body
        journal.reindex()
    journal.refresh(wait=True)
    with journal.reading() as db:
        entries = {id: entry for id in plan.events if (entry := tables.entry(db, id))}
    ids = sorted(entries, key=lambda id: (id != job.id, entries[id].tip.seq))
    for start in range(0, len(ids), _BATCH_SIZE):
        progress("Erasing", start, len(ids))
        some = ids[start : start + _BATCH_SIZE]
        memories = filter(None, map(project.memory, some))
        texts = [text for memory in memories for text in memory.passage_texts().values()]
        uncache(project, texts)  # before too: after a crash, the texts would be gone
        journal.write(partial(_append_tombstones, project, job, some))
        uncache(project, texts)
    if plan.damaged_lines and (unknown := sorted(plan.events - entries.keys())):
        # A repair may yet mend their headers, and a blank body needs a tombstone.
        journal.write(lambda log: log.append(TOMBSTONE, job.agent, {"erases": unknown}, {}))
    forgotten.add(plan.events | plan.tool_calls)
    if was_checked:
        forgotten.mark_checked(chains_of(project))


def _append_tombstones(project: Project, job: Job, ids: list[str], log: Writer) -> None:
    for id in ids:
        entry = tables.entry(log.db, id)
        if entry is None or entry.erased:
            continue
        event = project.journal.event(id, log.db)
        erase = partial(decisions.erase, log, job.agent, id, event, job.why, spared=job.spared)
        if id == job.id:
            listed = {
                name: job.plan.as_json()[name] for name in ("events", "tool_calls", "outputs")
            }
            erase(job.provenance, {name: v for name, v in listed.items() if v and v != [id]})
        else:
            erase()
