// Why is this file as it is?
// Its standing decisions and gotchas first, then its commits and notes, newest first.
WITH toLower('README.md') AS file,  // its path from the repository's root
     null AS scope  // one project's, from projects.cypher; null for all

MATCH (c:Cursor) WHERE scope IS NULL OR c.scope = scope
MATCH (:Entity {scope: c.scope, id: file})<-[:MENTIONS]-(m:Memory)
WHERE m.status = 'current' AND m.valid_from <= datetime() < m.valid_to
  AND datetime() < m.expires_at
RETURN date(m.valid_from) AS date, m.kind AS kind, m.id AS id, m.ref AS ref, m.text AS text
ORDER BY m.kind IN ['decision', 'gotcha'] DESC, m.valid_from DESC, m.seq DESC
