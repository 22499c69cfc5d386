"""The `graphlore` command."""

from typing import Any

import click

import graphlore
from graphlore.catalog import GROUPS, VERBS
from graphlore.cli.backups import backup, restore
from graphlore.cli.commands import VerbCommand
from graphlore.cli.demo import demo
from graphlore.cli.hook import main as run_hook
from graphlore.cli.keys import key
from graphlore.cli.proxy import proxy
from graphlore.cli.serve import serve
from graphlore.cli.spool import spool
from graphlore.errors import GraphloreError


class App(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except GraphloreError as error:
            raise click.ClickException(str(error)) from error


@click.group(
    cls=App, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(graphlore.__version__)
def app() -> None:
    """Long-term memory for coding agents."""


_groups = {name: App(name, help=help) for name, help in GROUPS.items()}
for verb in VERBS.values():
    if verb.group:
        app.add_command(_groups[verb.group])
    (_groups[verb.group] if verb.group else app).add_command(VerbCommand(verb))


@app.command(context_settings={"ignore_unknown_options": True})
@click.argument("client", nargs=-1)
def hook(client: tuple[str, ...]) -> None:
    """Answer an agent's hook event, and capture it."""
    run_hook(list(client))  # as a rule `main` has done so, before any of these imports


for command in (serve, proxy, key, spool, backup, restore, demo):
    app.add_command(command)
