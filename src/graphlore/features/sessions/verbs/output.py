"""`output`: lists, searches and reads the long tool output that hooks stored."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, WithJsonSchema

from graphlore.errors import InvalidInput, NotFound
from graphlore.features.sessions.capture.blobs import Blobs, prune
from graphlore.recall.hits import iso
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.verb import Arguments, verb
from graphlore.text.fence import as_data, defused, fenced
from graphlore.text.tokens import clip, count_tokens
from graphlore.util.validation import Budget, Name, Query

_TOKENS = 1500
_FRAME_TOKENS = 30  # the fence, and the line after it
_AROUND_CHARS = 150  # of a match in a long line

Row = tuple[dict[str, Any], str]  # as JSON, and as a line


def _line_range(value: object) -> tuple[int, int | None]:
    found = re.fullmatch(r"(\d{1,9})?(?:([-:])(\d{1,9})?)?", str(value).strip())
    if found and (found[1] or found[3]):
        first = int(found[1] or 1)
        last = int(found[3]) if found[3] else None if found[2] else first
        if 1 <= first <= (first if last is None else last):
            return first, last
    raise ValueError("should be like 40, 40-80 or 40-, counting from 1")


Lines = Annotated[
    tuple[int, int | None], BeforeValidator(_line_range), WithJsonSchema({"type": "string"})
]


class Output(Arguments):
    id: Name | None = None
    lines: Lines = Field((1, None), description="Such as 40-80")
    search: Query | None = Field(None, description="Only lines with all of these words")
    max_tokens: Budget = _TOKENS


@verb("id", effect="reads", reach="more", runs="agent", section="Read")
def output(call: Call, arguments: Output) -> Reply:
    """Read or search the long output of earlier commands, without running them again. With no
    id, lists or searches all that is kept."""
    settings = call.workspace.settings
    prune(settings)
    blobs = Blobs(settings, call.project_name or call.workspace.default_project)
    if arguments.id:
        rows = _rows(arguments.id, blobs.text(arguments.id), arguments)
    elif "lines" in arguments.model_fields_set:
        raise InvalidInput("lines: needs the id of an output; `output` alone lists them")
    else:
        rows = _everywhere(blobs, arguments) if arguments.search else _listing(blobs)
    shown, has_more = _fitting(rows, arguments.max_tokens - _FRAME_TOKENS)
    name = "lines" if arguments.id or arguments.search else "outputs"
    data = {name: [row for row, _ in shown], "more": has_more}
    if not shown:
        return Reply(data, "No kept output matches." if name == "lines" else "No output is kept.")
    closing = "tool output" + "; more: set lines or max_tokens" * has_more
    return Reply(data, f"{fenced([line for _, line in shown])}\n{closing}")


def _listing(blobs: Blobs) -> Iterator[Row]:
    for blob in blobs.latest():
        at = datetime.fromtimestamp(int(blob.at), UTC)
        line = as_data(f"[{blob.id} {at.date()} {blob.size:,} bytes] {blob.source}")
        yield blob._asdict() | {"at": iso(at)}, line


def _everywhere(blobs: Blobs, arguments: Output) -> Iterator[Row]:
    for blob in blobs.latest():
        with suppress(NotFound):  # it has just expired
            for row, line in _rows(blob.id, blobs.text(blob.id), arguments):
                yield row, f"{blob.id}:{line}"


def _rows(id: str, text: str, arguments: Output) -> Iterator[Row]:
    (first, last), words = arguments.lines, (arguments.search or "").lower().split()
    for number, line in enumerate(text.splitlines()[first - 1 : last], first):
        if all(word in line.lower() for word in words):
            if words and len(line) > 3 * _AROUND_CHARS:
                start = max(0, line.lower().find(words[0]) - _AROUND_CHARS)
                line = f"…{line[start : start + 3 * _AROUND_CHARS]}…"
            yield {"id": id, "line": number, "text": line}, f"{number}: {defused(line)}"


def _fitting(rows: Iterable[Row], budget: int) -> tuple[list[Row], bool]:
    """The rows that fit the budget, and whether there are more. A first row too long is cut."""
    shown: list[Row] = []
    for row, line in rows:
        cost = count_tokens(line[: 4 * budget + 4]) + 1
        if cost > budget:
            cut = row | {"text": clip(row["text"], budget)} if "text" in row else row
            return shown or [(cut, clip(line, budget))], True
        shown.append((row, line))
        budget -= cost
    return shown, False
