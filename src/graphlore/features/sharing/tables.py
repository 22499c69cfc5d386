"""Index of the commits whose shared memories have been read."""

from sqlite3 import Connection

from graphlore.features.sharing.events import RepositoryFollowed
from graphlore.log.event import Event


class Followed:
    """Tables of each repository's latest commit, and of all commits up to it."""

    schema = """
    CREATE TABLE followed (repository TEXT PRIMARY KEY, latest TEXT, time);
    CREATE TABLE followed_past (repository TEXT, past TEXT, PRIMARY KEY (repository, past))
    """

    def apply(self, db: Connection, event: Event) -> None:
        if followed := RepositoryFollowed.of(event):
            row = followed.repository, followed.commit, followed.time
            db.execute("REPLACE INTO followed VALUES (?, ?, ?)", row)
            past = [(followed.repository, each) for each in (followed.commit, *followed.follows)]
            db.executemany("INSERT OR IGNORE INTO followed_past VALUES (?, ?)", past)

    def erase(self, db: Connection, event: Event) -> None:
        """Nothing to erase: the tables hold no text."""


def latest_commit(db: Connection, repository: str) -> tuple[str | None, int]:
    """The commit that was read last, and its time."""
    query = "SELECT latest, time FROM followed WHERE repository = ?"
    return db.execute(query, (repository,)).fetchone() or (None, 0)


def is_past(db: Connection, repository: str, commit: str) -> bool:
    """Whether the commit, or one that replaces it, has been read."""
    query = "SELECT 1 FROM followed_past WHERE repository = ? AND past = ?"
    return db.execute(query, (repository, commit)).fetchone() is not None
