"""The Cypher of searches. Each returns one row of lists, since rows are slow in the driver."""

import re
from datetime import datetime

from graphlore.store.changes import FOREVER
from graphlore.store.contract import MAX_EDGES_READ, View
from graphlore.store.neo4j.schema import WORDS_INDEX, vector_index, vector_property
from graphlore.store.visibility import conditions, needs_timeline

CURSOR = "MATCH (c:Cursor {scope: $scope}) WHERE c.seq >= 0 RETURN properties(c)"

_MOMENT = re.compile(r"\$(?:as_of|now|known_at|since|until)\b")
_NOT_KNOWN_TO_HAVE_ENDED = (
    "none(i IN range(0, size(coalesce({0}.ended_at, [])) - 1) "
    "WHERE {0}.ended_at[i] <= $as_of AND {0}.end_known_at[i] <= $known_at)"
)


def visible(view: View, name: str = "p") -> str:
    timeline = [_NOT_KNOWN_TO_HAVE_ENDED.format(name)] * needs_timeline(view)
    tagged = [f"all(tag IN $tags WHERE tag IN coalesce({name}.tags, []))"] * bool(view.tags)
    return _all_of([f"{name}.{test}" for test in conditions(view)[0]] + timeline + tagged)


def parameters(view: View) -> dict[str, object]:
    """The view's parameters. Times go as text, since the driver is slow to encode a datetime."""
    return {"tags": list(view.tags)} | {
        name: value.isoformat() if isinstance(value, datetime) else value
        for name, value in conditions(view)[1].items()
    }


def _all_of(tests: list[str]) -> str:
    return _MOMENT.sub(r"datetime(\g<0>)", " AND ".join(tests))


def keyword(view: View) -> str:
    """One plan serves any windows, since what narrows each of them is a parameter."""
    # Hits stream best first, so the filter comes before the cut.
    return f"""
        UNWIND $windows AS w
        WITH w, datetime(w.since) AS since, datetime(w.until) AS until
        CALL (w, since, until) {{
            CALL db.index.fulltext.queryNodes('{WORDS_INDEX}', w.lucene) YIELD node AS p, score
            WHERE (w.kind IS NULL OR p.kind = w.kind)
              AND (since IS NULL OR p.valid_from >= since)
              AND (until IS NULL OR p.valid_from <= until) AND {visible(view)}
            WITH p, score LIMIT $k
            RETURN collect(p.id) AS ids, collect(score) AS scores
        }}
        RETURN collect([ids[..w.k], scores[..w.k]])"""


def nearest_in_whole_index(model: str, view: View) -> str:
    return f"""CYPHER 25
        MATCH (p:Passage)
        SEARCH p IN (VECTOR INDEX {vector_index(model)} FOR $vector LIMIT $width) SCORE AS score
        {_visible_ones(f"p.scope = $scope AND {visible(view)}")}"""


def nearest_filtered_in_index(model: str, view: View) -> str:
    tests = _all_of([f"p.{test}" for test in conditions(view)[0]])
    return f"""CYPHER 25
        MATCH (p:Passage) SEARCH p IN (
            VECTOR INDEX {vector_index(model)} FOR $vector
            WHERE p.scope = $scope AND {tests} LIMIT $width
        ) SCORE AS score
        {_visible_ones(visible(view) if needs_timeline(view) else "true")}"""


def nearest_filtered_after(model: str, view: View) -> str:
    return f"""
        CALL db.index.vector.queryNodes('{vector_index(model)}', $width, $vector)
        YIELD node AS p, score
        {_visible_ones(f"p.scope = $scope AND {visible(view)}")}"""


def nearest_by_scan(model: str, view: View) -> str:
    vector = f"p.{vector_property(model)}"
    return f"""
        MATCH (p:Passage {{scope: $scope}}) WHERE p.id IS NOT NULL AND {visible(view)}
        WITH p, vector.similarity.cosine({vector}, $vector) AS score WHERE score IS NOT NULL
        WITH p, score ORDER BY score DESC LIMIT $k
        RETURN collect([p.id, score])"""


def _visible_ones(test: str) -> str:
    return f"RETURN collect(CASE WHEN {test} THEN [p.id, score] END)[..$k], count(*)"


def mentions(view: View) -> str:
    return f"""
        UNWIND $entities AS id
        WITH id, $scope + id AS entity
        CALL (entity) {{
            MATCH (p)-[r:MENTIONS]->() USING INDEX r:MENTIONS(entity, at, seq)
            WHERE r.entity = entity AND r.at IS NOT NULL AND r.seq IS NOT NULL AND {visible(view)}
            WITH r, p ORDER BY r.entity DESC, r.at DESC, r.seq DESC LIMIT $k
            RETURN collect(p.id) AS memories
        }}
        RETURN collect([id, memories])"""


def passages(model: str | None, view: View) -> str:
    return f"""
        CALL () {{
            CALL () {{
                UNWIND $ids AS id RETURN id
                UNION
                UNWIND $around AS centre
                MATCH (:Memory {{scope: $scope, id: centre}})-[:NEXT*1..2]-(p)
                WITH DISTINCT p WHERE {visible(view)}
                RETURN p.id AS id
            }}
            {passage_rows(model)} AS passages
        }}
        RETURN passages, COLLECT {{ {CURSOR} }}"""


def passage_rows(model: str | None) -> str:
    """The end of a query: it returns the passage of each `id`."""
    return f"""
        MATCH (p:Passage {{scope: $scope, id: id}})
        WITH id, p, p.valid_to AS until
        RETURN collect([
            id, p.terms,
            CASE WHEN until.year < {FOREVER.year} THEN until.epochMillis / 1e3 END,
            {_cosine(model) if model else "null"}, p.features
        ])"""


def cosines(model: str) -> str:
    return f"""
        UNWIND $ids AS id MATCH (p:Passage {{scope: $scope, id: id}})
        RETURN collect([id, {_cosine(model)}])"""


def _cosine(model: str) -> str:
    return f"2 * vector.similarity.cosine(p.{vector_property(model)}, $vector) - 1"


def expand(label: str, types: str, view: View) -> str:
    return f"""
        UNWIND $ids AS id
        MATCH (n:{label} {{scope: $scope, id: id}})
        CALL (n) {{
            MATCH (n)-[r:{types}]-(p)
            WHERE (r.valid_from IS NULL OR {visible(view, "r")})
              AND (p.valid_from IS NULL OR {visible(view)})
            WITH r, p LIMIT {MAX_EDGES_READ}
            RETURN r, p ORDER BY type(r), p.seq DESC LIMIT $k
        }}
        RETURN collect([id, type(r), startNode(r) = n, labels(p), p.id, p.name, r.name, r.id])"""
