// Who writes here, how much, and how often is it taken back?
WITH null AS scope  // one project's, from projects.cypher; null for all

MATCH (c:Cursor) WHERE scope IS NULL OR c.scope = scope
MATCH (a:Agent {scope: c.scope})<-[:BY]-(m:Memory) WHERE a.id IS NOT NULL
WITH a, count(m) AS memories, max(m.recorded_at) AS latest,
     count(CASE m.status WHEN 'retracted' THEN m END) AS retracted,
     count(CASE WHEN m.valid_to <= datetime() THEN m END) AS replaced
RETURN a.name AS agent, memories, retracted, replaced, date(latest) AS latest
ORDER BY memories DESC, agent
