// Which memories rest on one that has been withdrawn?
// Follows repeats, citations and links such as "derived from" for up to ten steps.
WITH null AS scope  // one project's, from projects.cypher; null for all

MATCH (c:Cursor) WHERE scope IS NULL OR c.scope = scope
MATCH (old:Memory {scope: c.scope})
WHERE old.id IS NOT NULL AND (old.status = 'retracted' OR old.valid_to <= datetime())
  AND (old.status = 'retracted' OR NOT EXISTS {  // else it was only renewed in the same words
    (old)<-[:SUPERSEDES]-(:Memory)-[:REPEATS]->(old)
  })
MATCH (old)((newer)-[:REPEATS]->(older) WHERE EXISTS { (newer)-[:SUPERSEDES]->(older) })*(version)
MATCH (version)((source)<-[r:REPEATS|DERIVED_FROM|CITES|RELATES]-(next:Memory|Finding)
  WHERE NOT EXISTS { (next)-[:SUPERSEDES]->(source) } AND NOT EXISTS { (next)-[:SUPERSEDES]->(old) }
    AND coalesce(next.kind, '') <> 'episode'
    AND (type(r) <> 'RELATES' OR (r.status = 'current' AND r.audience = next.audience
      AND r.name =~ '(?i)derived[ _-]?from|based[ _-]?on'))
){1,10}(m:Memory)
WHERE m.status = 'current' AND datetime() < m.valid_to
RETURN DISTINCT m.id AS id, m.text AS text, old.id AS rests_on, old.text AS withdrawn,
       date(old.retired_at) AS since
ORDER BY since DESC, id, rests_on
