"""One call of a verb: who makes it, in which project, and with which extensions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, TypeVar, cast

from graphlore.errors import NotFound
from graphlore.projection.provenance import HERE, Provenance
from graphlore.remote.protocol import NOT_FOR_AGENTS
from graphlore.util.progress import Progress, is_cancelled, silent

if TYPE_CHECKING:
    from graphlore.projection.decisions import Annotator
    from graphlore.recall.hits import Hit
    from graphlore.recall.search import Ranker
    from graphlore.remote.caller import Caller
    from graphlore.reply import Reply
    from graphlore.runtime.extension import Extension
    from graphlore.runtime.project import Project
    from graphlore.runtime.verb import Verb
    from graphlore.runtime.workspace import Workspace

T = TypeVar("T")

in_hook_step = ContextVar("in_hook_step", default=False)  # true while hook steps run


@dataclass(frozen=True)
class Call:
    workspace: Workspace
    project_name: str | None  # None for the workspace's default
    caller: Caller
    progress: Progress = silent
    provenance: Provenance = HERE
    is_beside_the_agent: bool = True  # else it came over HTTP, and our folder is not the caller's
    name: str = ""  # of the verb; a hook's own call has none
    is_sent: bool = False  # whether the verb itself will run on a team server
    # Notes that extensions send along to a team server. It ignores those that it does not know.
    enclosed: dict[str, Any] = field(default_factory=dict)
    extensions: list[Extension] = field(default_factory=list)
    _states: dict[Callable[[Call], object], object] = field(default_factory=dict)

    @property
    def agent(self) -> str:
        return self.caller.agent

    @property
    def has_log(self) -> bool:
        """Whether the log is in this process's home. False in a team server's client."""
        return self.workspace.server is None

    @property
    def is_read_by_agent(self) -> bool:
        """Whether what is said only once may be said. It waits if a hook or the console reads the
        reply, or if the call was cancelled."""
        return self.enclosed.keys().isdisjoint(NOT_FOR_AGENTS) and not is_cancelled()

    @cached_property
    def project(self) -> Project:
        """The project of the call. It is made on first use, by a caller who may write to it."""
        name = self.project_name or self.workspace.default_project
        return self.workspace.project(name) if self.caller.may("write", name) else self.open(name)

    @property
    def has_opened_project(self) -> bool:
        return "project" in vars(self)

    def may_read(self, project_name: str) -> bool:
        return self.caller.may("read", self.workspace.current_name(project_name))

    def open(self, project_name: str) -> Project:
        """Open an existing project to read from it."""
        self.caller.require("read", self.workspace.current_name(project_name))
        if not self.workspace.has_project(project_name):
            raise NotFound(f"project: nothing has been written to {project_name!r}")
        return self.workspace.project(project_name)

    def readable_projects(self) -> list[str]:
        return [name for name in self.workspace.project_names() if self.may_read(name)]

    def ask(self, verb: Verb[Any], /, **arguments: Any) -> Reply:
        """From beside the agent, call another verb in this project, wherever its log is."""
        return verb.call(self.workspace, {"project": self.project_name} | arguments, self.progress)

    def state(self, make: Callable[[Call], T]) -> T:
        """Return `make(call)`, cached for this call, so an extension's functions can share it."""
        if make not in self._states:
            self._states.setdefault(make, make(self))
        return cast(T, self._states[make])

    @property
    def rankers(self) -> Sequence[Ranker]:
        return [partial(each.rank, self) for each in self.extensions if each.rank]

    @property
    def annotators(self) -> Sequence[Annotator]:
        return [partial(each.annotate, self) for each in self.extensions if each.annotate]

    def flagged(self, hits: list[Hit]) -> list[Hit]:
        """Add the extensions' flags. Do it before packing, so that the budget counts them."""
        for extension in self.extensions:
            hits = extension.flag(self, hits) if extension.flag else hits
        return hits

    def selected(self, ids: list[str]) -> list[str]:
        """Those of the memories that the extensions let an agent be shown without asking."""
        for extension in self.extensions:
            ids = extension.select(self, ids) if extension.select else ids
        return ids
