"""`kept`: lists what was stored, newest first."""

from collections.abc import Iterator
from itertools import islice
from typing import Any, Literal

from pydantic import Field

from graphlore.features.privacy.masking import is_masked
from graphlore.index import ledger
from graphlore.index.memory import recorded_at
from graphlore.recall.budget import clipped
from graphlore.recall.hits import Hit, iso, read_hit
from graphlore.recall.lines import hit_line
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.verb import Arguments, verb
from graphlore.text.fence import fenced, to_json
from graphlore.util.validation import Kind, Moment, Name

_LINE_TOKENS = 80
_AT_ONCE = 500


class Kept(Arguments):
    since: Moment | None = Field(None, description="Recorded at this date or later")
    kind: Kind | None = None
    session: Name | None = None
    origin: Literal["user", "captured", "imported", "foreign", "model"] | None = Field(
        None, description="user, captured, imported, foreign or model"
    )
    source: Name | None = Field(None, description="Imported from a path that ends so")
    masked: bool = Field(False, description="Only those in which a secret was masked")
    limit: int = Field(20, ge=1, le=1000)

    def admits(self, hit: Hit) -> bool:
        body = hit.memory.body
        path = "/" + body.get("found_in", {}).get("path", "").removeprefix("/")
        ending = "/" + (self.source or "").replace("\\", "/").removeprefix("./").removeprefix("/")
        return (
            (self.since is None or recorded_at(hit.memory.event) >= self.since)
            and self.session in (None, body.get("session"))
            and self.origin in (None, _origin(hit))
            and (self.source is None or path.endswith(ending))
            and (not self.masked or is_masked(to_json(body)))
        )


@verb(
    effect="reads",
    reach="more",
    section="Read",
    synonyms=["list", "ls"],
    examples=["--origin captured --limit 50"],
)
def kept(call: Call, arguments: Kept) -> Reply:
    """List what was kept, newest first, exactly as it is stored."""
    hits = list(islice(filter(arguments.admits, _newest(call, arguments)), arguments.limit + 1))
    shown, has_more = hits[: arguments.limit], len(hits) > arguments.limit
    data = {"memories": [_as_json(hit) for hit in shown], "more": has_more}
    if not shown:
        return Reply(data, "Nothing like that was kept.")
    lines = [hit_line(clipped(_with_origin(hit), _LINE_TOKENS)) for hit in shown]
    closing = "`show ID` gives one whole, and `forget ID` erases it."
    return Reply(data, f"{fenced(lines)}\n{closing}{' Raise `limit` for more.' * has_more}")


def _newest(call: Call, arguments: Kept) -> Iterator[Hit]:
    project = call.project
    before = project.journal.refresh().tip.seq + 1
    now = project.journal.present()
    while True:
        with project.journal.reading() as db:
            page = ledger.recorded_before(db, before, arguments.kind, call.agent, _AT_ONCE)
        for hit in filter(None, (read_hit(project, memory.id, now) for memory in page)):
            if arguments.since and hit.memory.event.at < arguments.since:
                return
            yield hit
        if len(page) < _AT_ONCE:
            return
        before = page[-1].seq


def _origin(hit: Hit) -> str:
    return str(hit.memory.event.links.get("origin", "user"))


def _with_origin(hit: Hit) -> Hit:
    return hit if _origin(hit) == "user" else hit.flagged(_origin(hit))


def _as_json(hit: Hit) -> dict[str, Any]:
    event = hit.memory.event
    said = {name: value for name, value in hit.as_json().items() if name != "score"}
    return said | {
        "origin": _origin(hit),
        "agent": event.agent,
        "private": bool(event.links.get("private")),
        "recorded_at": iso(recorded_at(event)),
        "source": hit.memory.body.get("found_in"),
    }
