"""The graph's two stores, Neo4j and SQLite, and the choice between them."""

from collections.abc import Callable, Sequence
from pathlib import Path

from graphlore.settings import Settings
from graphlore.store.contract import Store
from graphlore.util.database import Database, scrub_file

_EMBEDDED_FILE = "store.sqlite"

# Given a project's folder, its scope, and the node labels that features declare.
OpenStore = Callable[[Path, str, Sequence[str]], Store]


def store_opener(settings: Settings) -> tuple[OpenStore, Callable[[], None]]:
    """A function that opens a project's store, and one that closes the shared connection."""
    if settings.neo4j_uri is None:
        from graphlore.store.embedded.store import EmbeddedStore

        return (lambda folder, scope, labels: EmbeddedStore(folder / _EMBEDDED_FILE)), lambda: None

    from graphlore.store.neo4j.connection import Connection
    from graphlore.store.neo4j.store import Neo4jStore

    connection = Connection(settings)
    return (lambda folder, scope, labels: Neo4jStore(connection, scope, labels)), connection.close


def scrub_embedded_store(folder: Path) -> None:
    scrub_file(folder / _EMBEDDED_FILE, rewrite=True)


def delete_unused_store(settings: Settings, folder: Path) -> None:
    """Delete the embedded store after a move to Neo4j, or it would keep what is forgotten since."""
    if settings.neo4j_uri is not None and any(folder.glob(f"{_EMBEDDED_FILE}*")):
        Database(folder / _EMBEDDED_FILE, "").delete()
