"""The agent clients that have hooks. To add one, add a file here that defines CLIENT."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from graphlore.hooks.client import Client

DEFAULT = "claude-code"
NAMES = tuple(
    path.stem.replace("_", "-")
    for path in sorted(Path(__file__).parent.iterdir())
    if path.suffix == ".py" and path.name[0].isalpha()
)


def load(name: str) -> "Client":
    """Import the client that has one of the NAMES."""
    client: Client = import_module(f"{__name__}.{name.replace('-', '_')}").CLIENT
    return client
