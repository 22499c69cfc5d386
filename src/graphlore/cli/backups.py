"""`graphlore backup` and `graphlore restore`."""

from pathlib import Path

import click

from graphlore.cli.commands import json_option
from graphlore.cli.own_home import own_home
from graphlore.errors import InvalidInput, LogError
from graphlore.runtime import backup as backups
from graphlore.text.fence import to_json
from graphlore.text.plurals import counted


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@json_option
def backup(file: Path, json: bool) -> None:
    """Save this machine's logs, secret and keys as a zip file, even while serving."""
    if not file.parent.is_dir():
        raise InvalidInput(f"there is no folder {file.parent}; make it, or choose another")
    try:
        projects, warnings = backups.back_up(own_home(), file)
    except OSError as error:
        raise LogError(f"no backup was made in {file}: {error}") from error
    saved = counted(len(projects), "project")
    text = f"Saved {saved} in {file}. It holds the secret, so keep it private."
    data = {"file": str(file), "projects": projects, "warnings": warnings}
    lines = [text, *(f"warning: {warning}" for warning in warnings)]
    click.echo(to_json(data) if json else "\n".join(lines))


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--replace", is_flag=True, help="Set aside the memories that are here now")
@json_option
def restore(file: Path, replace: bool, json: bool) -> None:
    """Bring a backup back, even while serving."""
    try:
        projects, set_aside, left_out = backups.restore(file, own_home(), replace=replace)
    except OSError as error:
        raise LogError(f"the restore did not finish: {error}; run it again") from error
    lines = [f"Restored {counted(len(projects), 'project')}; the store follows as each is used."]
    if set_aside:
        lines.append(f"What was here is in {set_aside}, which you may delete.")
    if left_out:
        names = ", ".join(left_out)
        lines.append(f"Left out, as deleted here: {names}. Another home can restore them.")
    data = {"projects": projects, "set_aside": set_aside and str(set_aside), "left_out": left_out}
    click.echo(to_json(data) if json else "\n".join(lines))
