"""The rows of the board: tasks, findings, missions, phases and agents. They hold ids, not text."""

from typing import Literal, NamedTuple

EVERYONE = "all"
ROLE_PREFIX = "role:"

# What keeps a lease alive: the holder's MCP process, any call that the holder makes, or nothing.
Renewal = Literal["process", "calls", "never"]
Verdict = Literal["accept", "reject", "defer"]
MessageKind = Literal["assign", "status", "question", "merge", "reject", "escalate"]


def role_name(role: str | None) -> str | None:
    return role and role.casefold().removeprefix(ROLE_PREFIX)


class Actor(NamedTuple):
    agent: str
    user: str | None = None  # the owner of the key, on a team server

    def is_same_as(self, other: "Actor") -> bool:
        """On a team server, all the agents of one user count as the same actor."""
        return self.agent == other.agent or (self.user or self.agent) == (other.user or other.agent)


class Task(NamedTuple):
    id: str
    seq: int
    state: str  # open, held, done, parked or cancelled
    priority: int
    role: str  # empty for any
    mission: str | None
    phase: str | None
    waiting: int  # the number of tasks and phases that it waits for
    failures: int
    lapses: int
    # Of the latest claim:
    holder: str | None
    user: str | None
    lease: str | None
    seconds: float
    renewal: Renewal
    since: float  # Unix seconds

    @property
    def standing(self) -> str:
        """The state as users see it, in which an open task is either ready or blocked."""
        if self.state == "open":
            return "blocked" if self.waiting else "ready"
        return self.state


class Finding(NamedTuple):
    id: str
    seq: int
    state: str  # pending, deferred, accepted, rejected, promoted, rolled_back or forgotten
    agent: str
    user: str | None
    mission: str | None
    key_form: int | None  # a hash that all spellings of its key share
    value: str | None  # a keyed digest
    review: str | None  # the latest
    memory: str | None

    @property
    def author(self) -> Actor:
        return Actor(self.agent, self.user)


class Mission(NamedTuple):
    id: str
    seq: int
    state: str  # active, done or abandoned


class Phase(NamedTuple):
    id: str
    mission: str
    number: int
    items: int
    checkpoint: str | None  # the memory that closing it wrote


class Agent(NamedTuple):
    name: str
    role: str | None = None
    lead: str | None = None


class HistoryEntry(NamedTuple):
    """An event in a task's history, which its next holder is shown."""

    event: str
    type: str
    agent: str
    state: str | None  # of a finding
