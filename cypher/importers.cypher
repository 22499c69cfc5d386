// Which files import this file or package, and what is known about each?
// Those that are imported most come first, since a change reaches farthest through them.
WITH toLower('src/app.py') AS file,  // its path from the repository's root, or a package
     null AS scope  // one project's, from projects.cypher; null for all

MATCH (c:Cursor) WHERE scope IS NULL OR c.scope = scope
MATCH (:Entity {scope: c.scope, id: file})<-[:IMPORTS]-(importer:File)-[:NAMED]->(name:Entity)
RETURN importer.path AS file, COUNT { (name)<-[:IMPORTS]-() } AS importers,
       COLLECT {
         MATCH (name)<-[:MENTIONS]-(m:Memory) WHERE m.kind IN ['decision', 'gotcha']
         AND m.status = 'current' AND m.valid_from <= datetime() < m.valid_to
         AND datetime() < m.expires_at
         RETURN m.text ORDER BY m.seq DESC LIMIT 3
       } AS notes
ORDER BY importers DESC, file
