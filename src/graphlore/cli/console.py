"""`graphlore console`."""

import click

from graphlore.settings import load_settings
from graphlore.util.diagnostics import start_logging


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="By default, a free one")
@click.option("--project", help="The project to show first")
@click.option("--no-browser", is_flag=True, help="Only print the link")
def console(port: int, project: str | None, no_browser: bool) -> None:
    """Search, review and mend memory in your browser."""
    from graphlore.console.local import serve_console

    settings = load_settings(project=project)
    start_logging(settings.log_level)
    serve_console(settings, port, open_browser=not no_browser)
