"""The graph as the log gives it, in a scratch database, for a store to compare itself with."""

from graphlore.store.changes import Changes
from graphlore.store.embedded.tables import SCHEMA
from graphlore.store.embedded.writes import apply_changes
from graphlore.util.database import scratch


class Replica:
    def __init__(self) -> None:
        self.db = scratch(SCHEMA)

    def apply(self, changes: Changes) -> None:
        with self.db:
            self.db.execute("BEGIN")
            apply_changes(self.db, changes)

    def close(self) -> None:
        self.db.close()
