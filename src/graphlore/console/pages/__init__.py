"""The console's routes. A page calls verbs, and passes their data to its template."""

from graphlore.console.pages import (
    graph,
    health,
    inbox,
    memory,
    missions,
    project,
    rules,
    search,
    sessions,
    skills,
)
from graphlore.console.routing import Page

PAGES: dict[str, Page] = {
    "/": project.card,
    "/search": search.search,
    "/memories": search.browse,
    "/write": memory.blank,
    "/rules": rules.listing,
    "/memories/{id}": memory.show,
    "/memories/{id}/correct": memory.correction,
    "/memories/{id}/forget": memory.preview,
    "/graph": graph.explore,
    "/graph/around": graph.around,
    "/inbox": inbox.waiting,
    "/missions": missions.listing,
    "/missions/{id}": missions.mission,
    "/tasks/{id}": missions.task,
    "/sessions": sessions.listing,
    "/replay": sessions.replay,
    "/skills": skills.listing,
    "/health": health.health,
}

# Each takes a POST with the session's CSRF token.
CHANGES: dict[str, Page] = {
    "/write": memory.write,
    "/rules/{id}/confirm": rules.confirm,
    "/rules/{id}/reword": rules.reword,
    "/rules/{id}/dismiss": rules.dismiss,
    "/memories/{id}/pin": memory.pin,
    "/memories/{id}/unpin": memory.unpin,
    "/memories/{id}/correct": memory.correct,
    "/memories/{id}/confirm": memory.confirm,
    "/memories/{id}/retract": memory.retract,
    "/memories/{id}/forget": memory.forget,
    "/findings/{id}": inbox.settle,
    "/inbox/propose": inbox.propose,
    "/tasks/{id}/retry": missions.retry,
    "/tasks/{id}/cancel": missions.cancel,
    "/skills/scan": skills.scan,
    "/skills/allow": skills.allow,
}
