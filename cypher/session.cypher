// What happened in one session, in order?
WITH 'session-1' AS session,  // its name
     null AS scope  // one project's, from projects.cypher; null for all

MATCH (c:Cursor) WHERE scope IS NULL OR c.scope = scope
MATCH (:Session {scope: c.scope, id: session})<-[:IN]-(m:Memory)-[:BY]->(a:Agent)
RETURN datetime.truncate('second', m.valid_from) AS at, coalesce(m.speaker, a.name) AS who,
       m.kind AS kind, m.status AS status, m.id AS id, m.text AS text
ORDER BY m.seq
