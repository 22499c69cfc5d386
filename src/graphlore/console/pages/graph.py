"""An entity's card, the graph around it, and the path from it to another."""

from contextlib import suppress
from typing import Any

from starlette.responses import JSONResponse, Response

from graphlore.console.request import Visit
from graphlore.errors import NotFound

_DRAWN = 7  # of each sort of neighbour, at first


def explore(visit: Visit) -> Response:
    name, to = visit.parameter("id"), visit.parameter("to")
    graph = _graph(visit, name) if name else None
    if graph is None:
        return visit.page("entities.html", name=name, found=visit.ask("entities", query=name))
    centre, shown = graph["nodes"][0], {}
    if centre["type"] == "entity":
        with suppress(NotFound):  # a package, which is only imported
            shown = visit.ask("show", id=centre["name"])
    path = _graph(visit, name, to) if to else None
    return visit.page("graph.html", graph=path or graph, shown=shown, to=to, path=path)


def around(visit: Visit) -> Response:
    """A node's neighbours as JSON, which the drawing fetches when the node is expanded."""
    return JSONResponse(_graph(visit, visit.parameter("id")) or {"nodes": [], "edges": []})


def _graph(visit: Visit, name: str | None, to: str | None = None) -> dict[str, Any] | None:
    try:
        return visit.ask("graph", id=name, to=to, limit=visit.parameter("limit") or _DRAWN)
    except NotFound:
        return None
