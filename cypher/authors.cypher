// Who has committed to this file, how often, and when last?
WITH toLower('README.md') AS file,  // its path from the repository's root
     null AS scope  // one project's, from projects.cypher; null for all

MATCH (c:Cursor) WHERE scope IS NULL OR c.scope = scope
MATCH (:Entity {scope: c.scope, id: file})<-[:RENAMED_TO*0..10]-(name:Entity)
MATCH (name)<-[:MENTIONS]-(m:Memory {kind: 'commit'})-[:AUTHORED_BY]->(author:Entity)
WHERE m.status = 'current' AND datetime() < m.valid_to
RETURN author.name AS author, count(DISTINCT m) AS commits, date(max(m.valid_from)) AS latest
ORDER BY commits DESC, author
