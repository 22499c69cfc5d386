// Where does a mission stand: its phases, their tasks, and its findings?
WITH 'latest' AS mission,  // its id, or latest
     null AS scope  // one project's, from projects.cypher; null for all

MATCH (c:Cursor) WHERE scope IS NULL OR c.scope = scope
MATCH (m:Mission {scope: c.scope}) WHERE m.id IS NOT NULL AND mission IN ['latest', m.id]
WITH m ORDER BY m.at DESC LIMIT 1
CALL (m) {
    RETURN 0 AS place, m AS n, 'mission' AS what, m.state AS state, m.objective AS text,
           null AS who
    UNION ALL
    MATCH (m)<-[:PART_OF]-(p:Phase)
    RETURN p.number AS place, p AS n, 'phase' AS what,
           CASE WHEN p.closed_at IS NOT NULL THEN 'closed'
                ELSE size(coalesce(p.checked, [])) + ' of ' + p.items + ' checked' END AS state,
           p.title AS text, null AS who
    UNION ALL
    MATCH (m)<-[:PART_OF]-(p:Phase)<-[:PART_OF]-(t:Task)
    RETURN p.number AS place, t AS n, 'task' AS what, t.state AS state, t.title AS text,
           t.holder AS who
    UNION ALL
    MATCH (m)<-[:PART_OF]-(f:Finding)<-[:REPORTED]-(a:Agent)
    RETURN null AS place, f AS n, 'finding' AS what, f.state AS state, f.text AS text,
           a.name AS who
}
RETURN what, state, text, who, n.id AS id
ORDER BY place, n.seq
