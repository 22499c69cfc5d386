// Which projects does this database hold, and under which scope?

MATCH (c:Cursor)
CALL (c) {
  MATCH (a:Agent {scope: c.scope}) WHERE a.id IS NOT NULL
  RETURN min(a.project) AS project, count(a) AS agents, sum(COUNT { (a)<-[:BY]-() }) AS memories
}
WITH * WHERE project IS NOT NULL
RETURN project, c.scope AS scope, memories, agents, c.seq AS events
ORDER BY project, scope
