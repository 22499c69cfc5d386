"""Evidence: a file, a commit, a memory or a recorded command, each checked to exist.

Files and commits are checked beside the agent, and the rest where the log is.
"""

import re
from sqlite3 import Connection
from typing import NamedTuple

from graphlore.checkout.git import ask_git
from graphlore.errors import InvalidInput
from graphlore.features.missions import paths
from graphlore.features.missions.context import Context
from graphlore.features.missions.queries import missions
from graphlore.features.missions.records import Phase
from graphlore.features.missions.tool_calls import latest_run
from graphlore.features.sessions.capture import activity
from graphlore.index import ledger
from graphlore.projection.provenance import FORGOTTEN_TEXT
from graphlore.runtime.call import Call
from graphlore.runtime.hook_dispatch import mailbox_of

FORMS = "file:PATH, commit:HASH, memory:ID, command:COMMAND (it passed) or failure:COMMAND"
UNCHECKED = "unchecked"

_LOCATED = "evidence is located"
_KINDS = ("file", "commit", "memory", "command", "failure")
_ENDS = {
    "passed": "passed",
    "failed": "failed; to cite that, give it as failure:COMMAND",
    "unknown": "has no known outcome, since its client reports none",
}
_HASH = re.compile(r"[0-9a-f]{7,64}", re.IGNORECASE)
_LINES = re.compile(r"(.*?)(:\d+(?:-\d+)?)?", re.DOTALL)

Proofs = dict[int, list[str]]  # by the item of a checklist


class Evidence(NamedTuple):
    kind: str  # empty if none was named
    what: str

    @classmethod
    def parse(cls, text: str) -> "Evidence":
        kind, colon, what = text.partition(":")
        if colon and kind.strip().lower() in _KINDS:
            return cls(kind.strip().lower(), what.strip())
        return cls("", text.strip())

    def __str__(self) -> str:
        return f"{self.kind}:{self.what}" if self.kind else self.what

    @property
    def memories(self) -> list[str]:
        return [self.what] if self.kind == "memory" else []

    @property
    def file(self) -> str | None:
        return _without_lines(self.what)[0] if self.kind == "file" else None


def locate(call: Call, text: str) -> str:
    """Check a file or a commit, beside the agent. Text that names no kind is tried as both."""
    call.enclosed[_LOCATED] = True
    folder, (kind, what) = call.workspace.folder, Evidence.parse(text)
    path, lines = _without_lines(what)
    if kind in ("file", "") and path.isprintable():
        path = paths.from_root(folder, path)
        if paths.is_file(folder, path):
            return f"file:{path}{lines}"
    if (kind == "commit" and what.isprintable()) or (not kind and _HASH.fullmatch(what)):
        asking = ("rev-parse", "--verify", "--short=12", "--end-of-options", f"{what}^{{commit}}")
        if commit := ask_git(folder, *asking):
            return f"commit:{commit}"
    if kind in ("file", "commit"):
        raise InvalidInput(
            f"evidence: there is no {kind} {what!r} in {folder}; "
            "check it, or cite it from the checkout that has it"
        )
    if not call.has_log and kind != "memory":  # the run may still wait on this machine
        activity.deliver(mailbox_of(call.workspace), call.workspace)
    return text


def check(context: Context, text: str, *, strictly: bool) -> Evidence:
    """Check a memory or a command, where the log is.

    Evidence that cannot be checked is refused if `strictly`, and is otherwise marked unchecked.
    """
    kind, what = given = Evidence.parse(text)
    if kind in ("file", "commit") and context.call.enclosed.get(_LOCATED):
        return given
    if kind in ("memory", ""):
        with context.reading() as db:
            memory = ledger.standing_for(db, what, context.call.agent)
        if memory and not (memory.owner or memory.retraction or memory.tombstone):
            return Evidence("memory", what)
        if memory or kind:
            raise InvalidInput(
                f"evidence: {what!r} is not the id of a shared memory that stands; "
                "`recall` shows ids"
            )
    if kind in ("command", "failure") or (not kind and strictly):
        return _command(context, given)
    if strictly:
        raise InvalidInput(
            f"evidence: this server cannot see your {kind}s; give a memory, or run Graphlore "
            "beside them with GRAPHLORE_SERVER set to this server"
        )
    return Evidence(UNCHECKED, str(given))


def proofs_of(context: Context, db: Connection, phase: Phase) -> Proofs:
    """The evidence given so far for each item of a phase's checklist."""
    return {
        item: [
            text for id in events for text in context.body_of(id).get("evidence", [FORGOTTEN_TEXT])
        ]
        for item, events in missions.checks(db, phase.id).items()
    }


def _command(context: Context, given: Evidence) -> Evidence:
    run = latest_run(context.project, context.actor, given.what)
    if run is None and not given.kind:
        raise InvalidInput(f"evidence: nothing is known by the name {given.what!r}; give {FORMS}")
    if run is None:
        whose = ". A teammate's run is for them to cite" if context.actor.user else ""
        raise InvalidInput(
            f"evidence: no recent run of {given.what!r} is recorded. The hooks record the commands "
            f"that an agent runs; give it as it was run, or by its id from `calls`{whose}"
        )
    if run.links["outcome"] != ("failed" if given.kind == "failure" else "passed"):
        raise InvalidInput(
            f"evidence: the latest run of {given.what!r} {_ENDS[run.links['outcome']]}"
        )
    return Evidence(given.kind or "command", f"{given.what} (activity {run.id})")


def _without_lines(place: str) -> tuple[str, str]:
    match = _LINES.fullmatch(place)
    assert match
    return match[1], match[2] or ""
