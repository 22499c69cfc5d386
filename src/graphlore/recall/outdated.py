"""Detect facts that changed without sharing a key: rank the newer first, and flag the older."""

from dataclasses import replace
from datetime import datetime
from itertools import combinations

from graphlore.recall.hits import Hit
from graphlore.text.statements.revisions import revises

COMPARED = 12  # of the best hits


def newer_values_first(hits: list[Hit]) -> list[Hit]:
    """Reorder each fact's versions, newest first, among the positions that they already hold."""
    hits = list(hits)
    compared = range(min(COMPARED, len(hits)))
    family = {place: {place} for place in compared}
    oldest_first = sorted((p for p in compared if hits[p].is_current), key=lambda p: _age(hits[p]))
    for old, new in combinations(oldest_first, 2):
        if _replaces(hits[new], hits[old]):
            hits[old] = hits[old].flagged("outdated")
            joined = family[old] | family[new]
            family |= dict.fromkeys(joined, joined)
    for places in {frozenset(places) for places in family.values() if len(places) > 1}:
        newest_first = sorted((hits[place] for place in places), key=_age, reverse=True)
        for place, hit in zip(sorted(places), newest_first, strict=True):
            hits[place] = replace(hit, score=hits[place].score)
    return hits


def _replaces(newer: Hit, older: Hit) -> bool:
    new, old = newer.memory.body, older.memory.body
    return (
        newer.project == older.project
        and "passage" not in newer.memory.event.links  # a file replaces only what it said itself
        and "link" not in (new["kind"], old["kind"])
        and (older.memory.is_foreign or not newer.memory.is_foreign)
        and (older.memory.is_by_a_model or not newer.memory.is_by_a_model)
        and new.get("speaker") == old.get("speaker")
        and (new["kind"] == "commit") == (old["kind"] == "commit")
        # The caller has said that these are different facts, or about different things.
        and not ("key" in new and "key" in old)
        and not ("about" in new and "about" in old and set(new["about"]).isdisjoint(old["about"]))
        and revises(newer.text, older.text)
    )


def _age(hit: Hit) -> tuple[datetime, int]:
    return hit.memory.at, hit.memory.event.seq
