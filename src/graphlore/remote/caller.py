"""Who calls a verb, and with which rights."""

from dataclasses import dataclass, replace
from typing import Literal, get_args

from graphlore.errors import Forbidden
from graphlore.settings import DEFAULT_AGENT

Right = Literal["read", "write", "admin"]  # each includes those before it
RIGHTS: tuple[Right, ...] = get_args(Right)

# What the console encloses with a call.
FROM_CONSOLE = "from_console"  # a person reads the reply
BY_CONSOLE = "by_console"  # and the call is credited to them, under this name:
CONSOLE_AGENT = "console"


@dataclass(frozen=True)
class Caller:
    """By default someone on this machine, who has the files anyway and so may do anything."""

    agent: str
    right: Right = "admin"
    projects: tuple[str, ...] | None = None  # None for all of them
    user: str | None = None  # whose key was shown

    def acting_as(self, agent: str | None) -> "Caller":
        """Apply the name that an agent gives itself. With a key, it becomes `USER/NAME`."""
        if agent is None:
            return self
        if self.user is None:
            return replace(self, agent=agent)
        if agent in (DEFAULT_AGENT, self.user):
            return replace(self, agent=self.user)
        return replace(self, agent=f"{self.user}/{agent.removeprefix(f'{self.user}/')}")

    def may(self, right: Right, project: str) -> bool:
        return self.has(right) and (self.projects is None or project in self.projects)

    def has(self, right: Right) -> bool:
        return RIGHTS.index(self.right) >= RIGHTS.index(right)

    def require(self, right: Right, project: str) -> None:
        """The refusal is the same whether or not there is such a project."""
        if not self.may("read", project):
            raise Forbidden(
                f"project: this key is not for {project!r}, but for "
                f"{', '.join(self.projects or ())}; name one, or set GRAPHLORE_PROJECT"
            )
        if not self.has(right):
            raise Forbidden(f"this needs a key with the {right} right; yours has {self.right}")
