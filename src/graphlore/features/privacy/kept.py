"""`kept`: lists what was stored, newest first."""

from collections.abc import Iterator
from datetime import date
from itertools import islice
from typing import Any, Literal

from pydantic import Field

from graphlore.features.privacy.masking import is_masked
from graphlore.index.memory import recorded_at
from graphlore.index.times import seq_at
from graphlore.recall.budget import clipped
from graphlore.recall.hits import Hit, iso, read_hit
from graphlore.recall.lines import hit_line
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.verb import Arguments, verb
from graphlore.text.fence import fenced, to_json
from graphlore.text.times.moments import stamp
from graphlore.util.validation import Kind, Moment, Name, Tags

_LINE_TOKENS = 80
_AT_ONCE = 500
# `$then` is the time at which a memory must have held, going by the log up to event `$known`.
_WANTED = """SELECT id, seq FROM memories m
    WHERE seq <= $known AND kind = ifnull($kind, kind) AND ifnull(owner = $agent, true)
    AND (pinned OR NOT $pinned) AND ifnull(substr(valid_from, 1, 10) = $on, true)
    AND ($then IS NULL OR (
        valid_from <= $then AND ifnull(expires_at > $then, true)
        AND NOT EXISTS (SELECT 1 FROM events WHERE id = m.retraction AND seq <= $known)
        AND (ifnull(valid_to > $then, true)
            OR (SELECT seq FROM events WHERE id = m.superseded_by) > $known)
    ))"""
_BY_ARRIVAL = "AND seq < ifnull($before, seq + 1) ORDER BY seq DESC"
_BY_DATE = """AND ($before IS NULL
    OR (valid_from, seq) < (SELECT valid_from, seq FROM memories WHERE seq = $before)
) ORDER BY valid_from DESC, seq DESC"""


class Kept(Arguments):
    since: Moment | None = Field(None, description="Recorded at this date or later")
    kind: Kind | None = None
    session: Name | None = None
    origin: Literal["user", "captured", "imported", "foreign", "model"] | None = Field(
        None, description="user, captured, imported, foreign or model"
    )
    source: Name | None = Field(None, description="Imported from a path that ends so")
    masked: bool = Field(False, description="Only those in which a secret was masked")
    tags: Tags = Field((), description="Only those that have all of these")
    pinned: bool = False
    on: date | None = Field(None, description="Dated on this day, UTC")
    as_of: Moment | None = Field(None, description="Only what held at this date")
    known_at: Moment | None = Field(None, description="Only what we believed at this date")
    by_date: bool = Field(False, description="Order by their own dates, not by when they were kept")
    limit: int = Field(20, ge=1, le=1000)
    before: int | None = Field(None, ge=1, lt=2**53, description="The `next` of the page before")

    def admits(self, hit: Hit) -> bool:
        body = hit.memory.body
        path = "/" + body.get("found_in", {}).get("path", "").removeprefix("/")
        ending = "/" + (self.source or "").replace("\\", "/").removeprefix("./").removeprefix("/")
        return (
            (self.since is None or recorded_at(hit.memory.event) >= self.since)
            and self.session in (None, body.get("session"))
            and self.origin in (None, _origin(hit))
            and (self.source is None or path.endswith(ending))
            and set(self.tags) <= set(hit.memory.tags)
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
    unread: list[str] = []
    wanted = filter(arguments.admits, _newest(call, arguments, unread))
    hits = list(islice(wanted, arguments.limit + 1))
    lacks = call.project.journal.damage_among(unread)
    shown, has_more = call.flagged(hits[: arguments.limit]), len(hits) > arguments.limit
    next = hits[-2].memory.event.seq if has_more else None
    data = {"memories": [_as_json(hit) for hit in shown], "more": has_more, "next": next}
    if not shown:
        return Reply(data, "Nothing like that was kept.").lacking(lacks)
    lines = [hit_line(clipped(_with_origin(hit), _LINE_TOKENS)) for hit in shown]
    closing = "`show ID` gives one whole, and `forget ID` erases it."
    closing += f" For more, raise `limit` or ask with before={next}" if next else ""
    return Reply(data, f"{fenced(lines)}\n{closing}").lacking(lacks)


def _newest(call: Call, arguments: Kept, unread: list[str]) -> Iterator[Hit]:
    """The ids of those that are forgotten or damaged are added to `unread`."""
    project, then = call.project, arguments.as_of or arguments.known_at
    values = arguments.model_dump(mode="json", include={"kind", "pinned", "on", "before"})
    values |= {"agent": call.agent, "then": then and stamp(then)}
    values["known"] = seq_at(project.journal, arguments.known_at)
    query = f"{_WANTED} {_BY_DATE if arguments.by_date else _BY_ARRIVAL} LIMIT {_AT_ONCE}"
    now = project.journal.present()
    while True:
        with project.journal.reading() as db:
            page = db.execute(query, values).fetchall()
        for id, _ in page:
            if (hit := read_hit(project, id, now)) is None:
                unread.append(id)
                continue
            is_too_old = arguments.since and hit.memory.event.at < arguments.since
            if is_too_old and not arguments.by_date:
                return
            yield hit
        if len(page) < _AT_ONCE:
            return
        values["before"] = page[-1][1]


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
