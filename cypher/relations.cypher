// How does this relate to other things, under any of its names, and who said so?
WITH toLower('README.md') AS entity,  // a service, team, person or other name
     null AS scope  // one project's, from projects.cypher; null for all

MATCH (c:Cursor) WHERE scope IS NULL OR c.scope = scope
MATCH (:Entity {scope: c.scope, id: entity})(()-[same:RELATES]-()
  WHERE same.name =~ '(?i)same[ _-]?as' AND same.status = 'current' AND datetime() < same.valid_to
){0,5}(name:Entity)
MATCH (name)-[r:RELATES]-(:Entity)
WHERE r.status = 'current' AND r.valid_from <= datetime() < r.valid_to AND datetime() < r.expires_at
WITH DISTINCT r
RETURN startNode(r).name AS source, r.name AS relation, endNode(r).name AS target,
       date(r.valid_from) AS since, r.source AS agent, r.id AS memory
ORDER BY relation, source, target
