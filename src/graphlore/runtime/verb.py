"""What a verb is."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from pkgutil import resolve_name
from typing import Any, Generic, Literal, NamedTuple, TypeVar, get_type_hints

from pydantic import BaseModel, ConfigDict, ValidationError

from graphlore.errors import InvalidInput, LogError, NotFound
from graphlore.metrics.calls import measured
from graphlore.projection.decisions import Annotator
from graphlore.projection.provenance import HERE, Provenance
from graphlore.recall.hits import Hit
from graphlore.recall.search import Ranker
from graphlore.remote.caller import Caller, Right
from graphlore.remote.protocol import NAMES_PROJECT, ZONE
from graphlore.runtime.project import Project
from graphlore.runtime.workspace import Workspace
from graphlore.text import zones
from graphlore.text.moments import zone_of
from graphlore.util.database import healing
from graphlore.util.progress import Progress, silent
from graphlore.util.validation import Name, describe, normalised


class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    project: Name | None = None
    format: Literal["text", "json"] = "text"


class Reply(NamedTuple):
    data: dict[str, Any]
    text: str
    ok: bool = True  # False for a check that ran, and found something wrong


@dataclass(frozen=True)
class Call:
    """Who is asking, and where."""

    workspace: Workspace
    project_name: str | None
    caller: Caller
    progress: Progress
    provenance: Provenance = HERE
    is_beside_the_agent: bool = True  # else it came over HTTP, and our folder is not the caller's
    # What a step beside the agent tells its other half. A server that lacks the step ignores it.
    enclosed: dict[str, Any] = field(default_factory=dict)
    markers: list[Callable[[list[Hit]], list[Hit]]] = field(default_factory=list)
    rankers: list[Ranker] = field(default_factory=list)
    sieves: list[Callable[[list[str]], list[str]]] = field(default_factory=list)
    annotators: list[Annotator] = field(default_factory=list)

    @property
    def agent(self) -> str:
        return self.caller.agent

    @cached_property
    def project(self) -> Project:
        """The project of the call. It is made on first use, by a caller who may write to it."""
        name = self.project_name or self.workspace.default_project
        return self.workspace.project(name) if self.caller.may("write", name) else self.open(name)

    @property
    def has_opened_project(self) -> bool:
        return "project" in vars(self)

    def marked(self, hits: list[Hit]) -> list[Hit]:
        """With the flags that steps add. It comes before packing, so the budget counts them."""
        for marker in self.markers:
            hits = marker(hits)
        return hits

    def worth_telling(self, ids: list[str]) -> list[str]:
        """Those memories that steps let an agent be shown unasked."""
        for sieve in self.sieves:
            ids = sieve(ids)
        return ids

    def may_read(self, project_name: str) -> bool:
        return self.caller.may("read", project_name)

    def open(self, project_name: str) -> Project:
        """A project that exists, to read from."""
        self.caller.require("read", project_name)
        if not self.workspace.has_project(project_name):
            raise NotFound(f"project: nothing has been written to {project_name!r}")
        return self.workspace.project(project_name)

    def readable_projects(self) -> list[str]:
        return [name for name in self.workspace.project_names() if self.may_read(name)]


A = TypeVar("A", bound=Arguments)
M = TypeVar("M", bound=BaseModel)
Effect = Literal["reads", "writes", "destroys"]
# Listed as an MCP tool, offered behind `more`, or only for someone with a shell on this machine.
Reach = Literal["listed", "more", "local"]
_FOR_ADMINS = ("rebuild", "cypher")  # the local verbs that a team server runs too


@dataclass(frozen=True)
class Verb(Generic[A]):
    name: str
    description: str
    arguments: type[A]
    run: Callable[[Call, A], Reply]
    positional: tuple[str, ...]
    effect: Effect
    reach: Reach
    group: str | None = None  # `task_claim` is the command `task claim`
    reads_code: bool = False  # a tool that works on the agent's own checkout

    @property
    def summary(self) -> str:
        return self.description.partition(". ")[0].partition(": ")[0].rstrip(".") + "."

    @property
    def right(self) -> Right:
        """What a key needs in order to call it."""
        return "admin" if self.reach == "local" else "read" if self.effect == "reads" else "write"

    @property
    def is_served(self) -> bool:
        """Whether a team server runs it. The others touch files, so they run beside the agent."""
        return (self.reach != "local" and not self.reads_code) or self.name in _FOR_ADMINS

    def call(
        self,
        workspace: Workspace,
        given: Mapping[str, Any],
        progress: Progress = silent,
        caller: Caller | None = None,
        provenance: Provenance = HERE,
        enclosed: Mapping[str, Any] | None = None,
    ) -> Reply:
        notes = enclosed or {}
        zone = zones.from_json(notes.get(ZONE)) or zone_of(given.get("now")) or zones.asker_zone()
        with zones.asking_in(zone):
            return measured(
                self.name,
                lambda: self._answer(workspace, given, progress, caller, provenance, notes),
                as_json=given.get("format") == "json",
                home=workspace.settings.timings_home,
            )

    def _answer(
        self,
        workspace: Workspace,
        given: Mapping[str, Any],
        progress: Progress,
        caller: Caller | None,
        provenance: Provenance,
        enclosed: Mapping[str, Any],
    ) -> Reply:
        # A client always names its project, which its settings may really call "none".
        arguments = parse(self.arguments, given, ["project"] if NAMES_PROJECT in enclosed else [])
        is_beside_the_agent = caller is None
        if self.reads_code and not is_beside_the_agent:
            raise InvalidInput(
                f"{self.name} reads your files, which this server cannot see; "
                "run Graphlore beside them, with GRAPHLORE_SERVER set to this server"
            )
        caller = caller or Caller(workspace.settings.agent)
        project = arguments.project or next(iter(caller.projects or ()), None)
        if caller.user:
            caller.require(self.right, project or workspace.default_project)
        call = Call(workspace, project, caller, progress, provenance, is_beside_the_agent)
        call.enclosed.update(enclosed)
        proceed: Proceed = partial(self._run_or_send, call)
        for step in reversed(_steps()):
            proceed = partial(step, self, call, proceed)
        try:
            return proceed(arguments)
        except OSError as error:
            raise LogError(f"{self.name} failed: {error}") from error

    def _run_or_send(self, call: Call, arguments: A) -> Reply:
        workspace = call.workspace
        if workspace.server and self.is_served:
            sent = arguments.model_dump(mode="json", exclude_defaults=True)
            sent["project"] = call.project_name or workspace.default_project
            enclosed = call.enclosed | {ZONE: zones.as_json(zones.asker_zone())}
            return Reply(*workspace.server.call(self.name, sent, enclosed))
        if self.effect == "reads":
            return healing(lambda: self.run(call, arguments))
        return self.run(call, arguments)


Proceed = Callable[[Any], Reply]
# A feature's part in every call: it may change the arguments that it passes on, and the reply.
# With a team server it runs twice: beside the agent, and there.
Step = Callable[[Verb[Any], Call, Proceed, Any], Reply]


@cache
def _steps() -> Sequence[Step]:
    listed: Sequence[Step] = resolve_name("graphlore.catalog:STEPS")
    return listed


def verb(
    *positional: str,
    effect: Effect,
    reach: Reach = "listed",
    name: str | None = None,
    group: str | None = None,
    reads_code: bool = False,
) -> Callable[[Callable[[Call, A], Reply]], Verb[A]]:
    """Make a verb of a function. Its docstring teaches a model, or a person, when to call it."""

    def define(run: Callable[[Call, A], Reply]) -> Verb[A]:
        description = " ".join((inspect.getdoc(run) or "").split())
        arguments = get_type_hints(run)["arguments"]
        called = name or run.__name__
        return Verb(
            called, description, arguments, run, positional, effect, reach, group, reads_code
        )

    return define


def parse(model: type[M], given: Mapping[str, Any], verbatim: Sequence[str] = ()) -> M:
    """Arguments as a person or a model typed them. Those named in `verbatim` are not respelt."""
    meant = normalised(model, given) | {name: given[name] for name in verbatim if name in given}
    return _validated(model, meant, {"now": meant.get("now")})


def parse_stored(model: type[M], given: Mapping[str, Any]) -> M:
    """Arguments that copy a stored memory, for a push or a bundle. They are not respelt, and a
    `ttl` may be a number of seconds."""
    return _validated(model, given, {"as_stored": True})


def _validated(model: type[M], given: Mapping[str, Any], context: dict[str, Any]) -> M:
    """A null stands for an argument that was not given."""
    try:
        present = {name: value for name, value in given.items() if value is not None}
        return model.model_validate(present, context=context)
    except ValidationError as error:
        raise InvalidInput(describe(error)) from None
