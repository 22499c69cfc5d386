// How are two entities connected?
// A shortest path through links and memories that still hold, a row for each step.
WITH toLower('README.md') AS source,  // a file, symbol or topic
     toLower('Makefile') AS target,  // another
     null AS scope  // one project's, from projects.cypher; null for all

MATCH (c:Cursor) WHERE scope IS NULL OR c.scope = scope
MATCH (a:Entity {scope: c.scope, id: source}), (b:Entity {scope: c.scope, id: target})
WHERE a <> b
MATCH path = shortestPath((a)-[:MENTIONS|RELATES*..8]-(b))
WHERE all(n IN nodes(path) WHERE n:Entity OR
          (n.status = 'current' AND datetime() < n.valid_to AND datetime() < n.expires_at))
  AND all(r IN relationships(path) WHERE r:MENTIONS OR
          (r.status = 'current' AND datetime() < r.valid_to))
UNWIND range(0, length(path)) AS step
WITH c, step, nodes(path)[step] AS n, relationships(path)[step] AS onward
RETURN step, n.kind AS kind, CASE WHEN n:Memory THEN n.id END AS id,
       coalesce(onward.name, toLower(type(onward))) AS onward,
       coalesce(n.name, split(n.text, '\n')[0]) AS name
ORDER BY c.scope, step
