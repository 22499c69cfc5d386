// Which rules stand, and since when?
WITH null AS scope  // one project's, from projects.cypher; null for all

MATCH (c:Cursor) WHERE scope IS NULL OR c.scope = scope
MATCH (m:Memory {scope: c.scope, kind: 'rule'})
WHERE m.id IS NOT NULL AND m.status = 'current' AND m.valid_from <= datetime() < m.valid_to
  AND datetime() < m.expires_at
RETURN date(m.valid_from) AS since, m.id AS id, m.text AS rule, m.session AS session,
       COUNT { (m)-[:SUPERSEDES*1..50]->(:Memory) } AS earlier_versions
ORDER BY m.valid_from DESC, m.seq DESC
