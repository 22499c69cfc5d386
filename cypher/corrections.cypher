// What did we take back or replace lately, and who corrected whom?
WITH datetime() - duration('P30D') AS since,  // the start; 30 days ago
     null AS scope  // one project's, from projects.cypher; null for all

MATCH (c:Cursor) WHERE scope IS NULL OR c.scope = scope
MATCH (m:Memory {scope: c.scope})-[:BY]->(author:Agent)
WHERE m.id IS NOT NULL AND m.retired_at >= since
OPTIONAL MATCH (m)<-[:SUPERSEDES]-(newer:Memory)-[:BY]->(corrector:Agent)
RETURN date(m.retired_at) AS date,
       CASE m.status WHEN 'retracted' THEN 'retracted' ELSE 'replaced' END AS outcome,
       author.name AS author, corrector.name AS corrector, m.id AS id, m.text AS was,
       newer.text AS now
ORDER BY m.retired_at DESC, m.seq DESC
