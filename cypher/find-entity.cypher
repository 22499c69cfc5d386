// What is this called in the graph?
// Entities with these letters in their name, the most mentioned first.
WITH toLower('auth') AS part,  // any part of the name
     null AS scope  // one project's, from projects.cypher; null for all

MATCH (c:Cursor) WHERE scope IS NULL OR c.scope = scope
MATCH (e:Entity {scope: c.scope}) WHERE e.id CONTAINS part
RETURN e.name AS name, e.kind AS kind, COUNT { (e)<-[:MENTIONS]-() } AS mentions
ORDER BY mentions DESC, name LIMIT 50
