"""Taking in the team's events from another log. This log's rules judge each one anew."""

from graphlore.features.missions import model
from graphlore.features.missions.rules import Refused
from graphlore.features.missions.transitions import move
from graphlore.index.journal import Writer
from graphlore.log.event import Json
from graphlore.projection.provenance import Provenance
from graphlore.remote.caller import Caller


def merge(
    log: Writer, caller: Caller, type: str, links: Json, body: Json, provenance: Provenance
) -> None:
    if caller.user and type in (model.FINDING_PROMOTED, model.FINDING_ROLLED_BACK):
        # Else a key could pass off any memory as the outcome of someone's review.
        raise Refused("on a team server, a finding is promoted and rolled back there")
    move(log, model.Actor(caller.agent, caller.user), type, links, body, provenance)
