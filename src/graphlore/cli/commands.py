"""The verbs as commands."""

import sys
from contextlib import closing
from typing import Any

import click

from graphlore.catalog import CATALOG
from graphlore.cli.menu import add_examples
from graphlore.cli.parameters import parameters_of
from graphlore.cli.progress import progress_bars
from graphlore.errors import InvalidInput
from graphlore.runtime.verb import Verb
from graphlore.runtime.workspace import Workspace
from graphlore.settings import load_settings
from graphlore.text.fence import to_json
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
        self._verb = verb
        add_examples(self, f"{verb.group.name} {name}" if verb.group else name, verb.examples)

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        if not self.params:
            self.params = parameters_of(self._verb)
            json_option(self)
        return super().get_params(ctx)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        takes_text = bool(self._verb.positional)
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

    def _run(self, json: bool, **given: Any) -> None:
        arguments = {name: _value(name, value) for name, value in given.items()}
        arguments["format"] = "json" if json else "text"
        with closing(Workspace(load_settings(), CATALOG)) as workspace:
            try:
                with progress_bars() as progress:
                    reply = self._verb.call(workspace, arguments, progress)
            except InvalidInput as error:
                command = click.get_current_context().command_path
                raise InvalidInput(f"{error}\nTry '{command} --help' for help.") from None
            click.echo(to_json(reply.data) if json else reply.text)
        if not reply.ok:
            sys.exit(1)


def _value(name: str, value: Any) -> Any:
    if value == "-" and name in _FROM_STDIN:
        # A little past the limit, so that the verb refuses it by name.
        return sys.stdin.buffer.read(KIB * KIB + 8).decode("utf-8-sig", "surrogateescape")
    if isinstance(value, tuple):  # a lone value may be a JSON list
        return value[0] if len(value) == 1 else value or None
    return value
