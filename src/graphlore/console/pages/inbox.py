"""What waits for a person: conflicts, findings, proposals and stale memories."""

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
    stale, unchecked = {"hits": [], "elided": 0}, None
    # `stale` reads every anchored memory, so beyond one page of them it waits to be asked.
    is_put_off = visit.is_local and not visit.parameter("stale") and visit.ask("anchored")["next"]
    try:
        stale = stale if is_put_off else visit.ask("stale")
    except InvalidInput as error:  # there is no code here to compare with
        unchecked = str(error)
    return visit.page(
        "inbox.html", inbox=inbox, stale=stale, unchecked=unchecked, is_put_off=is_put_off
    )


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
