"""The search page. With no question, it lists the latest memories."""

from datetime import date
from typing import Any

from starlette.responses import Response

from graphlore.console.request import Visit
from graphlore.errors import InvalidInput

_FIELDS = ("q", "kind", "on", "axis", "history", "view")
_HITS, _LATEST = 20, 12


def search(visit: Visit) -> Response:
    asked = {name: visit.parameter(name) for name in _FIELDS}
    if not asked["q"]:
        latest = None
        if visit.has_verb("kept"):
            latest = visit.ask("kept", kind=asked["kind"], limit=_LATEST)["memories"]
        return visit.page("home.html", asked=asked, latest=latest)
    question = _question(asked)
    if asked["view"] == "agent":
        reply = visit.reply("recall", format="text", **question).text
        return visit.page("search.html", asked=asked, reply=reply)
    found = visit.ask("recall", explain=True, limit=_HITS, **question)
    return visit.page("search.html", asked=asked, found=found)


def _question(asked: dict[str, str | None]) -> dict[str, Any]:
    question = {"query": asked["q"], "kind": asked["kind"], "history": bool(asked["history"])}
    if not asked["on"]:
        return question
    try:
        day = date.fromisoformat(asked["on"])
    except ValueError:
        raise InvalidInput("the date should be written like 2024-05-08") from None
    asked["on"] = str(day)
    axis = "as_of" if asked["axis"] == "held" else "known_at"
    return question | {axis: f"{day}T23:59:59.999999Z"}
