// What is linked to this, directly or not?
// Follows links backwards for up to four steps: what depends on it, calls it or owns it.
WITH toLower('README.md') AS entity,  // a file, symbol or topic
     null AS scope  // one project's, from projects.cypher; null for all

MATCH (c:Cursor) WHERE scope IS NULL OR c.scope = scope
MATCH path = (:Entity {scope: c.scope, id: entity})<-[links:RELATES*1..4]-(other)
WHERE all(r IN links WHERE r.status = 'current' AND datetime() < r.valid_to) AND other.id <> entity
WITH other, path ORDER BY length(path)
WITH other, head(collect(path)) AS path
RETURN length(path) AS steps, coalesce(other.name, other.id) AS name,
       last(relationships(path)).name AS relation,
       coalesce(nodes(path)[-2].name, nodes(path)[-2].id) AS target
ORDER BY steps, name
