// Which decisions and gotchas may be out of date?
// Those whose files have had the most commits since they were written.
WITH 3 AS commits,  // the fewest commits that count as many
     null AS scope  // one project's, from projects.cypher; null for all

MATCH (c:Cursor) WHERE scope IS NULL OR c.scope = scope
MATCH (m:Memory {scope: c.scope})
WHERE m.id IS NOT NULL AND m.kind IN ['decision', 'gotcha']
  AND m.status = 'current' AND m.valid_from <= datetime() < m.valid_to
  AND datetime() < m.expires_at
MATCH (m)-[:MENTIONS]->(f:Entity {kind: 'file'})<-[:MENTIONS]-(later:Memory {kind: 'commit'})
WHERE later.valid_from > m.valid_from AND later.status = 'current'
WITH commits, m, count(DISTINCT later) AS commits_since, collect(DISTINCT f.name) AS files
WHERE commits_since >= commits
RETURN commits_since, date(m.valid_from) AS date, m.kind AS kind, m.id AS id, files, m.text AS text
ORDER BY commits_since DESC, m.seq
