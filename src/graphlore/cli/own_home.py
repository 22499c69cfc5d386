"""The home, for the commands that look after a server on its own machine."""

from pathlib import Path

import click

from graphlore.settings import load_settings


def own_home() -> Path:
    """Other commands follow GRAPHLORE_SERVER, so these say that they do not."""
    settings = load_settings()
    if settings.server:
        click.echo(f"This acts on {settings.home}, and not on GRAPHLORE_SERVER.", err=True)
    return settings.home
