// Which busy files has nobody explained?
// Those with the most commits, and no standing decision, gotcha or procedure.
WITH null AS scope  // one project's, from projects.cypher; null for all

MATCH (c:Cursor) WHERE scope IS NULL OR c.scope = scope
MATCH (f:Entity {scope: c.scope, kind: 'file'})
WHERE f.id IS NOT NULL AND NOT EXISTS {
  MATCH (f)<-[:MENTIONS]-(m:Memory) WHERE m.kind IN ['decision', 'gotcha', 'procedure']
  AND m.status = 'current' AND m.valid_from <= datetime() < m.valid_to
  AND datetime() < m.expires_at
}
MATCH (f)<-[:MENTIONS]-(change:Memory {kind: 'commit', status: 'current'})
WITH f, count(change) AS commits, max(change.valid_from) AS latest
RETURN f.name AS file, commits, date(latest) AS latest
ORDER BY commits DESC, file LIMIT 25
