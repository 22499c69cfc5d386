"""The chain, the lag, latency against the objectives, and the tokens served."""

from starlette.responses import Response

from graphlore.console.request import Visit

_VERIFIED_UNASKED = 10_000  # events; verifying reads them all


def health(visit: Visit) -> Response:
    status = visit.ask("status")
    is_wanted = visit.parameter("verify") or status["events"] <= _VERIFIED_UNASKED
    chain = visit.ask("verify") if is_wanted else None
    damaged = []
    if chain and chain["fault"] and visit.has_verb("sessions"):
        damaged = visit.ask("sessions", damaged=True)["sessions"]
    usage = visit.ask("usage")
    return visit.page("health.html", status=status, chain=chain, damaged=damaged, usage=usage)
