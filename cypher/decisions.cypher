// Which decisions stand, and what did each replace?
WITH null AS scope  // one project's, from projects.cypher; null for all

MATCH (c:Cursor) WHERE scope IS NULL OR c.scope = scope
MATCH (m:Memory {scope: c.scope, kind: 'decision'})-[:BY]->(a:Agent)
WHERE m.id IS NOT NULL AND m.status = 'current' AND m.valid_from <= datetime() < m.valid_to
  AND datetime() < m.expires_at
RETURN date(m.valid_from) AS date, a.name AS agent, m.id AS id, m.text AS text,
       COLLECT { MATCH (m)-[:SUPERSEDES]->(old) RETURN old.text ORDER BY old.seq } AS replaces
ORDER BY m.valid_from DESC, m.seq DESC
