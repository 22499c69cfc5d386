"""`doctor`'s search for secrets that were kept unmasked, by an earlier release or setting."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from graphlore.errors import GraphloreError
from graphlore.features.privacy.arguments import masked_value
from graphlore.log.chain import Chain
from graphlore.log.erasure import events_with
from graphlore.runtime.call import Call
from graphlore.runtime.hook_dispatch import mailbox_of

_MOST_NAMED = 20
# These hold no one's words, only digests and the shape of the code, and are never erased.
_WITHOUT_USER_TEXT = ("log.", "code.", "skill.", "llm.", "procedure.", "repository.", "recall.")
_FORGET_THEM = "unmasked in {ids}; erase each with `graphlore forget ID`"
_ANY_LINE = re.compile(b"")


@dataclass(frozen=True)
class StoredTexts:
    """Texts outside the log that a feature stores. It provides this to have them checked too."""

    read: Callable[[Call], Iterable[tuple[str, dict[str, Any]]]]  # each one's id and fields
    fault: str = _FORGET_THEM  # what `doctor` says, with `{ids}` for those that hold a secret


def check_secrets(call: Call) -> str:
    """Report ids only: never a secret, nor a file's name, which may hold one."""
    if not call.workspace.settings.redact:
        return "not looked for, since `redact` is off"
    found = {_FORGET_THEM: list(dict.fromkeys(_in_logs(call)))}
    for texts in call.workspace.catalog.provided(StoredTexts):
        ids = (id for id, fields in texts.read(call) if _has_secret(fields))
        found.setdefault(texts.fault, []).extend(ids)
    faults = [fault.format(ids=_some(ids)) for fault, ids in found.items() if ids]
    if count := sum(1 for _ in _waiting(call)):
        folder = mailbox_of(call.workspace).folder
        faults.append(f"unmasked in {count} waiting hook events; delete {folder} to drop them")
    if faults:
        raise GraphloreError(f"{'. Also '.join(faults)}. Change those secrets too")
    return "none is kept unmasked"


def _in_logs(call: Call) -> Iterator[str]:
    """The ids of memories and tool calls. A team server's own `doctor` reads its logs."""
    if call.has_log:
        project = call.project
        yield from _in_chain(project.journal.chain)
        if (project.folder / "activity").is_dir():
            yield from _in_chain(project.activity.chain)


def _in_chain(chain: Chain) -> Iterator[str]:
    for event in events_with(chain, _ANY_LINE):
        if event.body and not event.type.startswith(_WITHOUT_USER_TEXT) and _has_secret(event.body):
            yield str(event.links.get("part_of", event.id))


def _waiting(call: Call) -> Iterator[None]:
    for path in mailbox_of(call.workspace).folder.glob("*box/*.json"):
        with suppress(OSError, ValueError):  # it has just been taken in, or is damaged
            if _has_secret(json.loads(path.read_bytes())):
                yield None


def _has_secret(fields: dict[str, Any]) -> bool:
    return bool(masked_value("arguments", fields) != fields)


def _some(ids: list[str]) -> str:
    more = len(ids) - _MOST_NAMED
    return " ".join(ids[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")
