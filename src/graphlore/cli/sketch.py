"""A sketch of the commands: their help and parameters, with no code behind them.

It lets help and completion answer without importing the features. No command is run from it.
"""

import inspect
import os
from typing import Any

import click

from graphlore.cli import sketch_cache
from graphlore.cli.completion import VARIABLE, completion
from graphlore.cli.menu import HELP_OPTIONS, Group, Menu, help_, make_menu, walk
from graphlore.cli.sketch_cache import Drawings


def menu_for(arguments: list[str]) -> Menu | None:
    """The sketched commands if the arguments only ask about commands, and otherwise None."""
    if arguments == ["--version"]:
        return make_menu(Menu)
    needs_all = os.environ.get(VARIABLE) or not arguments
    if needs_all or arguments[0] in (help_.name, completion.name):
        path = ""
    elif arguments[-1] in HELP_OPTIONS:
        path = " ".join(arguments[:-1])
    else:
        return None
    drawings = sketch_cache.cached(draw)
    return load(drawings) if drawings and path in drawings else None


def draw() -> Drawings:
    from graphlore.cli.app import app  # late: this imports every feature

    return {" ".join(path): _draw_command(command) for path, command in walk(app)}


def load(drawings: Drawings) -> Menu:
    menu = make_menu(Menu)
    groups: dict[str, click.Group] = {"": menu}
    for path, drawn in drawings.items():
        if not path:
            menu.help, menu.section_of = drawn["texts"]["help"], drawn["sections"]
            continue
        parent, _, name = path.rpartition(" ")
        kind = Group if drawn["is_group"] else click.Command
        command = kind(name, params=list(map(_parameter, drawn["parameters"])), **drawn["texts"])
        groups[parent].add_command(command)
        if isinstance(command, Group):
            groups[path] = command
    menu.add_command(completion)
    menu.add_command(help_)
    return menu


def _draw_command(command: click.Command) -> dict[str, Any]:
    ctx = click.Context(command, help_option_names=HELP_OPTIONS)
    own = [each for each in command.get_params(ctx) if each is not command.get_help_option(ctx)]
    texts = {name: getattr(command, name) for name in ("help", "short_help", "epilog", "hidden")}
    return {
        "is_group": isinstance(command, click.Group),
        **({"sections": command.section_of} if isinstance(command, Menu) else {}),
        # Python 3.13 takes the indentation out of docstrings, and earlier ones leave it.
        "texts": _given(texts | {"help": inspect.cleandoc(command.help or "")}),
        "parameters": [_draw_parameter(parameter, ctx) for parameter in own],
    }


def _draw_parameter(parameter: click.Parameter, ctx: click.Context) -> dict[str, Any]:
    offers = parameter.shell_complete(ctx, "")
    *aliases, name = parameter.opts
    drawn: dict[str, Any] = {
        "names": [*aliases, "/".join([name, *parameter.secondary_opts])],
        "metavar": parameter.make_metavar(ctx),
        "choices": [offer.value for offer in offers if offer.type == "plain"],
        "paths": next((offer.type for offer in offers if offer.type != "plain"), None),
    }
    if not isinstance(parameter, click.Option):
        return _given(drawn | {"nargs": parameter.nargs})
    record = parameter.get_help_record(ctx)
    drawn |= {"is_flag": parameter.is_flag, "multiple": parameter.multiple}
    return _given(drawn | ({"help": record[1]} if record else {"hidden": True}))


def _parameter(drawn: dict[str, Any]) -> click.Parameter:
    keywords = dict(drawn)
    names = keywords.pop("names")
    if choices := keywords.pop("choices", None):
        keywords["type"] = click.Choice(choices)
    if paths := keywords.pop("paths", None):
        keywords["type"] = click.Path(file_okay=paths == "file")
    return (click.Option if names[0].startswith("-") else click.Argument)(names, **keywords)


def _given(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value}
