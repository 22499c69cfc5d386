// Which memories did agents find helpful, irrelevant or wrong, and why?
WITH null AS scope  // one project's, from projects.cypher; null for all

MATCH (c:Cursor) WHERE scope IS NULL OR c.scope = scope
MATCH (m:Memory)-[:RATED]->(f:Feedback {scope: c.scope})
WHERE f.id IS NOT NULL AND f.verdict IS NOT NULL
RETURN date(f.recorded_at) AS date, f.agent AS agent, f.verdict AS verdict, f.why AS why,
       m.id AS id, split(m.text, '\n')[0] AS summary
ORDER BY f.recorded_at DESC
