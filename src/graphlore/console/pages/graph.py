"""The graph around an entity or a memory."""

from starlette.responses import JSONResponse, Response

from graphlore.console.request import Visit
from graphlore.errors import NotFound


def explore(visit: Visit) -> Response:
    name = visit.parameter("id")
    if name:
        try:
            found = visit.ask("graph", id=name, limit=visit.parameter("limit"))
        except NotFound:
            pass
        else:
            return visit.page("graph.html", name=name, graph=found)
    return visit.page("entities.html", name=name, found=visit.ask("entities", query=name))


def around(visit: Visit) -> Response:
    """A node's neighbours as JSON, which the drawing fetches when the node is expanded."""
    return JSONResponse(
        visit.ask("graph", id=visit.parameter("id"), limit=visit.parameter("limit"))
    )
