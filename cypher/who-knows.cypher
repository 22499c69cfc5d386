// Which agents have written about this, and what did each say last?
WITH toLower('README.md') AS entity,  // a file, symbol or topic
     null AS scope  // one project's, from projects.cypher; null for all

MATCH (c:Cursor) WHERE scope IS NULL OR c.scope = scope
MATCH (:Entity {scope: c.scope, id: entity})<-[:MENTIONS]-(m:Memory)-[:BY]->(a:Agent)
WHERE m.status = 'current' AND m.valid_from <= datetime() < m.valid_to
  AND datetime() < m.expires_at
WITH a, m ORDER BY m.valid_from DESC, m.seq DESC
WITH a, count(m) AS memories, head(collect(m)) AS m
RETURN a.name AS agent, memories, date(m.valid_from) AS latest,
       split(m.text, '\n')[0] AS summary
ORDER BY memories DESC, agent
