"""Keyword search. FTS5 lists a term's passages twenty times faster than it scores them, so it only
lists them. They are scored here, by their terms' rarity and their length."""

import json
from collections.abc import Iterator, Sequence
from itertools import islice
from sqlite3 import Connection

import numpy as np
from numpy.typing import NDArray

from graphlore.store.contract import Scores, View, Window
from graphlore.store.embedded.subsets import Nodes, Subsets, parsed
from graphlore.store.embedded.tables import to_json, visible

_K1, _B = 1.2, 0.75  # BM25's
_LEAST_SPARE = 20  # passages beyond a window's k, of which the short ones may pass the long

_POSTINGS = """
SELECT (SELECT max(n) FROM passages),
    json_group_array((SELECT group_concat(rowid) FROM words WHERE words MATCH value))
FROM json_each(?)
"""
_VISIBLE = """
SELECT s.n, p.id, p.size FROM json_each($nodes) CROSS JOIN standing s ON s.n = value
CROSS JOIN passages p INDEXED BY brief ON p.n = s.n WHERE {} LIMIT $most
"""


def best_by_words(
    db: Connection, subsets: Subsets, terms: Sequence[str], windows: Sequence[Window]
) -> list[Scores]:
    total, listed = db.execute(_POSTINGS, (to_json([f'"{term}"' for term in terms]),)).fetchone()
    postings = [parsed(text) for text in json.loads(listed)]
    sizes = np.array([len(each) for each in postings])
    if not sizes.any():
        return [{} for _ in windows]
    nodes, places = np.unique(np.concatenate(postings), return_inverse=True)
    of_terms = np.log(((total or 0) + 1) / (sizes + 0.5))
    rarity = np.asarray(np.bincount(places, np.repeat(of_terms, sizes)), np.float64)
    order = np.argsort(rarity, kind="stable")[::-1]  # of equals, the latest first
    nodes, rarity = nodes[order], rarity[order]
    narrowed = (subsets.may_show(db, window.view, nodes) for window in windows)
    return [
        _best(db, nodes[kept], rarity[kept], window)
        for window, kept in zip(windows, narrowed, strict=True)
    ]


def _best(db: Connection, nodes: Nodes, rarity: NDArray[np.float64], window: Window) -> Scores:
    """The best of `nodes`, which come in the order of their `rarity`."""
    count = window.k + max(window.k // 2, _LEAST_SPARE)
    if not (found := _first_visible(db, nodes, rarity, window.view, count)):
        return {}
    usual = sum(length for _, _, length in found) / len(found) or 1
    scores = {id: each / (1 + _K1 * (1 - _B + _B * length / usual)) for id, each, length in found}
    return dict(islice(sorted(scores.items(), key=lambda item: -item[1]), window.k))


def _first_visible(
    db: Connection, nodes: Nodes, rarity: NDArray[np.float64], view: View, count: int
) -> list[tuple[str, float, int]]:
    """The id, rarity and length of the first `count` nodes that the view shows."""
    condition, values = visible(view)
    found: list[tuple[str, float, int]] = []
    for part in _growing_slices(len(nodes), count + count // 4):
        rarity_of = dict(zip(nodes[part].tolist(), rarity[part].tolist(), strict=True))
        values |= {"nodes": to_json(list(rarity_of)), "most": count - len(found)}
        rows = db.execute(_VISIBLE.format(condition), values)
        found += [(id, rarity_of[n], length) for n, id, length in rows]
        if len(found) == count:
            break
    return found


def _growing_slices(length: int, size: int) -> Iterator[slice]:
    start = 0
    while start < length:
        yield slice(start, start + size)
        start, size = start + size, 2 * size
