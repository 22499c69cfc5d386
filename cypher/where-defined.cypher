// Where is this symbol defined, and what is remembered about it?
// A method is found with or without its class.
WITH toLower('main') AS symbol,  // a function, class, method or variable
     null AS scope  // one project's, from projects.cypher; null for all

MATCH (c:Cursor) WHERE scope IS NULL OR c.scope = scope
MATCH (:Entity {scope: c.scope, id: symbol})<-[:NAMED]-(s:Symbol)
RETURN s.name AS symbol, s.kind AS kind, s.path AS file, s.line AS line,
       COLLECT {
         MATCH (s)-[:NAMED]->(:Entity)<-[:MENTIONS]-(m:Memory)
         WHERE m.status = 'current' AND m.valid_from <= datetime() < m.valid_to
           AND datetime() < m.expires_at
         WITH DISTINCT m RETURN m.text ORDER BY m.seq DESC LIMIT 5
       } AS notes
ORDER BY file, line
