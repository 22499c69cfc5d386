"""The Neo4j store with its walk."""

from graphlore.store.changes import ENTITY, MEMORY, Ref
from graphlore.store.contract import Probe, View
from graphlore.store.neo4j import walk
from graphlore.store.neo4j.store import Neo4jStore
from graphlore.store.passage import unpacked
from graphlore.store.walk import Route, Step, Walk


class WalkingStore(Neo4jStore):
    def walk(self, route: Route, view: View, probe: Probe | None) -> Walk:
        def starts(label: str) -> list[tuple[str, int]]:
            return [(ref.id, cost) for ref, cost in route.starts.items() if ref.label == label]

        steps, rows = self._row(
            walk.query(route, probe.model if probe else None, view),
            view,
            starts={MEMORY: starts(MEMORY), ENTITY: starts(ENTITY)},  # lists would be replanned
            hops=route.hops,
            names=route.names,
            vector=probe.vector.tolist() if probe else None,
        )
        taken = [Step(origin, type, Ref(*end), link) for origin, type, end, link in steps]
        return Walk(taken, unpacked(rows))
