"""Hook steps that index an edited file, and answer a repeated read with the file's outline."""

from graphlore.checkout.languages import language_of
from graphlore.features.code.index import index_files, is_indexed
from graphlore.features.code.outline import outline
from graphlore.hooks.event import Advice
from graphlore.runtime.call import Call
from graphlore.runtime.checkouts import checkout_of
from graphlore.runtime.hook_step import Hook, HookStep

_READ = "files read"
_LEAST_LINES = 60  # refusing a shorter file saves less than the refusal costs
_OF_A_PART = {"offset", "limit"}


def _index_edited(hook: Hook) -> None:
    paths = list(filter(language_of, hook.event.paths))
    if paths and checkout_of(hook.call).is_in_git and is_indexed(hook.call):
        index_files(hook.call, only=paths)


def _outline_instead_of_reread(hook: Hook) -> Advice | None:
    """Refuse the second read of an unchanged file, and give its outline.

    A third read goes through.
    """
    given = {name for name, value in (hook.event.input or {}).items() if value}
    if len(hook.event.paths) != 1 or given & _OF_A_PART:
        return None
    checkout, (path,) = checkout_of(hook.call), hook.event.paths
    source = checkout.source(path) if language_of(path) else None
    if source is None or source.lines < _LEAST_LINES or checkout.ignored().has(path):
        return None
    read = hook.notes.setdefault(_READ, {})
    if read.pop(path, None) != source.digest or not checkout.symbols(path):
        read[path] = source.digest
        return None
    return Advice(
        deny="You have read this file, and it has not changed since. Its outline follows. Read the "
        "lines that you need, or repeat the same read to get all of it.\n"
        + hook.ask(outline, path=str(checkout.root / path)).text
    )


def _forget_reads(hook: Hook) -> None:
    """After a start or a compaction, the agent may no longer have the files that it read."""
    hook.notes.pop(_READ, None)


def _reindexes(call: Call) -> bool:
    return call.workspace.settings.reindex


def _outlines(call: Call) -> bool:
    return call.workspace.settings.outline_rereads


CODE_HOOKS = (
    HookStep("reindexing", ["after_tool"], _index_edited, ["edit"], _reindexes, deferred=True),
    HookStep(
        "outline of a reread", ["before_tool"], _outline_instead_of_reread, ["read"], _outlines
    ),
    HookStep("forgetting of reads", ["start"], _forget_reads, watches=_outlines),
)
