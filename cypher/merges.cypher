// Which memories were merged, and into what?
WITH null AS scope  // one project's, from projects.cypher; null for all

MATCH (c:Cursor) WHERE scope IS NULL OR c.scope = scope
MATCH (m:Memory)-[:DERIVED_FROM]->(f:Finding {scope: c.scope, proposal: 'merge'})
WHERE f.id IS NOT NULL AND m.status = 'current'
RETURN date(m.recorded_at) AS date, m.id AS id, m.text AS text,
       COLLECT { MATCH (f)-[:CITES]->(source:Memory) RETURN source.id ORDER BY source.seq } AS sources
ORDER BY m.seq DESC
