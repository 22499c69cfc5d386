"""The event that records which commit of a repository's shared memories was read."""

from graphlore.runtime.event_model import EventModel


class RepositoryFollowed(EventModel):
    TYPE = "repository.followed"

    commit: str  # the last to change the shared folder
    time: int  # of that commit
    follows: list[str]  # the commits that it replaces
    repository: str  # a keyed digest of its name
