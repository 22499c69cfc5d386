"""`graphlore key`."""

import os
from pathlib import Path
from typing import Any

import click
from pydantic import TypeAdapter, ValidationError

from graphlore.cli.commands import json_option
from graphlore.cli.menu import Group
from graphlore.cli.own_home import own_home
from graphlore.errors import InvalidInput
from graphlore.remote.caller import RIGHTS, Right
from graphlore.remote.keyring import Key, Keyring
from graphlore.text.fence import as_data, to_json
from graphlore.util.validation import Names, describe


@click.group(cls=Group)
def key() -> None:
    """Manage the keys of a team server, on the machine that runs it."""


@key.command()
@click.argument("user")
@click.option("--project", "projects", multiple=True, help="A project it is for; may be repeated")
@click.option("--all-projects", is_flag=True, help="It is for every project, future ones too")
@click.option("--right", type=click.Choice(RIGHTS), default="write", show_default=True)
@json_option
def create(
    user: str, projects: tuple[str, ...], all_projects: bool, right: Right, json: bool
) -> None:
    """Make a key for USER and print its token."""
    if bool(projects) == all_projects:
        raise InvalidInput("say what the key is for: either --project NAME or --all-projects")
    try:
        names = TypeAdapter(Names).validate_python(projects)
    except ValidationError as error:
        raise InvalidInput(f"--project: {describe(error)}") from None
    made, token = _keyring().create(user, right, names or None)
    if not json:
        click.echo(f"{_line(made)}\nIts GRAPHLORE_TOKEN is shown only this once:", err=True)
    click.echo(to_json(_described(made) | {"token": token}) if json else token)


@key.command("list")
@json_option
def list_(json: bool) -> None:
    """Show every key, without its token."""
    _show(list(_keyring().keys().values()), json)


@key.command()
@click.argument("id_or_user")
@json_option
def revoke(id_or_user: str, json: bool) -> None:
    """Revoke one key, or all of a user's. A running server refuses the very next call."""
    _show(_keyring().revoke(id_or_user), json)


def make_first_key(keyring: Keyring, token_file: Path | None) -> None:
    """Give a server that has no key an admin key. By default its token is left in the home."""
    path = token_file or keyring.path.with_name("admin.token")
    if not keyring.keys():
        if token_file and not os.access(path.parent, os.W_OK):
            raise InvalidInput(f"--first-key: cannot write in {path.parent}; choose another folder")
        if keyring.create_first(path, automatic=token_file is None):
            click.echo("Made an admin key.", err=True)
    if os.access(path, os.F_OK):
        click.echo(
            f"Calls need a key. Take the admin's token from {path}, and delete that.", err=True
        )


def _keyring() -> Keyring:
    return Keyring(own_home())


def _show(keys: list[Key], json: bool) -> None:
    text = "\n".join(map(_line, keys)) or "There are no keys."
    click.echo(to_json({"keys": [_described(each) for each in keys]}) if json else text)


def _described(key: Key) -> dict[str, Any]:
    return {"id": key.id} | key.model_dump(mode="json", exclude={"sha256", "automatic"})


def _line(key: Key) -> str:
    state = f"revoked {key.revoked_at:%F}" if key.revoked_at else f"created {key.created_at:%F}"
    projects = ", ".join(key.projects or ["all projects"])
    return as_data(f"{key.id}  {state}  {key.right:5}  {key.user}: {projects}")
