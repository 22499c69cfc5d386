// What keeps being said again?
WITH null AS scope  // one project's, from projects.cypher; null for all

MATCH (c:Cursor) WHERE scope IS NULL OR c.scope = scope
MATCH (m:Memory {scope: c.scope})<-[r:REPEATS|REINFORCES]-(again:Memory)-[:BY]->(a:Agent)
WHERE m.id IS NOT NULL AND m.status = 'current' AND datetime() < m.valid_to
  AND again.status = 'current'
WITH m, r, a ORDER BY a.name
RETURN m.id AS id, split(m.text, '\n')[0] AS summary,
       count(CASE type(r) WHEN 'REPEATS' THEN r END) AS repeated,
       count(CASE type(r) WHEN 'REINFORCES' THEN r END) AS reworded,
       collect(DISTINCT a.name) AS agents
ORDER BY repeated + reworded DESC, id
