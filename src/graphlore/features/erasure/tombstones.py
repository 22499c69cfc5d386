"""Erase from a project's two chains."""

from functools import partial

from graphlore.features.erasure.chains import chains_of
from graphlore.features.erasure.damage import blank_damaged
from graphlore.features.erasure.order import Order
from graphlore.features.erasure.stores import uncache
from graphlore.index import tables
from graphlore.index.journal import Writer
from graphlore.log.erasure import TOMBSTONE, Forgotten, bury
from graphlore.projection import decisions
from graphlore.runtime.project import Project
from graphlore.util.progress import Progress

_AT_ONCE = 500  # tombstones; other writers get their turn in between


def erase_from_chains(project: Project, order: Order, progress: Progress) -> None:
    plan, journal, forgotten = order.plan, project.journal, Forgotten(project.folder)
    was_checked = forgotten.is_checked()
    if (project.folder / "activity").is_dir():
        bury(project.activity.chain, plan.tool_calls, order.agent)
    for chain in chains_of(project):
        blank_damaged(chain, plan)
    if plan.damaged_lines:  # it cannot take back what it learned from a body that is unreadable
        journal.reindex()
    journal.refresh(wait=True)
    with journal.reading() as db:
        entries = {id: entry for id in plan.events if (entry := tables.entry(db, id))}
    ids = sorted(entries, key=lambda id: (id != order.id, entries[id].tip.seq))
    for start in range(0, len(ids), _AT_ONCE):
        progress("Erasing", start, len(ids))
        some = ids[start : start + _AT_ONCE]
        memories = filter(None, map(project.memory, some))
        texts = [text for memory in memories for text in memory.passage_texts().values()]
        uncache(project, texts)  # first as well: after a crash no text could name its vectors
        journal.write(partial(_append_tombstones, project, order, some))
        uncache(project, texts)
    if plan.damaged_lines and (unknown := sorted(plan.events - entries.keys())):
        # A repair may yet mend their headers, and a blank body needs a tombstone.
        journal.write(lambda log: log.append(TOMBSTONE, order.agent, {"erases": unknown}, {}))
    forgotten.add(plan.events | plan.tool_calls)
    if was_checked:
        forgotten.mark_checked(chains_of(project))


def _append_tombstones(project: Project, order: Order, ids: list[str], log: Writer) -> None:
    for id in ids:
        entry = tables.entry(log.db, id)
        if entry is None or entry.erased:
            continue
        event = project.journal.event(id, log.db)
        erase = partial(
            decisions.erase, log, order.agent, id, event, order.why, spared=order.spared
        )
        if id == order.id:
            listed = {
                name: order.plan.as_json()[name] for name in ("events", "tool_calls", "outputs")
            }
            erase(order.provenance, {name: v for name, v in listed.items() if v and v != [id]})
        else:
            erase()
