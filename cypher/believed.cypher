// What did one agent believe on a date?
// What it had written by then, less what was by then known to be replaced, retracted or expired.
WITH 'agent' AS agent,  // its name, as agents.cypher lists it
     datetime() AS at,  // the moment; now
     null AS scope  // one project's, from projects.cypher; null for all

MATCH (c:Cursor) WHERE scope IS NULL OR c.scope = scope
MATCH (:Agent {scope: c.scope, id: agent})<-[:BY]-(m:Memory)
WHERE m.recorded_at <= at < m.retracted_at AND m.valid_from <= at < m.expires_at
  AND none(i IN range(0, size(coalesce(m.ended_at, [])) - 1)
           WHERE m.ended_at[i] <= at AND m.end_known_at[i] <= at)
RETURN date(m.valid_from) AS date, m.kind AS kind, m.id AS id,
       CASE WHEN m.status <> 'current' THEN m.status
            WHEN m.valid_to <= datetime() THEN 'replaced'
            WHEN m.expires_at <= datetime() THEN 'expired'
            ELSE 'current' END AS today,
       m.text AS text
ORDER BY m.valid_from DESC, m.seq DESC
