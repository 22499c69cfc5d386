"""What waits for a person: conflicts, findings, proposals and stale memories."""

from typing import Any

from starlette.responses import RedirectResponse, Response

from graphlore.console.request import Visit
from graphlore.errors import InvalidInput
from graphlore.remote.caller import CONSOLE_AGENT
from graphlore.text.plurals import counted

_A_PAGE, _MOST_STALE = 50, 200
_NO_STALE = {
    "stale": {"hits": [], "elided": 0, "unchecked": 0, "degraded": []},
    "unchecked": None,
    "is_put_off": False,
}
# Each button: the steps that it takes, and what is said afterwards.
_VERDICTS = {
    "approve": (("accept", "promote"), "Accepted. It is a memory now."),
    "promote": (("promote",), "Promoted. It is a memory now."),
    "reject": (("reject",), "Rejected."),
    "defer": (("defer",), "Deferred. It waits at the end of the list."),
    "rollback": (
        ("rollback",),
        "Rolled back. Its memory is retracted, and what it replaced holds again.",
    ),
}


def waiting(visit: Visit) -> Response:
    promoted, offset = bool(visit.parameter("promoted")), visit.parameter("offset")
    inbox = visit.ask("inbox", agent=CONSOLE_AGENT, promoted=promoted, offset=offset, limit=_A_PAGE)
    start = int(offset) if offset and offset.isdecimal() else 0
    earlier = visit.url("/inbox", promoted=int(promoted), offset=max(0, start - _A_PAGE))
    if start and not any(inbox[name] for name in ("conflicts", "findings", "proposals")):
        return RedirectResponse(earlier if start <= inbox["elided"] else visit.url("/inbox"), 303)
    stale = _NO_STALE if promoted or start else stale_section(visit)
    values = {"inbox": inbox, "promoted": promoted, "earlier": start and earlier}
    return visit.page("inbox.html", **values, **stale)


def stale_section(visit: Visit) -> dict[str, Any]:
    """The stale memories, or why they were not looked for."""
    anchored = visit.ask("anchored") if visit.has_verb("stale") else None
    if not (anchored and (anchored["entries"] or anchored["next"] or anchored["degraded"])):
        return _NO_STALE
    # `stale` reads every anchored memory, so beyond one page of them it waits to be asked.
    is_asked = visit.parameter("stale")
    if visit.is_local and anchored["next"] and not is_asked:
        return _NO_STALE | {"is_put_off": True}
    try:
        return _NO_STALE | {"stale": visit.ask("stale", limit=_MOST_STALE if is_asked else None)}
    except InvalidInput as error:  # there is no code here to compare with
        return _NO_STALE | {"unchecked": str(error)}


def settle(visit: Visit) -> Response:
    if (verdict := visit.field("verdict")) not in _VERDICTS:
        raise InvalidInput(f"the verdict should be one of {', '.join(_VERDICTS)}")
    id, (steps, notice) = visit.parameter("id"), _VERDICTS[verdict]
    for step in steps:
        why = None if step == "promote" else visit.field("why")
        outcome = visit.ask(f"finding_{step}", id=id, agent=CONSOLE_AGENT, why=why)
    if later := outcome.get("later_version"):
        notice = "Rolled back, but this later version of its memory is left as it is."
        return visit.done(notice, visit.url(f"/memories/{later}"))
    return visit.done(notice)


def propose(visit: Visit) -> Response:
    made = len(visit.ask("consolidate")["proposals"])
    return visit.done(f"Made {counted(made, 'proposal')}." if made else "Nothing new to propose.")
