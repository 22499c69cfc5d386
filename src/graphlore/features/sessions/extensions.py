"""Takes in waiting hook events before a call, so that it sees them though no server runs."""

from contextlib import suppress
from typing import Any
from weakref import WeakKeyDictionary

from graphlore.hooks.event import HookEvent
from graphlore.hooks.mailbox import Mailbox
from graphlore.reply import Reply
from graphlore.runtime.call import Call, in_hook_step
from graphlore.runtime.extension import Proceed
from graphlore.runtime.hook_dispatch import Dispatcher, mailbox_of
from graphlore.runtime.workspace import Workspace
from graphlore.util.threads import in_background

_mailboxes: WeakKeyDictionary[Workspace, Mailbox] = WeakKeyDictionary()


def take_in_first(call: Call, proceed: Proceed, arguments: Any) -> Reply:
    if in_hook_step.get():  # the verbs that a step calls start no more steps
        return proceed(arguments)
    workspace = call.workspace
    if workspace not in _mailboxes:
        _mailboxes[workspace] = mailbox_of(workspace)
    mailbox = _mailboxes[workspace]
    if not mailbox.waiting():
        return proceed(arguments)
    dispatcher = Dispatcher(workspace, mailbox)
    is_a_search = workspace.catalog.all_verbs[call.name].operation == "search"
    if not (workspace.is_serving and is_a_search and _holds_only_tool_calls(mailbox)):
        dispatcher.take_in(seconds=1)
        return proceed(arguments)
    try:  # tool calls are never searched, so a server's search does not wait for their fsyncs
        return proceed(arguments)
    finally:
        in_background(lambda: dispatcher.take_in(seconds=0))


def _holds_only_tool_calls(mailbox: Mailbox) -> bool:
    for path in mailbox.waiting():
        with suppress(OSError, ValueError, TypeError, KeyError):  # just taken in, or damaged
            if not HookEvent.decode(path.read_bytes()).action:
                return False
    return True
