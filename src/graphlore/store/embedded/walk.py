"""The walk as one recursive query. Each row of the recursion holds a whole hop, as JSON."""

from functools import lru_cache
from sqlite3 import Connection

from graphlore.store.changes import Ref
from graphlore.store.contract import View
from graphlore.store.embedded.tables import to_json, visible
from graphlore.store.walk import (
    FEW_MENTIONS,
    LINKS_A_NODE,
    MEMORIES_A_HOP,
    MEMORIES_A_NAME,
    MENTION_COST,
    STEPS_A_HOP,
    Route,
    Step,
)

# A step is [node, cost, origin, type, link, key]. The key keeps it from being taken twice.
_FRONTIER = """
SELECT json_extract(value, '$[0]') AS n, min(json_extract(value, '$[1]')) AS cost
FROM json_each(walk.steps) GROUP BY 1"""


def take_steps(db: Connection, route: Route, view: View) -> list[Step]:
    condition, values = visible(view)
    values |= {"hops": route.hops, "names": route.names, "links": route.links}
    values["starts"] = to_json([(*ref, cost) for ref, cost in route.starts.items()])
    rows = db.execute(_query(condition), values)
    return [Step(origin, type, Ref(label, id), link) for origin, type, label, id, link in rows]


@lru_cache(maxsize=32)
def _query(is_visible: str) -> str:
    return f"""
    WITH RECURSIVE walk(hop, steps, taken) AS (
        SELECT 0, json_group_array(json_array(n, json_extract(value, '$[2]'))), ''
        FROM json_each($starts) CROSS JOIN nodes
        ON label = json_extract(value, '$[0]') AND nodes.id = json_extract(value, '$[1]')
        UNION ALL
        SELECT hop + 1, (
            SELECT json_group_array(json_array(n, cost, origin, type, link, key)) FROM (
                SELECT way.n, min(cost) AS cost, origin, type, link, key
                FROM ({_by_names(is_visible)} UNION ALL {_by_links(is_visible)}) way
                CROSS JOIN nodes ON nodes.n = way.n
                WHERE NOT instr(walk.taken || walk.steps, json_quote(key))
                GROUP BY key ORDER BY 2, nodes.id LIMIT {STEPS_A_HOP}
            )
        ), taken || steps
        FROM walk WHERE hop < $hops AND steps <> '[]'
    )
    SELECT a.id, json_extract(value, '$[3]'), b.label, b.id, json_extract(value, '$[4]')
    FROM walk CROSS JOIN json_each(steps)
    CROSS JOIN nodes a ON a.n = json_extract(value, '$[2]')
    CROSS JOIN nodes b ON b.n = json_extract(value, '$[0]')
    ORDER BY hop, json_extract(value, '$[1]'), b.id, a.id"""


def _by_names(is_visible: str) -> str:
    def memories(type: str, most: int) -> str:
        return f"""SELECT json_group_array(source) FROM (
            SELECT source FROM edges INDEXED BY edges_by_target
            CROSS JOIN standing s ON s.n = source
            WHERE target = name AND type = '{type}' AND {is_visible}
            ORDER BY source DESC LIMIT {most})"""

    # LIMIT -1 keeps SQLite from copying a subquery into each place that uses its result.
    return f"""
    SELECT memory.value AS n, name AS origin, way.key AS type, NULL AS link,
        name || '>' || memory.value AS key,
        cost + json_array_length(mentions) * iif(way.key = 'ABOUT', 1, {MENTION_COST}) AS cost
    FROM (
        SELECT *, ({memories("MENTIONS", FEW_MENTIONS + 1)}) AS mentions,
            ({memories("ABOUT", MEMORIES_A_NAME)}) AS about
        FROM (
            SELECT n AS name, cost, 0 AS mentioner
            FROM ({_FRONTIER}) CROSS JOIN nodes USING (n) WHERE label = 'Entity'
            UNION ALL
            SELECT target, cost, n FROM (
                SELECT n, cost FROM ({_FRONTIER}) CROSS JOIN nodes USING (n)
                WHERE $names AND label = 'Memory' ORDER BY cost, id LIMIT {MEMORIES_A_HOP}
            ) CROSS JOIN edges ON source = n AND type = 'MENTIONS'
        ) LIMIT -1
    )
    CROSS JOIN json_each(json_object('ABOUT', json(about), 'MENTIONS', json(mentions))) way
    CROSS JOIN json_each(way.value) memory
    WHERE memory.value <> mentioner
    AND (way.key = 'ABOUT' OR json_array_length(mentions) <= {FEW_MENTIONS})"""


def _by_links(is_visible: str) -> str:
    def links(near: str, far: str) -> str:
        return f"""SELECT {far} AS other, e.id AS link, m.n AS place FROM edges e
            CROSS JOIN nodes m ON m.label = 'Memory' AND m.id = e.id
            WHERE {near} = here.n AND type = 'RELATES' AND NOT EXISTS (
                SELECT 1 FROM standing s WHERE s.n IN ({far}, m.n) AND NOT ({is_visible}))"""

    return f"""
    SELECT json_extract(value, '$[0]'), n, 'RELATES', json_extract(value, '$[1]'),
        min(n, json_extract(value, '$[0]')) || '-' || max(n, json_extract(value, '$[0]'))
            || json_extract(value, '$[1]'),
        cost + json_array_length(links)
    FROM (
        SELECT *, (
            SELECT json_group_array(json_array(other, link)) FROM (
                {links("source", "target")} UNION ALL {links("target", "source")}
                ORDER BY place DESC LIMIT {LINKS_A_NODE})
        ) AS links FROM ({_FRONTIER}) here WHERE $links LIMIT -1
    ) CROSS JOIN json_each(links)"""
