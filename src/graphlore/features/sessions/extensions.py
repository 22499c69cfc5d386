"""Takes in waiting hook events before every call, so that it sees them though no server runs."""

from typing import Any
from weakref import WeakKeyDictionary

from graphlore.hooks.mailbox import Mailbox
from graphlore.reply import Reply
from graphlore.runtime.call import Call, in_hook_step
from graphlore.runtime.extension import Proceed
from graphlore.runtime.hook_dispatch import Dispatcher, mailbox_of
from graphlore.runtime.workspace import Workspace

_mailboxes: WeakKeyDictionary[Workspace, Mailbox] = WeakKeyDictionary()


def take_in_first(call: Call, proceed: Proceed, arguments: Any) -> Reply:
    if in_hook_step.get():  # the verbs that a step calls start no more steps
        return proceed(arguments)
    workspace = call.workspace
    if workspace not in _mailboxes:
        _mailboxes[workspace] = mailbox_of(workspace)
    Dispatcher(workspace, _mailboxes[workspace]).take_in(seconds=1)
    return proceed(arguments)
