"""The walk as one Cypher query, whose hops are the turns of a `reduce`, so it is planned once."""

from graphlore.store.contract import View
from graphlore.store.neo4j.reads import passage_rows, visible
from graphlore.store.walk import (
    FEW_MENTIONS,
    LINKS_A_NODE,
    MEMORIES_A_HOP,
    MEMORIES_A_NAME,
    MENTION_COST,
    STEPS_A_HOP,
    Route,
)

_EDGES_READ = 200  # of one node, to find the latest among them


def query(route: Route, model: str | None, view: View) -> str:
    """Returns the steps, and the passages of the memories and links that they reach."""
    ways = _by_names(view) + (f" UNION ALL {_by_links(view)}" if route.links else "")
    # Neo4j 5.26 allows no aggregating function inside a `reduce`, so the cheapest are kept by hand.
    hop = f"""
        WITH COLLECT {{
            UNWIND state.steps AS last
            WITH last WHERE none(s IN state.steps WHERE s.node = last.node AND s.cost < last.cost)
            WITH DISTINCT last.node AS node, last.cost AS cost
            RETURN {{node: node, cost: cost}} ORDER BY cost, node.id
        }} AS frontier
        WITH COLLECT {{
            CALL (frontier) {{ {ways} }}
            WITH step WHERE none(old IN state.taken WHERE old.key = step.key)
            RETURN step ORDER BY step.cost, step.node.id, step.origin
        }} AS found
        WITH reduce(kept = [], next IN found | CASE
            WHEN size(kept) >= {STEPS_A_HOP} THEN kept
            WHEN any(k IN kept WHERE k.key = next.key) THEN kept
            ELSE kept + [next] END
        ) AS steps
        RETURN {{steps: steps, taken: state.taken + steps}}"""
    return f"""
        CALL () {{
            UNWIND $starts.Memory AS start MATCH (n:Memory {{scope: $scope, id: start[0]}})
            RETURN {{node: n, cost: start[1]}} AS step
            UNION ALL
            UNWIND $starts.Entity AS start MATCH (n:Entity {{scope: $scope, id: start[0]}})
            RETURN {{node: n, cost: start[1]}} AS step
        }}
        WITH collect(step) AS starts
        WITH reduce(
            state = {{steps: starts, taken: []}}, hop IN range(1, $hops) | COLLECT {{ {hop} }}[0]
        ).taken AS taken
        CALL (taken) {{
            UNWIND taken AS step WITH step, step.node AS node
            UNWIND [step.link, CASE WHEN node:Memory THEN node.id END] AS id
            WITH DISTINCT id WHERE id IS NOT NULL
            {passage_rows(model)} AS passages
        }}
        RETURN [s IN taken | [
            s.origin, s.type,
            [CASE WHEN 'Memory' IN labels(s.node) THEN 'Memory' ELSE 'Entity' END, s.node.id],
            s.link
        ]], passages"""


def _by_names(view: View) -> str:
    return f"""
        UNWIND [f IN frontier WHERE 'Entity' IN labels(f.node)]
            + [f IN frontier WHERE $names AND 'Memory' IN labels(f.node)][..{MEMORIES_A_HOP}] AS f
        WITH f.node AS here, f.cost AS cost
        MATCH (here)-[:MENTIONS*0..1]->(name:Entity)
        WITH here, cost, name, COLLECT {{
            MATCH (name)<-[:MENTIONS]-(p) WITH p LIMIT {_EDGES_READ}
            WITH p WHERE {visible(view)} RETURN p LIMIT {FEW_MENTIONS + 1}
        }} AS mentions, COLLECT {{
            MATCH (name)<-[:ABOUT]-(p) WITH p LIMIT {_EDGES_READ}
            WITH p WHERE {visible(view)} RETURN p ORDER BY p.seq DESC LIMIT {MEMORIES_A_NAME}
        }} AS about
        UNWIND [p IN about | [p, 'ABOUT', 1]]
            + [p IN mentions WHERE size(mentions) <= {FEW_MENTIONS}
                | [p, 'MENTIONS', {MENTION_COST}]] AS way
        WITH * WHERE way[0] <> here
        RETURN {{
            origin: name.id, type: way[1], node: way[0], key: [name, way[0]],
            cost: cost + size(mentions) * way[2]
        }} AS step"""


def _by_links(view: View) -> str:
    return f"""
        UNWIND frontier AS f
        WITH f.node AS here, f.cost AS cost
        WITH here, cost, COLLECT {{
            MATCH (here)-[r:RELATES]-(p) WITH r, p LIMIT {_EDGES_READ}
            WITH r, p WHERE {visible(view, "r")} AND (p.valid_from IS NULL OR {visible(view)})
            RETURN {{edge: r, node: p}} ORDER BY r.recorded_at DESC LIMIT {LINKS_A_NODE}
        }} AS links
        UNWIND links AS link
        RETURN {{
            origin: here.id, type: 'RELATES', node: link.node, key: [link.edge],
            link: link.edge.id, cost: cost + size(links)
        }} AS step"""
