// Which files are changed and talked about most?
WITH datetime() - duration('P90D') AS since,  // the start; 90 days ago
     null AS scope  // one project's, from projects.cypher; null for all

MATCH (c:Cursor) WHERE scope IS NULL OR c.scope = scope
MATCH (f:Entity {scope: c.scope, kind: 'file'})<-[:MENTIONS]-(m:Memory)
WHERE f.id IS NOT NULL AND m.valid_from >= since AND m.status = 'current'
WITH f, count(m) AS memories, count(CASE m.kind WHEN 'gotcha' THEN m END) AS gotchas,
     max(m.valid_from) AS latest
RETURN f.name AS file, memories, gotchas, date(latest) AS latest
ORDER BY memories DESC, file LIMIT 25
