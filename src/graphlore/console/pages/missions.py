"""Missions, their phases, and who holds which task."""

from starlette.responses import Response

from graphlore.console.request import Visit
from graphlore.remote.caller import CONSOLE_AGENT

_ROOM_FOR_ALL = 100_000  # tokens
_MOST_PLANS = 5  # active missions whose progress the list shows


def listing(visit: Visit) -> Response:
    missions = visit.ask("mission_list")["missions"]
    active = [each["id"] for each in missions if each["state"] == "active"]
    plans = {id: visit.ask("mission_show", mission=id) for id in active[:_MOST_PLANS]}
    unfinished = visit.ask("task_list")
    return visit.page("missions.html", missions=missions, plans=plans, unfinished=unfinished)


def mission(visit: Visit) -> Response:
    plan = visit.ask("mission_show", mission=visit.parameter("id"))
    status = visit.ask("mission_status", mission=plan["id"], max_tokens=_ROOM_FOR_ALL)
    return visit.page("mission.html", mission=plan, status=status)


def task(visit: Visit) -> Response:
    return visit.page("task.html", task=visit.ask("task_show", id=visit.parameter("id")))


def retry(visit: Visit) -> Response:
    visit.ask("task_retry", id=visit.parameter("id"), agent=CONSOLE_AGENT)
    return visit.done("The task is on offer again.")


def cancel(visit: Visit) -> Response:
    visit.ask("task_cancel", id=visit.parameter("id"), agent=CONSOLE_AGENT, note=visit.field("why"))
    return visit.done("The task is cancelled.")
