// Which values has a fact had, and when did we learn each?
WITH 'token-lifetime' AS key,  // the key that it was remembered under
     null AS scope  // one project's, from projects.cypher; null for all

MATCH (c:Cursor) WHERE scope IS NULL OR c.scope = scope
MATCH (m:Memory {scope: c.scope, key: key})-[:BY]->(a:Agent) WHERE m.id IS NOT NULL
RETURN date(m.valid_from) AS since,
       CASE WHEN m.valid_to.year < 9999 THEN date(m.valid_to) END AS until,
       date(m.recorded_at) AS learned, m.status AS status, a.name AS agent, m.id AS id,
       m.text AS text
ORDER BY m.valid_from, m.seq
