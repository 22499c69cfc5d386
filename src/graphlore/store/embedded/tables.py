"""The embedded store's tables, and how values and views are spelled in them."""

import json
from datetime import UTC, datetime, timedelta
from typing import Any

from graphlore.store.changes import VIEW_PROPERTIES
from graphlore.store.contract import View
from graphlore.store.visibility import conditions, needs_timeline

# `standing` has a node's VIEW_PROPERTIES, if it has them. It is narrow, so that filtering is quick.
# So is the index `brief`, which has all that a lane needs of a passage.
SCHEMA = """
CREATE TABLE cursor (one INTEGER PRIMARY KEY, seq, hash, version, writer, failed);
CREATE TABLE embedded (model TEXT PRIMARY KEY, seq);
CREATE TABLE identity AS SELECT hex(randomblob(8)) AS token;
CREATE TABLE nodes (
    n INTEGER PRIMARY KEY AUTOINCREMENT, label TEXT, id TEXT, properties TEXT, UNIQUE (label, id)
);
CREATE TABLE edges (
    source INTEGER, type TEXT, target INTEGER, id TEXT, properties TEXT, source_from,
    PRIMARY KEY (source, type, target, id)
) WITHOUT ROWID;
CREATE INDEX edges_by_target ON edges (target, type, source);
CREATE INDEX mentions ON edges (target, source_from, source) WHERE type = 'MENTIONS';
CREATE INDEX edges_by_id ON edges (id) WHERE id <> '';
CREATE TABLE standing (
    n INTEGER PRIMARY KEY, kind, audience, status, origin, tier,
    valid_from, valid_to, recorded_at, retracted_at, expires_at, ends DEFAULT '[]'
);
CREATE INDEX by_time ON standing (valid_from);
CREATE INDEX by_kind ON standing (kind);
CREATE INDEX notes ON standing (tier) WHERE tier = 'note';
CREATE TABLE tags (tag TEXT, n INTEGER, PRIMARY KEY (tag, n)) WITHOUT ROWID;
CREATE INDEX tags_by_node ON tags (n);
CREATE TABLE passages (n INTEGER PRIMARY KEY, id TEXT UNIQUE, size, terms TEXT, features TEXT);
CREATE INDEX brief ON passages (n, id, size);
CREATE VIRTUAL TABLE words USING fts5 (terms, content=passages, content_rowid=n, tokenize=ascii);
CREATE TABLE vectors (
    position INTEGER PRIMARY KEY AUTOINCREMENT, n INTEGER, model TEXT, vector BLOB,
    UNIQUE (n, model)
)
"""
NODE = "(SELECT n FROM nodes WHERE label = ? AND id = ?)"
# All that the tables hold of the graph, without the numbers, which depend on how it was batched.
CONTENTS = (
    "SELECT label, id, properties FROM nodes",
    f"SELECT label, id, {', '.join(VIEW_PROPERTIES)}, ends FROM standing LEFT JOIN nodes USING (n)",
    "SELECT label, id, tag FROM tags LEFT JOIN nodes USING (n)",
    "SELECT nodes.id, p.id, size, terms, features FROM passages p LEFT JOIN nodes USING (n)",
    """SELECT a.label, a.id, type, b.label, b.id, e.id, e.properties, source_from FROM edges e
    LEFT JOIN nodes a ON a.n = source LEFT JOIN nodes b ON b.n = target""",
)

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_NOT_KNOWN_TO_HAVE_ENDED = """NOT EXISTS (
    SELECT 1 FROM json_each(s.ends)
    WHERE json_extract(value, '$[0]') <= $as_of AND json_extract(value, '$[1]') <= $known_at
)"""


def cell(value: Any) -> Any:
    return (value - _EPOCH) // _MICROSECOND if isinstance(value, datetime) else value


def to_json(value: Any) -> str:
    return json.dumps(value, default=cell, ensure_ascii=False, separators=(",", ":"))


def visible(view: View) -> tuple[str, dict[str, Any]]:
    """A condition on `standing s`, and its parameters."""
    tests, values = conditions(view)
    tests = [f"s.{test}".replace("[", "(").replace("]", ")") for test in tests]
    tests += [_NOT_KNOWN_TO_HAVE_ENDED] * needs_timeline(view)
    for number, tag in enumerate(view.tags):
        tests.append(f"s.n IN (SELECT n FROM tags WHERE tag = $tag{number})")
        values[f"tag{number}"] = tag
    return " AND ".join(tests), {name: cell(value) for name, value in values.items()}
