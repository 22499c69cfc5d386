"""A verb: a function with a model of its arguments. It becomes a command, a tool and a method."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, Literal, NamedTuple, TypeVar, get_type_hints

from pydantic import BaseModel, ConfigDict, ValidationError

from graphlore.errors import InvalidInput, LogError
from graphlore.metrics.calls import measured
from graphlore.projection.provenance import HERE, Provenance
from graphlore.remote.caller import BY_CONSOLE, CONSOLE_AGENT, Caller, Right
from graphlore.remote.client import Spooling, SpoolReport
from graphlore.remote.protocol import NAMES_PROJECT, NOT_FOR_AGENTS, ZONE
from graphlore.reply import Reply
from graphlore.runtime.call import Call, in_hook_step
from graphlore.runtime.extension import wrapped
from graphlore.runtime.project_names import check_project_name
from graphlore.runtime.workspace import Workspace
from graphlore.text.private import is_all_private, json_without_private
from graphlore.text.times import zones
from graphlore.text.times.moments import zone_of
from graphlore.util.database import retry_after_damage
from graphlore.util.progress import Progress, silent
from graphlore.util.validation import Name, describe, normalised


class Arguments(BaseModel):
    """The base of every verb's arguments."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    project: Name | None = None
    format: Literal["text", "json"] = "text"


class Group(NamedTuple):
    """Commands under one word: in the group `task`, the verb `task_claim` is `task claim`."""

    name: str
    help: str
    section: str


A = TypeVar("A", bound=Arguments)
M = TypeVar("M", bound=BaseModel)
Effect = Literal["reads", "writes", "destroys"]
Operation = Literal["search", "create", "delete"]
# Who can call it: anyone, as a listed MCP tool or as one behind `more`; only someone with a shell
# on this machine; or only other verbs.
Reach = Literal["listed", "more", "local", "service"]
# With a team server: there, where the log is, or beside the agent, where its files are.
Side = Literal["log", "agent"]


@dataclass(frozen=True, eq=False)
class Verb(Generic[A]):
    name: str
    description: str
    arguments: type[A]
    run: Callable[[Call, A], Reply]
    positional: tuple[str, ...]
    effect: Effect
    operation: Operation | None  # what it does to memories, if that is its job; traces report it
    reach: Reach
    runs: Side
    group: Group | None
    section: str  # of `graphlore --help`
    examples: Sequence[str]  # for its own --help: what follows the command's name
    synonyms: Sequence[str]  # other tools' names for it, at which the command line suggests it
    more_help: str  # for a listed tool: what `more` says of the arguments that are not listed
    needs_consent: Sequence[str]  # flags to which the user must agree, so `more` refuses them
    spooled: Spooling | None  # for a write that can wait while a team server is away
    spool_report: SpoolReport
    sees_all_projects: bool  # so it needs an admin key for all of them
    is_slow: bool  # it may read the whole log, so a team server gets an hour to answer
    needs_history: bool  # a write that cannot be a project's first

    @property
    def summary(self) -> str:
        return self.description.partition(". ")[0].partition(": ")[0].rstrip(".") + "."

    @property
    def right(self) -> Right:
        """What a key needs in order to call it."""
        return "admin" if self.reach == "local" else "read" if self.effect == "reads" else "write"

    @property
    def is_served(self) -> bool:
        """Whether a team server runs it."""
        return self.runs == "log"

    def call(
        self,
        workspace: Workspace,
        given: Mapping[str, Any],
        progress: Progress = silent,
        caller: Caller | None = None,
        provenance: Provenance = HERE,
        enclosed: Mapping[str, Any] | None = None,
    ) -> Reply:
        """Validate the arguments and run it with its extensions. `caller` is given over HTTP."""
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
        if not (is_beside_the_agent or self.is_served or self.reach == "local"):
            raise InvalidInput(
                f"{self.name} reads your files, which this server cannot see; "
                "run Graphlore beside them, with GRAPHLORE_SERVER set to this server"
            )
        caller = caller or Caller(workspace.settings.agent)
        caller = caller.acting_as(CONSOLE_AGENT if BY_CONSOLE in enclosed else None)
        project = arguments.project or next(iter(caller.projects or ()), None)
        project = project and workspace.current_name(project)  # the key must be for that one
        if caller.user:
            caller.require(self.right, project or workspace.default_project)
        call = Call(
            workspace,
            project,
            caller,
            progress,
            provenance,
            is_beside_the_agent,
            self.name,
            is_sent=self.is_served and workspace.server is not None,
            enclosed={**enclosed, **(NOT_FOR_AGENTS if in_hook_step.get() else {})},
        )
        call.extensions.extend(e for e in workspace.catalog.extensions_of(self) if e.runs_in(call))
        run = wrapped(partial(self._run_or_send, call), call, call.extensions)
        try:
            reply = check_project_name(self, call, run, arguments)
        except OSError as error:
            raise LogError(f"{self.name} failed: {error}") from error
        if self.effect == "reads" or self.reach == "service" or _public(given) == given:
            return reply
        return reply.plus({"redacted": True}, "What was marked private was left out.")

    def _run_or_send(self, call: Call, arguments: A) -> Reply:
        if call.is_sent:
            return self._send(call, arguments)
        if self.effect == "reads":
            return retry_after_damage(lambda: self.run(call, arguments))
        return self.run(call, arguments)

    def _send(self, call: Call, arguments: A) -> Reply:
        server = call.workspace.server
        assert server is not None
        sent = arguments.model_dump(mode="json", exclude_defaults=True)
        sent["project"] = call.project_name or call.workspace.default_project
        enclosed = call.enclosed | {ZONE: zones.as_json(zones.asker_zone())}
        if self.spooled and self.spooled.when(arguments):
            return server.write(self.name, sent, enclosed, self.spooled, call.provenance.at)
        if self.is_slow and self.reach == "service":
            return server.call_in_bulk(self.name, sent, enclosed)
        return server.call(
            self.name, sent, enclosed, is_slow=self.is_slow, report=self.spool_report
        )


def verb(
    *positional: str,
    effect: Effect,
    operation: Operation | None = None,
    reach: Reach = "listed",
    runs: Side | None = None,
    name: str | None = None,
    group: Group | None = None,
    section: str = "Other",
    examples: Sequence[str] = (),
    synonyms: Sequence[str] = (),
    more_help: str = "",
    needs_consent: Sequence[str] = (),
    spooled: Spooling | bool = False,
    spool_report: SpoolReport = "none",
    sees_all_projects: bool = False,
    is_slow: bool = False,
    needs_history: bool = False,
) -> Callable[[Callable[[Call, A], Reply]], Verb[A]]:
    """Make a verb of a function. Its docstring tells a model, or a person, when to call it.

    By default a `local` verb runs beside the agent, and any other where the log is.
    """

    def define(run: Callable[[Call, A], Reply]) -> Verb[A]:
        return Verb(
            name=name or run.__name__,
            description=" ".join((inspect.getdoc(run) or "").split()),
            arguments=get_type_hints(run)["arguments"],
            run=run,
            positional=positional,
            effect=effect,
            operation=operation,
            reach=reach,
            runs=runs or ("agent" if reach == "local" else "log"),
            group=group,
            section=group.section if group else section,
            examples=examples,
            synonyms=synonyms,
            more_help=more_help,
            needs_consent=needs_consent,
            spooled=Spooling() if spooled is True else spooled or None,
            spool_report=spool_report,
            sees_all_projects=sees_all_projects,
            is_slow=is_slow,
            needs_history=needs_history,
        )

    return define


def parse(model: type[M], given: Mapping[str, Any], verbatim: Sequence[str] = ()) -> M:
    """Arguments as a person or a model typed them. Those named in `verbatim` are not respelt."""
    for name in model.model_fields.keys() & given.keys():
        if model.model_fields[name].is_required() and is_all_private(given[name]):
            raise InvalidInput(f"{name}: all of it is marked private, so none of it was used")
    given = _public(given)
    meant = normalised(model, given) | {name: given[name] for name in verbatim if name in given}
    return _validated(model, meant, {"now": meant.get("now")})


def parse_stored(model: type[M], given: Mapping[str, Any]) -> M:
    """Arguments that copy a stored memory, for a push or a bundle. They are not respelt, and a
    `ttl` may be a number of seconds."""
    return _validated(model, _public(given), {"as_stored": True})


def _public(given: Mapping[str, Any]) -> dict[str, Any]:
    """Private text is removed before any verb or extension sees it, whatever the settings."""
    return {name: json_without_private(value) for name, value in given.items()}


def _validated(model: type[M], given: Mapping[str, Any], context: dict[str, Any]) -> M:
    """A null stands for an argument that was not given."""
    try:
        present = {name: value for name, value in given.items() if value is not None}
        return model.model_validate(present, context=context)
    except ValidationError as error:
        raise InvalidInput(describe(error)) from None
