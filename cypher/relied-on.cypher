// Which agents were shown this memory, and which tasks relied on it?
WITH 'tf14etmg0sfp' AS memory,  // its id
     null AS scope  // one project's, from projects.cypher; null for all

MATCH (c:Cursor) WHERE scope IS NULL OR c.scope = scope
MATCH (m:Memory {scope: c.scope, id: memory})
CALL (m) {
  MATCH (m)<-[r:WAS_SHOWN]-(reader:Reader)
  RETURN reader.agent AS agent, reader.session AS session, r.times AS times, null AS task,
         null AS passed, r.last_at AS last
  UNION ALL
  MATCH (m)<-[r:RELIED_ON]-(task:Task)
  RETURN task.holder AS agent, null AS session, null AS times, task.title AS task,
         r.passed AS passed, r.recorded_at AS last
}
RETURN agent, session, times, task, passed, datetime.truncate('second', last) AS last
ORDER BY last DESC, agent
