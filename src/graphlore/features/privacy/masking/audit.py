"""`doctor`'s search for secrets that were kept unmasked, by an earlier release or setting."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from graphlore.checkout.ignore_rules import repository_root
from graphlore.errors import GraphloreError
from graphlore.features.privacy.masking.arguments import masked_value
from graphlore.features.sessions.blobs import Blobs
from graphlore.features.sharing import file_format
from graphlore.log.chain import Chain
from graphlore.log.erasure import events_with
from graphlore.runtime.call import Call
from graphlore.runtime.hook_dispatch import mailbox_of

_MOST_NAMED = 20
# These hold no one's words, only digests and the shape of the code, and are never erased.
_WORDLESS = ("log.", "code.", "skill.", "llm.", "procedure.", "repository.", "recall.")
_ANY_LINE = re.compile(b"")


def check_secrets(call: Call) -> str:
    """Names only ids, and never a secret or a file's name, which may hold one."""
    if not call.workspace.settings.redact:
        return "not looked for, since `redact` is off"
    faults = []
    if ids := list(dict.fromkeys(_kept(call))):
        faults.append(f"unmasked in {_some(ids)}; erase each with `graphlore forget ID`")
    if ids := list(_shared(call)):
        faults.append(
            f"unmasked in the shared files of {_some(ids)}; `graphlore share ID` writes each "
            "again, but git's history keeps the old one"
        )
    if count := sum(1 for _ in _waiting(call)):
        folder = mailbox_of(call.workspace).folder
        faults.append(f"unmasked in {count} waiting hook events; delete {folder} to drop them")
    if faults:
        raise GraphloreError(f"{'. Also '.join(faults)}. Change those secrets too")
    return "none is kept unmasked"


def _kept(call: Call) -> Iterator[str]:
    """The ids to forget: of memories and their like, tool calls, and long output."""
    workspace = call.workspace
    if not workspace.server:  # else the server's own `doctor` reads its log
        project = call.project
        yield from _in_chain(project.journal.chain)
        if (project.folder / "activity").is_dir():
            yield from _in_chain(project.activity.chain)
    blobs = Blobs(workspace.settings, call.project_name or workspace.default_project)
    for blob in blobs.latest():
        with suppress(GraphloreError):  # it has just been pruned, or is never served
            if _holds_one({"source_command": blob.source, "text": blobs.text(blob.id)}):
                yield blob.id


def _in_chain(chain: Chain) -> Iterator[str]:
    for event in events_with(chain, _ANY_LINE):
        if event.body and not event.type.startswith(_WORDLESS) and _holds_one(event.body):
            yield str(event.links.get("part_of", event.id))


def _shared(call: Call) -> Iterator[str]:
    folder = repository_root(call.workspace.folder.resolve()) / file_format.FOLDER
    for path in sorted(folder.rglob("*.md")):
        with suppress(GraphloreError, OSError):  # `share` names a file that cannot be read
            if not path.is_symlink() and path.stat().st_size <= file_format.MAX_FILE_BYTES:
                fields, text = file_format.parse(path.read_text("utf-8-sig", errors="replace"))
                if _holds_one({"text": text}):
                    yield repr(str(fields.get("id", "no id"))[:20])


def _waiting(call: Call) -> Iterator[None]:
    for path in mailbox_of(call.workspace).folder.glob("*box/*.json"):
        with suppress(OSError, ValueError):  # it has just been taken in, or is damaged
            if _holds_one(json.loads(path.read_bytes())):
                yield None


def _holds_one(fields: dict[str, Any]) -> bool:
    return bool(masked_value("arguments", fields) != fields)


def _some(ids: list[str]) -> str:
    more = len(ids) - _MOST_NAMED
    return " ".join(ids[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")
