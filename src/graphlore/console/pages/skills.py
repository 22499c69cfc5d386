"""The skills page. Skills are folders on this machine, so only its own user sees them."""

from starlette.responses import Response

from graphlore.console.request import Visit
from graphlore.console.sign_in import Notice
from graphlore.errors import Forbidden


def listing(visit: Visit) -> Response:
    visit.verb("skill_list")  # without the feature there is no page, on a server too
    listed = visit.ask("skill_list")["skills"] if visit.is_local else []
    skills = [
        visit.ask("skill_show", folder=skill["folder"]) if skill["state"] != "admitted" else skill
        for skill in listed
    ]
    return visit.page("skills.html", skills=skills)


def scan(visit: Visit) -> Response:
    return _decide(visit, "skill_admit")


def allow(visit: Visit) -> Response:
    return _decide(visit, "skill_allow", finding=visit.field("finding"), why=visit.field("why"))


def _decide(visit: Visit, verb: str, **arguments: str | None) -> Response:
    if not visit.is_local:
        raise Forbidden("skills are admitted on the machine that runs them, not through a server")
    skill = visit.ask(verb, folder=visit.field("folder"), **arguments)
    if skill["ok"]:
        return visit.done("The skill is admitted.")
    return visit.done(Notice(f"Quarantined. Open findings: {len(skill['findings'])}.", "bad"))
