"""`graphlore proxy`."""

import signal
import sys
from contextlib import suppress

import click

import graphlore


@click.command()
@click.argument("url")
@click.option("--port", type=click.IntRange(0, 65535), default=8787, help="8787; 0 for any")
@click.option("--session", help="One session for all turns; by default, one a conversation")
@click.option("--project", help="The project to record into")
@click.option("--allow-plaintext", is_flag=True, help="Allow http:// to another machine")
def proxy(
    url: str, port: int, session: str | None, project: str | None, allow_plaintext: bool
) -> None:
    """Record the turns that pass to a model's endpoint."""
    from graphlore.adapters.conversation import ConversationMemory
    from graphlore.adapters.proxy import Proxy, endpoint, listen

    upstream = endpoint(url, allow_plaintext=allow_plaintext)
    with graphlore.open(project) as memory, listen(port, upstream) as listener:
        server = Proxy(upstream, ConversationMemory(memory, session)).server()
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # uvicorn passes it on when done
        click.echo(f"Use http://127.0.0.1:{listener.getsockname()[1]} for {upstream}", err=True)
        with suppress(KeyboardInterrupt):
            server.run([listener])
