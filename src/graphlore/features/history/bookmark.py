"""What is kept between two updates from a checkout."""

from dataclasses import dataclass, field


@dataclass
class Bookmark:
    """How far a checkout has been read. It is only a cache: the log says what is known."""

    log: str = ""  # changes when the log is deleted or restored
    commits: str | None = None  # a commit whose whole history has been read
    documents: str | None = None  # the commit at which changed documents were last listed
    unread: list[str] = field(default_factory=list)  # of those documents
    has_backlog: bool = False  # which a server should read, even if nothing moves
    retry_at: float | None = None  # after a failure, in Unix seconds
    code: str | None = None  # the commit at which changed source files were last listed
    unindexed: list[str] = field(default_factory=list)  # of those files
