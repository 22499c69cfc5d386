"""Finding memories: by a question, or by browsing them all."""

from datetime import date
from typing import Any

from starlette.responses import Response

from graphlore.console.request import Visit
from graphlore.errors import InvalidInput

_OF_BOTH = ("kind", "tag", "on", "axis")
_HITS, _A_PAGE = 20, 30


def search(visit: Visit) -> Response:
    asked = {name: visit.parameter(name) for name in ("q", *_OF_BOTH, "history", "view")}
    if not asked["q"]:
        is_filtered = any(asked[name] for name in ("kind", "tag", "on"))
        return browse(visit) if is_filtered else visit.page("search.html", asked=asked)
    question = {"query": asked["q"], "history": bool(asked["history"])} | _filters(asked)
    if day := question.pop("on", None):
        question |= {"since": f"{day}T00:00Z", "until": _end_of(str(day))}
    if asked["view"] == "agent":
        reply = visit.reply("recall", format="text", **question).text
        return visit.page("search.html", asked=asked, reply=reply)
    found = visit.ask("recall", explain=True, limit=_HITS, **question)
    return visit.page("search.html", asked=asked, found=found)


def browse(visit: Visit) -> Response:
    asked = {name: visit.parameter(name) for name in (*_OF_BOTH, "origin", "pinned")}
    filters = _filters(asked) | {"origin": asked["origin"], "pinned": bool(asked["pinned"])}
    before = visit.parameter("before")
    found = visit.ask("kept", by_date=True, limit=_A_PAGE, before=before, **filters)
    return visit.page("memories.html", asked=asked, found=found, is_first_page=not before)


def _filters(asked: dict[str, str | None]) -> dict[str, Any]:
    """The arguments that `recall` and `kept` share. The date is also put into its usual form."""
    filters = {"kind": asked["kind"], "tags": asked["tag"]}
    if not asked["on"]:
        return filters
    try:
        day = asked["on"] = str(date.fromisoformat(asked["on"]))
    except ValueError:
        raise InvalidInput("the date should be written like 2024-05-08") from None
    if asked["axis"] == "dated":
        return filters | {"on": day}
    return filters | {"known_at" if asked["axis"] == "believed" else "as_of": _end_of(day)}


def _end_of(day: str) -> str:
    return f"{day}T23:59:59.999999Z"
