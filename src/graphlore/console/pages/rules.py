"""The rules in force, and the verdicts on those that were captured from prompts."""

from starlette.responses import Response

from graphlore.console.request import Visit


def listing(visit: Visit) -> Response:
    return visit.page("rules.html", **visit.ask("rule_list"))


def confirm(visit: Visit) -> Response:
    visit.write("rule_confirm", id=visit.parameter("id"))
    return visit.done("The rule is confirmed.")


def reword(visit: Visit) -> Response:
    visit.write("correct", id=visit.parameter("id"), text=visit.field("text"))
    return visit.done("The rule is confirmed in your words.")


def dismiss(visit: Visit) -> Response:
    visit.write("retract", id=visit.parameter("id"), why="Dismissed as a rule.")
    return visit.done("Dismissed. No agent is told of it again.")
