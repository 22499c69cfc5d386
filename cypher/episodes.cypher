// Which tasks of coding sessions touched this, and what did they commit?
WITH toLower('README.md') AS entity,  // a file, symbol or error
     null AS scope  // one project's, from projects.cypher; null for all

MATCH (c:Cursor) WHERE scope IS NULL OR c.scope = scope
MATCH (:Entity {scope: c.scope, id: entity})<-[:MENTIONS]-(m:Memory {kind: 'episode'})
WHERE m.status = 'current' AND datetime() < m.valid_to
RETURN date(m.valid_from) AS date, m.id AS id, m.session AS session,
       split(m.text, '\n')[0] AS summary,
       COLLECT {
         MATCH (m)-[:MENTIONS]->(hash:Entity)<-[:MENTIONS]-(commit:Memory {kind: 'commit'})
         WHERE commit.ref STARTS WITH hash.id AND size(hash.id) >= 7
         RETURN DISTINCT left(commit.ref, 7)
       } AS commits
ORDER BY m.valid_from DESC, m.seq DESC
