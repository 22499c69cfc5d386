"""Who was shown which memory, for Cypher to read.

(:Reader {agent, session})-[:WAS_SHOWN {times, first_at, last_at}]->(:Memory)

It comes from the activity chain and not from the log, so it has a bookmark of its own on the
cursor. A reset removes both, and erasing a memory removes the readers of nothing else.
`verify` does not compare them with the log.
"""

import json
from typing import Any

from graphlore.store.contract import Shown
from graphlore.store.neo4j.connection import Connection
from graphlore.store.neo4j.schema import ensure_schema
from graphlore.store.neo4j.writes import LOCK_CURSOR

READER = "Reader"

_ADVANCE = f"""{LOCK_CURSOR} WHERE coalesce(c.receipts, '') = $after AND c.seq >= $seq
    SET c.receipts = $to WITH c"""
_ADD = f"""{_ADVANCE} CALL () {{
    UNWIND $rows AS row
    MATCH (m:Memory {{scope: $scope, id: row[0]}})
    MERGE (reader:{READER} {{scope: $scope, id: row[1]}})
    ON CREATE SET reader.agent = row[2], reader.session = row[3]
    MERGE (reader)-[r:WAS_SHOWN]->(m)
    WITH r, row[4] AS times, datetime(row[5]) AS first, datetime(row[6]) AS last
    SET r.times = coalesce(r.times, 0) + times,
        r.first_at = CASE WHEN r.first_at < first THEN r.first_at ELSE first END,
        r.last_at = CASE WHEN r.last_at > last THEN r.last_at ELSE last END
}} RETURN true"""
_CLEAR = f"""{_ADVANCE} CALL () {{
    MATCH (reader:{READER} {{scope: $scope}}) WHERE reader.id IS NOT NULL DETACH DELETE reader
}} RETURN true"""


class Neo4jReaders:
    def __init__(self, connection: Connection, scope: str) -> None:
        self._connection = connection
        self._scope = scope

    def bookmark(self) -> str:
        query = "MATCH (c:Cursor {scope: $scope}) RETURN c.receipts"
        row = self._connection.row(query, scope=self._scope)
        return str(row[0]) if row and row[0] else ""

    def add(self, shown: Shown, after: str, to: str, seq: int) -> bool:
        if not after:
            ensure_schema(self._connection, [READER])
        rows = [
            [
                *(memory, json.dumps([agent, session]), agent, session),
                *(len(moments), min(moments).isoformat(), max(moments).isoformat()),
            ]
            for (memory, agent, session), moments in shown.items()
        ]
        return self._write(_ADD, after=after, to=to, seq=seq, rows=rows)

    def clear(self, after: str) -> bool:
        return self._write(_CLEAR, after=after, to="", seq=0)

    def _write(self, query: str, **values: Any) -> bool:
        return bool(self._connection.row(query, bulk=True, scope=self._scope, **values))
