"""Keyword search. FTS5 lists a term's passages twenty times faster than it scores them, so only
those that hold the rarest of the terms are scored."""

import json
from collections.abc import Sequence
from sqlite3 import Connection

import numpy as np

from graphlore.store.contract import Scores, View
from graphlore.store.embedded.tables import to_json, visible

_SCORED = 6  # times k, at least

_POSTINGS = """
SELECT (SELECT max(n) FROM passages),
    json_group_array((SELECT group_concat(rowid) FROM words WHERE words MATCH value))
FROM json_each(?)
"""
_BEST = """
SELECT p.id, score FROM (
    SELECT s.n, -bm25(words) AS score FROM words CROSS JOIN standing s {using} ON s.n = words.rowid
    WHERE words MATCH $match {among} AND {visible} ORDER BY score DESC, s.n DESC LIMIT $k
) JOIN passages p USING (n) ORDER BY score DESC, n DESC
"""
# The plus keeps FTS5 from starting its search anew for each node.
_AMONG_NODES = "AND +words.rowid IN (SELECT value FROM json_each($nodes))"


def best_by_bm25(db: Connection, terms: Sequence[str], view: View, k: int) -> Scores:
    phrases = [f'"{term}"' for term in terms]
    condition, values = visible(view)
    values |= {"match": " OR ".join(phrases), "k": k}
    if not view.is_narrow and (candidates := _candidates(db, phrases, _SCORED * k)):
        query = _BEST.format(using="", among=_AMONG_NODES, visible=condition)
        found = dict(db.execute(query, values | {"nodes": to_json(candidates)}).fetchall())
        if len(found) == k:
            return found
    using = "INDEXED BY notes" if view.notes_only else ""
    return dict(
        db.execute(_BEST.format(using=using, among="", visible=condition), values).fetchall()
    )


def _candidates(db: Connection, phrases: list[str], count: int) -> list[int] | None:
    """The nodes with the rarest terms, ties included. None if scoring only those saves little."""
    total, listed = db.execute(_POSTINGS, (to_json(phrases),)).fetchone()
    postings = [np.fromstring(text or "", np.int64, sep=",") for text in json.loads(listed)]
    nodes, places = np.unique(np.concatenate(postings), return_inverse=True)
    if len(nodes) <= 2 * count:
        return None
    sizes = np.array([len(each) for each in postings])
    rarity = np.bincount(places, np.repeat(np.log1p(total / (sizes + 1)), sizes))
    candidates: list[int] = nodes[rarity >= np.partition(rarity, -count)[-count]].tolist()
    return candidates if 2 * len(candidates) <= len(nodes) else None
