"""Detect facts that changed without sharing a key: put the newer first, and flag the older."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from functools import cache, partial
from itertools import combinations

from graphlore.index import ledger, statements
from graphlore.index.memory import Memory, owner_of, recorded_at
from graphlore.recall.hits import Hit, read_hit
from graphlore.runtime.project import Project
from graphlore.store.changes import FOREVER
from graphlore.store.contract import View
from graphlore.text.statements.revisions import MAX_CHARS, revises

COMPARED = 6  # of the best hits, each with each; so turns and commits are compared too

_MOST_TURNS = 20  # whose updates are looked for
_MOST_STEPS = 4  # from a fact to its update, to that one's update, and so on
_NEVER_COMPARED = frozenset({"link", "episode"})  # kinds of memory
_OF_THE_SPEAKER = re.compile(r"\b(?:I|[Mm]y)\b")


def with_updates(project: Project, hits: list[Hit], view: View) -> list[Hit]:
    """Add the memories that revise any of the hits, and order each fact's versions, newest first.

    The versions take the positions and scores that they held among them.
    """
    if "outdated" in project.settings.signals_off:
        return hits
    known = {hit.memory.id: hit for hit in hits}
    order = list(known)
    changes = _changes_among(project, hits[:COMPARED])
    unchecked = [hit for hit in hits if hit.is_current]
    for _ in range(_MOST_STEPS):
        if not unchecked:
            break
        found, unchecked = list(_updates(project, unchecked, known, view)), []
        for old, new in found:
            if new.memory.id not in known:
                first = old.found_through or old.memory.id
                added = replace(new, score=old.score, signals=old.signals, found_through=first)
                known[new.memory.id] = added
                order.insert(order.index(old.memory.id), new.memory.id)
                unchecked.append(added)
        changes += found
    return _reordered([known[id] for id in order], changes) if changes else hits


def updates_first(hits: list[Hit]) -> list[Hit]:
    """Put back the update of each outdated hit, if it was filtered out or moved behind it."""
    given = {(hit.project, hit.memory.id): hit for hit in hits}
    ordered: dict[tuple[str | None, str], Hit] = {}
    for key, hit in given.items():
        if hit.update:
            its_key = hit.project, hit.update.memory.id
            update = given.get(its_key) or replace(hit.update, project=hit.project)
            ordered.setdefault(its_key, update)
        ordered.setdefault(key, hit)
    return list(ordered.values()) if any(hit.update for hit in hits) else hits


def replaces(newer: Memory, older: Memory) -> bool:
    """Whether `newer` gives another value for something that `older` states."""
    return may_replace(newer, older) and revises(_compared(newer), _compared(older))


def may_replace(newer: Memory, older: Memory) -> bool:
    """Whether `newer` has the standing to, whatever the two say."""
    new, old = newer.body, older.body
    return (
        (newer.at, newer.event.seq) > (older.at, older.event.seq)
        and "passage" not in newer.event.links  # a file replaces only what it said itself
        and _NEVER_COMPARED.isdisjoint((newer.kind, older.kind))
        and (older.is_foreign or not newer.is_foreign)
        and (older.is_by_a_model or not newer.is_by_a_model)
        and _may_speak_for(newer, older)
        and (newer.kind == "commit") == (older.kind == "commit")
        # The caller has said that these are different facts, or about different things.
        and not ("key" in new and "key" in old)
        and not ("about" in new and "about" in old and set(new["about"]).isdisjoint(old["about"]))
    )


def _may_speak_for(newer: Memory, older: Memory) -> bool:
    """Anyone's note can correct the project's notes, and so can the user in passing."""
    speaker, before = newer.body.get("speaker"), older.body.get("speaker")
    if speaker == before:
        return True
    if speaker == "assistant":  # it may only be repeating what a tool printed
        return False
    if {speaker, before} <= {None, "user", "assistant"}:
        return True
    return newer.is_note and older.is_note and not _OF_THE_SPEAKER.search(older.text)


def _compared(memory: Memory) -> str:
    text = statements.own_words(memory)
    return text if len(text) <= MAX_CHARS else statements.stated(memory)


def _outdates(project: Project, newer: Memory, older: Memory) -> bool:
    """Whether it seems to replace it, and nobody has judged that both hold."""
    if not replaces(newer, older):
        return False
    with project.journal.reading() as db:
        return not statements.are_compatible(db, newer, older)


def _changes_among(project: Project, hits: list[Hit]) -> list[tuple[Hit, Hit]]:
    current = sorted((hit for hit in hits if hit.is_current), key=_age)
    with project.journal.reading() as db:
        clues = statements.clues_of_notes(db, (hit.memory for hit in current))

    def is_ruled_out(old: Hit, new: Hit) -> bool:
        before, after = clues.get(old.memory.id), clues.get(new.memory.id)
        return bool(before and after and before.subjects.isdisjoint(after.targets))

    pairs = (pair for pair in combinations(current, 2) if not is_ruled_out(*pair))
    return [(old, new) for old, new in pairs if _outdates(project, new.memory, old.memory)]


def _updates(
    project: Project, hits: list[Hit], known: dict[str, Hit], view: View
) -> Iterator[tuple[Hit, Hit]]:
    """Each hit with a memory that revises it: one that is known already, or else the latest."""
    turns = [hit for hit in hits if hit.memory.body.get("speaker") in ("user", "assistant")]
    notes = [hit for hit in hits if hit.memory.is_note and hit.memory.kind not in _NEVER_COMPARED]
    checked = notes + turns[:_MOST_TURNS]
    with project.journal.reading() as db:
        clues = statements.clues_of_notes(db, (hit.memory for hit in notes))
        others = (hit.memory for hit in checked if hit.memory.id not in clues)
        clues |= {each.id: statements.Clues.of(_compared(each)) for each in others}
        candidates = statements.may_revise(db, clues, view.as_of)
    later = {
        old.memory.id: [id for id, age in candidates[old.memory.id].items() if age > _age(old)]
        for old in checked
    }
    unread = {id for ids in later.values() for id in ids} - known.keys()
    events = project.journal.events(unread) if unread else {}
    memories = {id: Memory.of(event) for id, event in events.items()}
    memories |= {id: hit.memory for id, hit in known.items()}
    in_force = cache(partial(_in_force, project, view))
    for old in hits:
        readable = filter(None, map(memories.get, later.get(old.memory.id, ())))
        holding = (in_force(each.id) for each in readable if _outdates(project, each, old.memory))
        if updates := [hit for hit in holding if hit and _age(hit) > _age(old)]:
            yield old, max(updates, key=lambda hit: (hit.memory.id in known, _age(hit)))


def _in_force(project: Project, view: View, id: str | None) -> Hit | None:
    """The memory, or the one that has superseded it, if the view sees it."""
    hit = read_hit(project, id, view.now) if id else None
    if hit is None or owner_of(hit.memory.event) not in (None, view.agent):
        return None
    if hit.memory.at > view.as_of or recorded_at(hit.memory.event) > (view.known_at or FOREVER):
        return None
    if "superseded" in hit.flags:
        with project.journal.reading() as db:
            _, successor = ledger.key_and_successor(db, hit.memory.id)
        return _in_force(project, view, successor)
    is_whole = hit.memory.is_note and len(hit.text) <= MAX_CHARS
    news = "" if is_whole else statements.stated(hit.memory)
    return hit.cut_to(news or hit.text) if hit.is_current else None


def _reordered(hits: list[Hit], changes: list[tuple[Hit, Hit]]) -> list[Hit]:
    places = {hit.memory.id: place for place, hit in enumerate(hits)}
    family = {place: {place} for place in places.values()}
    update_of: dict[int, int] = {}
    for older, newer in sorted(changes, key=lambda change: _age(change[1])):
        old, new = places[older.memory.id], places[newer.memory.id]
        update_of[old] = new
        joined = family[old] | family[new]
        family |= dict.fromkeys(joined, joined)
    marked = list(hits)
    for old, new in update_of.items():
        while new in update_of:
            new = update_of[new]
        marked[old] = replace(hits[old].flagged("outdated"), update=hits[new])
    reordered = list(marked)
    for members in {frozenset(members) for members in family.values() if len(members) > 1}:
        newest_first = sorted((marked[place] for place in members), key=_age, reverse=True)
        for place, hit in zip(sorted(members), newest_first, strict=True):
            reordered[place] = replace(hit, score=hits[place].score)
    return reordered


def _age(hit: Hit) -> tuple[datetime, int]:
    return hit.memory.at, hit.memory.event.seq
