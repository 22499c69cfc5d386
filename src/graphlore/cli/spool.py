"""`graphlore spool`."""

import sys
from pathlib import Path
from typing import Any

import click

from graphlore.cli.commands import json_option
from graphlore.errors import GraphloreError, InvalidInput
from graphlore.remote.client import TeamServer
from graphlore.remote.spool import Spool
from graphlore.settings import load_settings
from graphlore.text.fence import as_data, to_json

_SECONDS = 3600


@click.command()
@click.option("--retry", is_flag=True, help="Send the refused ones again")
@click.option(
    "--adopt", is_flag=True, help="Also send those that this key made for another address"
)
@json_option
def spool(retry: bool, adopt: bool, json: bool) -> None:
    """Deliver the writes that wait for the team server, and list any that are left."""
    settings = load_settings()
    if not settings.server:
        raise InvalidInput(
            "only writes to a team server are spooled; set GRAPHLORE_SERVER to its URL"
        )
    server, lacks = TeamServer(settings), []
    try:
        if retry:
            server.spool.retry_refused()
        if adopt:
            server.spool.adopt_misaddressed(server.key)
        server.deliver([], _SECONDS)
    except (GraphloreError, OSError) as error:
        lacks.append(str(error))
    waiting = [_described(server.spool, path) for path in server.spool.waiting()]
    refused = [_described(server.spool, path) for path in server.spool.refused()]
    strays = [_described(server.spool, path) for path in server.spool.misaddressed(server.key)]
    lines = [f"Waiting: {len(waiting)}. Refused: {len(refused)}.", *lacks]
    lines += [as_data(f"{each['file']}: {each['refusal']}") for each in refused]
    if strays:
        lines.append(f"For another address: {len(strays)}. If it is this server's, pass --adopt.")
    data = {"waiting": waiting, "refused": refused, "strays": strays, "degraded": lacks}
    click.echo(to_json(data) if json else "\n".join(lines))
    if waiting or refused or strays:
        sys.exit(1)


def _described(spool: Spool, path: Path) -> dict[str, Any]:
    write = spool.read(path)
    fields = write.model_dump(mode="json") if write else {"refusal": "the file is damaged"}
    return {"file": str(path)} | fields
