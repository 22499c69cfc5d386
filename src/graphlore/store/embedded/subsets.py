"""Rule out the nodes that a narrow view cannot show, without a query for each of them."""

from sqlite3 import Connection
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphlore.store.contract import View
from graphlore.store.embedded.tables import cell

Nodes = NDArray[np.int64]

_FEW = 1000  # nodes with a tag or in a span of time, which are then quicker to list than to test
_MOST_KEPT = 8  # kinds, since a caller can ask for any
_NEW_NODES = """
SELECT token, (SELECT ifnull(max(n), 0) FROM standing), (
    SELECT group_concat(n) FROM standing WHERE {} AND n > iif(token = $token, $last, 0)
) FROM identity"""


class _Subset(NamedTuple):
    token: str | None  # the file's
    last: int  # the node up to which it was read
    nodes: Nodes


class Subsets:
    """Keeps the notes, and the nodes of a kind. A node changes neither, so each is read once."""

    def __init__(self) -> None:
        self._kept: dict[str | None, _Subset] = {}

    def may_show(self, db: Connection, view: View, nodes: Nodes) -> NDArray[np.bool_] | slice:
        """An index into `nodes`. Those that it picks must still be tested against the view."""
        listed = _few_nodes(db, view)
        if listed is None and (view.kind or view.notes_only):
            listed = self._of_kind(db, view.kind or None)
        return slice(None) if listed is None else np.isin(nodes, listed, kind="table")

    def _of_kind(self, db: Connection, kind: str | None) -> Nodes:
        """None stands for notes of any kind."""
        held = self._kept.get(kind) or _Subset(None, 0, parsed(None))
        query = _NEW_NODES.format("kind = $kind" if kind else "tier = 'note'")
        values = {"kind": kind, "token": held.token, "last": held.last}
        token, last, new = db.execute(query, values).fetchone()
        if (token, last) != (held.token, held.last):
            earlier = held.nodes if token == held.token else parsed(None)
            held = _Subset(token, last, np.concatenate([earlier, parsed(new)]))
            self._kept = (self._kept if len(self._kept) < _MOST_KEPT else {}) | {kind: held}
        return held.nodes


def parsed(numbers: str | None) -> Nodes:
    """From the text that `group_concat` gives."""
    return np.fromstring(numbers or "", np.int64, sep=",")


def _few_nodes(db: Connection, view: View) -> Nodes | None:
    """The nodes with the view's first tag, or else in its span of time, if they are few."""
    if view.tags:
        rows, values = "tags WHERE tag = ?", [view.tags[0]]
    elif view.since:
        rows, values = (
            "standing WHERE valid_from BETWEEN ? AND ?",
            [cell(view.since), cell(view.until)],
        )
    else:
        return None
    query = f"SELECT count(*), group_concat(n) FROM (SELECT n FROM {rows} LIMIT {_FEW})"
    count, listed = db.execute(query, values).fetchone()
    return parsed(listed) if count < _FEW else None
