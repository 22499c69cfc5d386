"""The chain, the lag, latency against the objectives, and the tokens served."""

from starlette.responses import Response

from graphlore.console.request import Visit

_VERIFIED_UNASKED = 2000  # events; verifying reads them all


def health(visit: Visit) -> Response:
    status = visit.ask("status")
    is_wanted = visit.parameter("verify") or status["events"] <= _VERIFIED_UNASKED
    chain = visit.ask("verify") if is_wanted else None
    return visit.page("health.html", status=status, chain=chain, usage=visit.ask("usage"))
