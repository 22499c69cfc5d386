// What changed last week, or between any two dates?
WITH datetime() - duration('P7D') AS since,  // the start; a week ago
     datetime() AS until,  // the end, which is left out; now
     null AS scope  // one project's, from projects.cypher; null for all

MATCH (c:Cursor) WHERE scope IS NULL OR c.scope = scope
MATCH (m:Memory {scope: c.scope})
WHERE m.id IS NOT NULL AND since <= m.valid_from < until AND m.status = 'current'
  AND m.kind <> 'turn'
RETURN date(m.valid_from) AS date, m.kind AS kind, m.id AS id, m.ref AS ref,
       COLLECT { MATCH (m)-[:SUPERSEDES]->(old) RETURN old.id } AS replaces,
       split(m.text, '\n')[0] AS summary
ORDER BY m.valid_from DESC, m.seq DESC
