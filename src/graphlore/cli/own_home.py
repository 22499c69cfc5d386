"""Find the local home, for commands that never go to a team server."""

from pathlib import Path

import click

from graphlore.settings import load_settings


def own_home() -> Path:
    """If GRAPHLORE_SERVER is set, warn that this command ignores it."""
    settings = load_settings()
    if settings.server:
        click.echo(f"This acts on {settings.home}, and not on GRAPHLORE_SERVER.", err=True)
    return settings.home
