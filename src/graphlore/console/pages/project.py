"""The first page: the brief as an agent gets it, the latest episodes, and what waits."""

from starlette.responses import Response

from graphlore.console.pages import inbox, search
from graphlore.console.request import Visit

_LATEST = 5


def card(visit: Visit) -> Response:
    if visit.parameter("q") or visit.parameter("on"):  # the first release searched here
        return search.search(visit)
    episodes, rules = {}, {}
    if visit.has_verb("kept"):
        episodes = visit.ask("kept", kind="episode", as_of="now", by_date=True, limit=_LATEST)
    if visit.has_verb("rule_list"):
        rules = visit.ask("rule_list", told=False)
    brief, stale = visit.reply("brief", format="text"), inbox.stale_section(visit)
    replies = (brief.data, episodes, rules, stale["stale"])
    return visit.page(
        "project.html",
        brief=brief,
        lacks=list(dict.fromkeys(lack for each in replies for lack in each.get("degraded", ()))),
        episodes=episodes.get("memories", ()),
        captured=sum(not rule["confirmed"] for rule in rules.get("rules", ())),
        findings=visit.ask("inbox", limit=0)["counts"] if visit.has_verb("inbox") else {},
        **stale,
    )
