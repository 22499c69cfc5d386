"""OpenCode's sessions: its database, or what `opencode export` prints."""

import json
import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from graphlore.errors import InvalidInput
from graphlore.features.importer.readers.format import File, Format, Item
from graphlore.features.importer.readers.lines import Line, as_text
from graphlore.features.sessions.transcripts.conversation import turns
from graphlore.features.sessions.transcripts.transcript import Entry, Transcript
from graphlore.features.sessions.transcripts.work_folders import WorkFolders
from graphlore.hooks.clients.opencode import CLIENT
from graphlore.hooks.event import Author
from graphlore.hooks.fields import Json, as_list, as_object
from graphlore.hooks.tools import Result

_SESSIONS = "SELECT id, parent_id, directory FROM session ORDER BY time_created, id"
_MESSAGES = "SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id"
_PARTS = "SELECT data FROM part WHERE message_id = ? ORDER BY id"


class OpenCodeTranscript(Transcript):
    """Each line is a message with its `info` and its `parts`, as in an export."""

    client = CLIENT

    def __init__(self, info: Json) -> None:
        super().__init__(as_text(info.get("parentID")) or as_text(info.get("id")) or "opencode")
        self.cwd = as_text(info.get("directory"))
        self._sender: Author = "assistant" if info.get("parentID") else "user"

    def read(self, line: Line) -> Iterator[Entry]:
        info = as_object(line.value.get("info"))
        parts = [as_object(part) for part in as_list(line.value.get("parts"))]
        sent = _at(line, info, "created")
        if info.get("role") == "user":
            yield from self.said(
                sent, "prompt", self._sender, "\n\n".join(filter(None, map(_words, parts)))
            )
        elif info.get("summary") is not True:  # else it sums up the session for a compaction
            for part in parts:
                yield from self.said(_at(sent, part, "start"), "remark", "assistant", _words(part))
                if part.get("type") == "tool":
                    yield from self._call(sent, part)

    def _call(self, line: Line, part: Json) -> Iterator[Entry]:
        id, state = as_text(part.get("callID")) or line.where, as_object(part.get("state"))
        given = as_object(state.get("input"))
        yield self.called(_at(line, state, "start"), id, as_text(part.get("tool")), given)
        if state.get("status") in ("completed", "error"):
            code = _exit_code(as_object(state.get("metadata")).get("exit"))
            said = as_text(state.get("output")) or as_text(state.get("error"))
            yield from self.returned(
                _at(line, state, "end"), id, Result(said, state["status"] == "error", code)
            )


def _at(line: Line, owner: Json, name: str) -> Line:
    """The line with one of the owner's times, which are in milliseconds."""
    at = as_object(owner.get("time")).get(name) or line.value.get("timestamp")
    return line._replace(value={"timestamp": at})


def _exit_code(value: Any) -> int | None:
    """A tool that has saved the export again may have made it `1.0`, or text."""
    found = re.fullmatch(r"(-?[0-9]{1,10})(?:\.0*)?", str(value).strip())
    return int(found[1]) if found else None


def _words(part: Json) -> str:
    is_inserted = part.get("synthetic") or part.get("ignored")
    return as_text(part.get("text")) if part.get("type") == "text" and not is_inserted else ""


@contextmanager
def opened(path: Path) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as db:
            yield db
    except sqlite3.Error as error:
        raise InvalidInput(f"it cannot be read as OpenCode's database: {error}") from None


def sessions_in(db: sqlite3.Connection, folders: WorkFolders) -> list[Json]:
    """The database holds the sessions of every project. These are one repository's."""
    rows = db.execute(_SESSIONS).fetchall()
    sessions = (dict(zip(("id", "parentID", "directory"), row, strict=True)) for row in rows)
    return [each for each in sessions if folders.has(as_text(each["directory"]))]


def _messages(db: sqlite3.Connection, session: str) -> Iterator[Json]:
    for id, data in db.execute(_MESSAGES, (session,)).fetchall():
        parts = [_decoded(part) for (part,) in db.execute(_PARTS, (id,))]
        yield {"info": _decoded(data), "parts": parts}


def _decoded(data: Any) -> Any:
    with suppress(ValueError, TypeError, RecursionError):
        return json.loads(data)
    return None


def _turns(file: File, info: Json, messages: Iterable[Any]) -> Iterable[Item]:
    where = f"{file.path}, {as_text(info.get('id'))}"
    lines = (Line(0, f"{where}, message {n}", as_object(m)) for n, m in enumerate(messages, 1))
    return turns(file, OpenCodeTranscript(info).events(lines))


def _is_database(file: File) -> bool:
    return file.head.startswith(b"SQLite format 3\0")


def _recognises(file: File) -> bool:
    if _is_database(file):
        return file.path.name.lower().startswith("opencode")
    export = as_object(file.value) if file.suffix != ".md" else {}
    return "messages" in export and as_text(as_object(export.get("info")).get("id")).startswith(
        "ses_"
    )


def _read(file: File) -> Iterator[Item]:
    if not _is_database(file):
        export = as_object(file.value)
        yield from _turns(file, as_object(export.get("info")), as_list(export.get("messages")))
        return
    with opened(file.path) as db:
        if not (sessions := sessions_in(db, WorkFolders(file.context.root))):
            raise InvalidInput(
                f"it has no session in {file.context.root}; import it from their repository"
            )
        for info in sessions:
            yield from _turns(file, info, _messages(db, info["id"]))


FORMAT = Format("opencode", _recognises, _read, (".json", ".db"))
