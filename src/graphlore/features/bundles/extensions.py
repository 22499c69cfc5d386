"""Lets `import` read a bundle or an unsigned export."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from graphlore.errors import InvalidInput
from graphlore.features.bundles import lossless
from graphlore.features.bundles.foreign import foreign_operations
from graphlore.features.bundles.reports import inspect, open_contents
from graphlore.features.importer.records import Problem
from graphlore.features.sync.operations import Operation
from graphlore.features.sync.sender import Sender
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.extension import Proceed
from graphlore.text.fence import as_data
from graphlore.text.plurals import counted
from graphlore.util.strict_json import load_first_line

_PROBLEMS_SHOWN = 50

Item = tuple[str, Operation | None] | Problem


def import_exports(call: Call, proceed: Proceed, arguments: Any) -> Reply:
    if not arguments.read_as:
        path = arguments.path.expanduser()
        match _first_line(path):
            case {"manifest": _} | {"signatures": _} | {"leaf": _}:
                return _import_bundle(call, path, arguments.wait)
            case {"format": str(format)} if format in lossless.READABLE:
                return _send(call, lossless.read_operations(path), arguments.wait)
            case {"format": str(format)} if format.startswith("graphlore-export/"):
                raise InvalidInput(f"{path} is an export of a later release; upgrade Graphlore")
    return proceed(arguments)


def _first_line(path: Path) -> dict[str, Any]:
    """The first line as JSON, or an empty dict. Other formats' readers report their own errors."""
    with suppress(ValueError, OSError):
        if path.is_file():  # a pipe could not be read a second time
            return load_first_line(dict[str, Any], path, any_size=True)
    return {}


def _import_bundle(call: Call, path: Path, wait: bool) -> Reply:
    report = inspect(call, path)
    contents, manifest = open_contents(call, report.bundle), report.bundle.manifest
    origin = {
        "signer": report.bundle.signer,
        "pinned_as": report.pinned_as,
        "bundle": manifest["id"],
        "root": manifest["root"],
        "project": manifest["project"],
    }
    reply = _send(call, foreign_operations(call, contents.opened, origin), wait)
    closed = len(report.bundle.entries) - len(contents.opened)
    lines = ["What was imported is marked as foreign."] if reply.data["imported"] else []
    lines += [f"Not open to you: {counted(closed, 'record')}."] if closed else []
    warnings = contents.problems[:_PROBLEMS_SHOWN]
    lines += [f"warning: {problem}" for problem in warnings]
    reply = replace(reply, body="\n".join([*report.lines(), reply.body]))
    return reply.plus({"bundle": report.as_json(), "closed": closed, "warnings": warnings}, *lines)


def _send(call: Call, items: Iterable[Item], wait: bool) -> Reply:
    imported = skipped = events = 0
    left_out: list[str] = []
    problems: list[Problem] = []
    places: deque[str] = deque()

    def operations() -> Iterator[Operation]:
        nonlocal skipped
        for item in items:
            if isinstance(item, Problem):
                problems.append(item)
            elif item[1] is None:
                skipped += 1
            else:
                places.append(item[0])
                yield item[1]

    sender = Sender(call.workspace, call.project_name or call.workspace.default_project)
    for operation, outcome in sender.send(operations()):
        where = places.popleft()
        if "refusal" in outcome and not outcome["is_moot"]:
            problems.append(Problem(where, outcome["refusal"]))
        elif "left_out" in outcome:
            left_out.append(as_data(f"{where} was left out: {outcome['left_out']}"))
        elif operation.verb == "event":
            events += outcome["is_new"]
        elif operation.verb in ("remember", "link"):
            imported += bool(outcome.get("is_new"))
            skipped += not outcome.get("is_new")
        call.progress("Reading", imported + skipped, None)
    lacks = sender.finish(wait_for_vectors=wait) + left_out[:_PROBLEMS_SHOWN]
    if (unnamed := len(left_out) - _PROBLEMS_SHOWN) > 0:
        lacks.append(f"{unnamed} more events were left out")

    errors = [as_data(str(problem)) for problem in problems[:_PROBLEMS_SHOWN]]
    lines = [f"Imported {counted(imported, 'memory')}; already there: {skipped:,}."]
    lines += [f"Restored {counted(events, 'event')}, such as pins and tasks."] if events else []
    lines += [f"Refused {len(problems)}:", *errors] if problems else []
    lines += [f"degraded: {lack}" for lack in lacks]
    data = {"imported": imported, "skipped": skipped, "refused": len(problems), "errors": errors}
    return Reply(data | {"degraded": lacks}, "\n".join(lines), ok=not problems)
