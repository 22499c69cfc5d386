// What does the graph look like around this?
// For Browser's graph view: its 15 latest memories, their authors, and what else they touch.
WITH toLower('README.md') AS entity,  // a file, symbol or topic
     null AS scope  // one project's, from projects.cypher; null for all

MATCH (c:Cursor) WHERE scope IS NULL OR c.scope = scope
MATCH mention = (e:Entity {scope: c.scope, id: entity})<-[:MENTIONS]-(m:Memory)
WHERE m.status = 'current' AND m.valid_from <= datetime() < m.valid_to
  AND datetime() < m.expires_at
WITH e, m, mention ORDER BY m.valid_from DESC, m.seq DESC LIMIT 15
RETURN mention,
       COLLECT { MATCH p = (m)-[:BY|SUPERSEDES]->() RETURN p } AS origin,
       COLLECT { MATCH p = (m)-[:MENTIONS]->(other) WHERE other <> e RETURN p LIMIT 8 } AS others
