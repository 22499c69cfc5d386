"""The verbs as commands."""

import sys
from contextlib import closing
from typing import Any

import click

from graphlore.cli.progress import progress_bars
from graphlore.recall.lines import to_json
from graphlore.settings import load_settings
from graphlore.validation import KIB
from graphlore.verbs.schema import input_schema
from graphlore.verbs.verb import Verb
from graphlore.workspace import Workspace

_FROM_STDIN = ("text", "query")

json_option = click.option("--json", is_flag=True, help="Print the result as JSON")


class VerbCommand(click.Command):
    """Its parameters are made when it is chosen, so that other commands start sooner."""

    def __init__(self, verb: Verb[Any]) -> None:
        name = verb.name.removeprefix(f"{verb.group}_") if verb.group else verb.name
        super().__init__(name, help=verb.description, callback=self._run)
        self.short_help = verb.summary
        self._verb = verb

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        self.params = self.params or _parameters(self._verb)
        return super().get_params(ctx)

    def _run(self, json: bool, **given: Any) -> None:
        arguments = {name: _value(name, value) for name, value in given.items()}
        arguments["format"] = "json" if json else "text"
        with closing(Workspace(load_settings())) as workspace:
            with progress_bars() as progress:
                reply = self._verb.call(workspace, arguments, progress)
            click.echo(to_json(reply.data) if json else reply.text)
        if not reply.ok:
            sys.exit(1)


def _parameters(verb: Verb[Any]) -> list[click.Parameter]:
    """Values stay text here: the verb's own model converts them, and names what is wrong."""
    schema = input_schema(verb)
    parameters: list[click.Parameter] = [
        click.Argument(
            [name],
            required=name in schema.get("required", ()),
            nargs=-1 if schema["properties"][name].get("type") == "array" else 1,
        )
        for name in verb.positional
    ]
    for name, described in schema["properties"].items():
        flag, kind, help = (
            name.replace("_", "-"),
            described.get("type"),
            described.get("description"),
        )
        if name in verb.positional or name == "format":
            continue
        if kind == "boolean":
            negation = f"/--no-{flag}" if verb.arguments.model_fields[name].default else ""
            parameters.append(
                click.Option([f"--{flag}{negation}"], is_flag=True, default=None, help=help)
            )
        else:
            repeats = kind == "array"
            help = f"{help}; may be repeated" if repeats else help
            metavar = {"integer": "N", "number": "N", "object": "JSON"}.get(kind, "TEXT")
            parameters.append(
                click.Option([f"--{flag}"], multiple=repeats, metavar=metavar, help=help)
            )
    return [*parameters, click.Option(["--json"], is_flag=True, help="Print the result as JSON")]


def _value(name: str, value: Any) -> Any:
    if value == "-" and name in _FROM_STDIN:
        # A little past the limit, so that the verb refuses it by name.
        return sys.stdin.buffer.read(KIB * KIB + 8).decode("utf-8-sig", "surrogateescape")
    if isinstance(value, tuple):  # a lone value may be a JSON list
        return value[0] if len(value) == 1 else value or None
    return value
