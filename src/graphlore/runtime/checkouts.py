"""The working copy of the agent that makes a call."""

from pathlib import Path

from graphlore.checkout.identity.places import read_places
from graphlore.checkout.working_copy import Checkout, open_checkout
from graphlore.errors import InvalidInput
from graphlore.runtime.call import Call


def checkout_of(call: Call) -> Checkout:
    assert call.is_beside_the_agent, "a server's own folder is not its callers'"
    return open_checkout(call.workspace.settings.home, call.workspace.folder)


def checkout_of_project(call: Call) -> Checkout | None:
    """The git checkout of the call's project: the agent's own, or for another project the last
    folder in which that was used. None if there is no such folder on this machine."""
    if call.project_name and call.project_name != call.workspace.default_project:
        return last_checkout(call.workspace.settings.home, call.project_name)
    checkout = checkout_of(call)
    return checkout if checkout.is_in_git else None


def last_checkout(home: Path, name: str) -> Checkout | None:
    """The git checkout in which a project was last used, if it is still there."""
    projects = {place.folder: place.project for place in read_places(home)}
    folders = [Path(folder) for folder, project in projects.items() if project == name]
    checkouts = (open_checkout(home, each) for each in reversed(folders) if each.is_dir())
    return next((checkout for checkout in checkouts if checkout.is_in_git), None)


def repository_of(call: Call) -> Checkout:
    """The agent's checkout, for a verb that needs git."""
    checkout = checkout_of(call)
    if not checkout.is_in_git:
        raise InvalidInput(f"{checkout.root} is not in a git repository; run this inside one")
    return checkout
