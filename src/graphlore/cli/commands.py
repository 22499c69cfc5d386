"""The verbs as commands."""

import sys
from contextlib import closing, suppress
from typing import Any

import click

from graphlore.catalog import CATALOG
from graphlore.checkout.identity.choice import project_of
from graphlore.cli import borrowed_server
from graphlore.cli.menu import HELP_OPTIONS, add_examples
from graphlore.cli.parameters import parameters_of
from graphlore.cli.progress import progress_bars
from graphlore.errors import GraphloreError, InvalidInput, ModelUnavailable, StoreUnavailable
from graphlore.hooks.socket_client import Printed
from graphlore.runtime.verb import Verb
from graphlore.runtime.workspace import Workspace
from graphlore.settings import load_settings, misspelt_variables
from graphlore.text.fence import to_json
from graphlore.util.progress import Progress, silent
from graphlore.util.validation import KIB

_FROM_STDIN = ("text", "query")

json_option = click.option("--json", is_flag=True, help="Print the result as JSON")


class VerbCommand(click.Command):
    """Its parameters are made when it is chosen, so that other commands start sooner."""

    allow_extra_args = True  # so that we can say what to do about them

    def __init__(self, verb: Verb[Any]) -> None:
        name = verb.name.removeprefix(f"{verb.group.name}_") if verb.group else verb.name
        super().__init__(name, help=verb.description, callback=self._run)
        self.short_help = verb.summary
        self.verb = verb
        add_examples(self, f"{verb.group.name} {name}" if verb.group else name, verb.examples)

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        if not self.params:
            self.params = parameters_of(self.verb)
            json_option(self)
        return super().get_params(ctx)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        takes_text = bool(self.verb.positional)
        try:
            extra = super().parse_args(ctx, args)
        except click.NoSuchOption as error:
            if takes_text and not error.possibilities:
                ctx.fail(f"{error.format_message()} If it is text, put -- before it.")
            raise
        if extra and not ctx.resilient_parsing:
            advice = "Put quotes around text with spaces" if takes_text else "It takes only options"
            ctx.fail(f"Did not expect {extra[0]!r}. {advice}.")
        return extra

    def answer(self, workspace: Workspace, given: dict[str, Any], progress: Progress) -> Printed:
        arguments = {name: _value(name, value) for name, value in given.items()}
        as_json = arguments.pop("json")
        arguments["format"] = "json" if as_json else "text"
        reply = self.verb.call(workspace, arguments, progress)
        return Printed(to_json(reply.data) if as_json else reply.text, reply.ok)

    def _run(self, **given: Any) -> None:
        with closing(Workspace(load_settings(), CATALOG)) as workspace:
            try:
                with progress_bars() as progress:
                    printed = self.answer(workspace, given, progress)
            except InvalidInput as error:
                command = click.get_current_context().command_path
                raise InvalidInput(f"{error}\nTry '{command} --help' for help.") from None
            click.echo(printed.text)
        if not printed.ok:
            sys.exit(1)


def run_borrowed_command(
    workspace: Workspace, root: click.Context, words: list[str], surroundings: list[str]
) -> Printed | None:
    """Run a command in a server, if it only reads and would get the same answer by itself.

    A write is not borrowed, since it could not be repeated safely if the server died meanwhile.
    """
    command = root.command
    while isinstance(command, click.Group) and words and words[0] in command.commands:
        command, words = command.commands[words[0]], words[1:]
    if not isinstance(command, VerbCommand) or set(words) & set(HELP_OPTIONS):
        return None
    verb = command.verb
    if verb.effect != "reads" or verb.reach == "local" or verb.is_slow or misspelt_variables():
        return None
    if surroundings != borrowed_server.surroundings(workspace.folder):
        return None
    try:
        if not _has_current_settings(workspace):
            return None
        given = command.make_context(command.name, words).params
        project = given["project"] or workspace.default_project
        if not workspace.server and workspace.has_project(project):
            with suppress(StoreUnavailable, ModelUnavailable):  # the reply names it
                workspace.project(project).catch_up()  # a command waits for this, unlike an agent
        return command.answer(workspace, given, silent)
    except (click.ClickException, GraphloreError):
        return None  # the command meets the same error, and words it for a shell


def _has_current_settings(workspace: Workspace) -> bool:
    """A server keeps its settings and its project, though config.toml or git's config changes."""
    settings = load_settings()
    project = settings.project or project_of(workspace.folder, settings.home)
    is_same_project = workspace.current_name(project) == workspace.default_project
    return is_same_project and settings == workspace.given_settings


def _value(name: str, value: Any) -> Any:
    if value == "-" and name in _FROM_STDIN:
        # A little past the limit, so that the verb refuses it by name.
        return sys.stdin.buffer.read(KIB * KIB + 8).decode("utf-8-sig", "surrogateescape")
    if isinstance(value, tuple):  # a lone value may be a JSON list
        return value[0] if len(value) == 1 else value or None
    return value
