// If I change this file, which others usually change with it?
WITH toLower('README.md') AS file,  // its path from the repository's root
     null AS scope  // one project's, from projects.cypher; null for all

MATCH (c:Cursor) WHERE scope IS NULL OR c.scope = scope
MATCH (f:Entity {scope: c.scope, id: file})<-[:MENTIONS]-(m:Memory {status: 'current'})
WITH f, collect(m) AS memories, count(m) AS total
UNWIND memories AS m
MATCH (m)-[:MENTIONS]->(other:Entity {kind: 'file'}) WHERE other <> f
WITH other, total, count(m) AS together
RETURN other.name AS file, together, round(100.0 * together / total) AS percent
ORDER BY together DESC, file LIMIT 25
