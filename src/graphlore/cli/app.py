"""The `graphlore` command.

Every verb of the catalog is a command already. Any other goes in the list at the end. Give either
a place in `menu.SECTIONS`, and run `make sketch`.
"""

from typing import Any

import click

from graphlore.catalog import GROUPS, VERBS
from graphlore.cli.backups import backup, restore
from graphlore.cli.commands import VerbCommand
from graphlore.cli.completion import completion
from graphlore.cli.console import console
from graphlore.cli.demo import demo
from graphlore.cli.examples import add_examples
from graphlore.cli.failures import explaining_failures
from graphlore.cli.hook import main as run_hook
from graphlore.cli.keys import key
from graphlore.cli.menu import Group, Menu, help_, make_menu
from graphlore.cli.proxy import proxy
from graphlore.cli.serve import serve
from graphlore.cli.spool import spool
from graphlore.settings import misspelt_variables


class App(Menu):
    def invoke(self, ctx: click.Context) -> Any:
        for typed, meant in misspelt_variables().items():
            click.echo(f"Warning: {typed} is not a setting. Did you mean {meant}?", err=True)
        with explaining_failures():
            return super().invoke(ctx)


app = make_menu(App)

_groups = {name: Group(name, help=help) for name, help in GROUPS.items()}
for verb in VERBS.values():
    if verb.group:
        app.add_command(_groups[verb.group])
    (_groups[verb.group] if verb.group else app).add_command(VerbCommand(verb))


@app.command(context_settings={"ignore_unknown_options": True})
@click.argument("client", nargs=-1)
def hook(client: tuple[str, ...]) -> None:
    """Answer an agent's hook event, and capture it."""
    run_hook(list(client))  # as a rule `main` has done so, before any of these imports


for command in (serve, console, proxy, key, spool, backup, restore, demo):
    app.add_command(command)
app.add_command(completion)
app.add_command(help_)
add_examples(app)
