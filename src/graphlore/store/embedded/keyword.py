"""Keyword search. FTS5 lists a term's passages twenty times faster than it scores them, so it only
lists them. They are scored here, by their terms' rarity and their length."""

import json
from collections.abc import Iterator, Sequence
from itertools import islice
from sqlite3 import Connection

import numpy as np
from numpy.typing import NDArray

from graphlore.store.contract import Scores, View, Window
from graphlore.store.embedded.tables import cell, to_json, visible

_K1, _B = 1.2, 0.75  # BM25's
_LEAST_SPARE = 20  # passages beyond a window's k, of which the short ones may pass the long
_FEW = 1000  # nodes that a narrow view shows, which are then quicker to list than to test

_POSTINGS = """
SELECT (SELECT max(n) FROM passages),
    json_group_array((SELECT group_concat(rowid) FROM words WHERE words MATCH value))
FROM json_each(?)
"""
_VISIBLE = """
SELECT s.n, p.id, p.size FROM json_each($nodes) CROSS JOIN standing s ON s.n = value
CROSS JOIN passages p INDEXED BY brief ON p.n = s.n WHERE {} LIMIT $most
"""

_Nodes = NDArray[np.int64]


def best_by_words(db: Connection, terms: Sequence[str], windows: Sequence[Window]) -> list[Scores]:
    total, listed = db.execute(_POSTINGS, (to_json([f'"{term}"' for term in terms]),)).fetchone()
    postings = [_parsed(text) for text in json.loads(listed)]
    sizes = np.array([len(each) for each in postings])
    if not sizes.any():
        return [{} for _ in windows]
    nodes, places = np.unique(np.concatenate(postings), return_inverse=True)
    of_terms = np.log(((total or 0) + 1) / (sizes + 0.5))
    rarity = np.asarray(np.bincount(places, np.repeat(of_terms, sizes)), np.float64)
    order = np.argsort(rarity, kind="stable")[::-1]  # of equals, the latest first
    return [_best(db, nodes[order], rarity[order], window) for window in windows]


def _best(db: Connection, nodes: _Nodes, rarity: NDArray[np.float64], window: Window) -> Scores:
    """The best of `nodes`, which come in the order of their `rarity`."""
    if (few := _few_nodes(db, window.view)) is not None:
        kept = np.isin(nodes, few)
        nodes, rarity = nodes[kept], rarity[kept]
    count = window.k + max(window.k // 2, _LEAST_SPARE)
    if not (found := _first_visible(db, nodes, rarity, window.view, count)):
        return {}
    usual = sum(length for _, _, length in found) / len(found) or 1
    scores = {id: each / (1 + _K1 * (1 - _B + _B * length / usual)) for id, each, length in found}
    return dict(islice(sorted(scores.items(), key=lambda item: -item[1]), window.k))


def _first_visible(
    db: Connection, nodes: _Nodes, rarity: NDArray[np.float64], view: View, count: int
) -> list[tuple[str, float, int]]:
    """The id, rarity and length of the first `count` nodes that the view shows."""
    condition, values = visible(view)
    found: list[tuple[str, float, int]] = []
    for part in _growing_slices(len(nodes), 2 * count):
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


def _few_nodes(db: Connection, view: View) -> _Nodes | None:
    """The nodes that a narrow view may show, read from one index. None unless they are few."""
    values: Sequence[object]
    if view.tags:
        rows, values = "tags WHERE tag = ?", view.tags[:1]
    elif view.since:
        rows, values = "standing WHERE valid_from BETWEEN ? AND ?", (view.since, view.until)
    elif view.kind:
        rows, values = "standing WHERE kind = ?", (view.kind,)
    elif view.notes_only:
        rows, values = "standing WHERE tier = 'note'", ()
    else:
        return None
    query = f"SELECT count(*), group_concat(n) FROM (SELECT n FROM {rows} LIMIT {_FEW})"
    count, listed = db.execute(query, list(map(cell, values))).fetchone()
    return _parsed(listed) if count < _FEW else None


def _parsed(numbers: str | None) -> _Nodes:
    return np.fromstring(numbers or "", np.int64, sep=",")
