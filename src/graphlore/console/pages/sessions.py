"""Sessions, and their replay."""

from starlette.responses import Response

from graphlore.console.request import Visit


def listing(visit: Visit) -> Response:
    return visit.page(
        "sessions.html", found=visit.ask("sessions", before=visit.parameter("before"))
    )


def replay(visit: Visit) -> Response:
    session = visit.parameter("session")
    played = visit.ask("replay", session=session, after=visit.parameter("after"), whole=True)
    return visit.page("replay.html", session=session, replay=played)
