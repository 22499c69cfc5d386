"""What waits for a person: conflicts, findings, proposals and stale memories."""

from typing import Any

from starlette.responses import Response

from graphlore.console.request import REVIEWER, Visit
from graphlore.errors import InvalidInput
from graphlore.text.plurals import counted

# Each button: the steps that it takes, and what is said afterwards.
_VERDICTS = {
    "approve": (("accept", "promote"), "Accepted. It is a memory now."),
    "promote": (("promote",), "Promoted. It is a memory now."),
    "reject": (("reject",), "Rejected."),
    "defer": (("defer",), "Deferred. It waits at the end of the list."),
    "rollback": (("rollback",), "Rolled back. Its memory is retracted."),
}


def waiting(visit: Visit) -> Response:
    inbox = visit.ask("inbox", agent=REVIEWER)
    return visit.page("inbox.html", inbox=inbox, **_stale_section(visit))


def _stale_section(visit: Visit) -> dict[str, Any]:
    empty = {"stale": {"hits": [], "elided": 0}, "unchecked": None, "is_put_off": False}
    if not visit.has_verb("stale"):
        return empty
    # `stale` reads every anchored memory, so beyond one page of them it waits to be asked.
    if visit.is_local and not visit.parameter("stale") and visit.ask("anchored")["next"]:
        return empty | {"is_put_off": True}
    try:
        return empty | {"stale": visit.ask("stale")}
    except InvalidInput as error:  # there is no code here to compare with
        return empty | {"unchecked": str(error)}


def settle(visit: Visit) -> Response:
    if (verdict := visit.field("verdict")) not in _VERDICTS:
        raise InvalidInput(f"the verdict should be one of {', '.join(_VERDICTS)}")
    steps, notice = _VERDICTS[verdict]
    for step in steps:
        why = None if step == "promote" else visit.field("why")
        visit.ask(f"finding_{step}", id=visit.parameter("id"), agent=REVIEWER, why=why)
    return visit.done(notice)


def propose(visit: Visit) -> Response:
    made = len(visit.ask("consolidate")["proposals"])
    return visit.done(f"Made {counted(made, 'proposal')}." if made else "Nothing new to propose.")
