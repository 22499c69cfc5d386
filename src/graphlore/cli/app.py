"""The `graphlore` command: every verb of the catalog, and the commands that are not verbs."""

from typing import Any

import click

from graphlore.catalog import CATALOG
from graphlore.cli.backups import backup, restore
from graphlore.cli.commands import VerbCommand
from graphlore.cli.completion import completion
from graphlore.cli.console import console
from graphlore.cli.demo import demo
from graphlore.cli.failures import explaining_failures
from graphlore.cli.keys import key
from graphlore.cli.menu import Group, Menu, add_examples, help_, make_menu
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

_groups: dict[str, Group] = {}
for verb in CATALOG.verbs.values():
    if verb.group is None:
        app.place(VerbCommand(verb), verb.section, verb.synonyms)
        continue
    if verb.group.name not in _groups:
        _groups[verb.group.name] = Group(verb.group.name, help=verb.group.help)
        app.place(_groups[verb.group.name], verb.section)
    _groups[verb.group.name].add_command(VerbCommand(verb))


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("client", nargs=-1)
def hook(client: tuple[str, ...]) -> None:
    """Answer an agent's hook event, and capture it."""
    from graphlore.cli.hook import main  # as a rule, `cli.main` goes there before these imports

    main(list(client))


for command in (console, demo):
    app.place(command, "Start here")
app.place(serve, "Serve", synonyms=["mcp", "start"])
for command in (key, spool, hook, proxy):
    app.place(command, "Serve")
for command in (backup, restore):
    app.place(command, "Upkeep")
app.add_command(completion)
app.add_command(help_)

# These come first in the help, which shows them as its examples.
_FIRST_STEPS = {
    "init": "init",
    "remember": 'remember "Jobs go through Celery." --kind decision',
    "recall": 'recall "What runs our background jobs?"',
}
_first = {name: app.commands[name] for name in _FIRST_STEPS if name in app.commands}
app.commands = _first | dict(app.commands)
add_examples(app, "", [_FIRST_STEPS[name] for name in _first])
add_examples(serve, "serve", ["", "--http 127.0.0.1:8000"])
add_examples(
    key.commands["create"], "key create", ["ada --project shop", "ci --all-projects --right read"]
)
add_examples(backup, "backup", ["memory.zip"])
add_examples(restore, "restore", ["memory.zip --replace"])
