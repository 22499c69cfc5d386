"""The working copy of the agent that makes a call."""

from graphlore.checkout.working_copy import Checkout, open_checkout
from graphlore.errors import InvalidInput
from graphlore.runtime.call import Call


def checkout_of(call: Call) -> Checkout:
    assert call.is_beside_the_agent, "a server's own folder is not its callers'"
    return open_checkout(call.workspace.settings.home, call.workspace.folder)


def repository_of(call: Call) -> Checkout:
    """The same, for a verb that needs git."""
    checkout = checkout_of(call)
    if not checkout.is_in_git:
        raise InvalidInput(f"{checkout.root} is not in a git repository; run this inside one")
    return checkout
