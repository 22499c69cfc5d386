"""Recognises the memories that a hook or an adapter captured, even after a spool or a push."""

from graphlore.hooks import clients
from graphlore.index.memory_rules import OriginRule
from graphlore.log.event import Json

ADAPTER = "adapter"  # in place of a client's name, for what a wrapper or the proxy captured


def _is_captured(body: Json) -> bool:
    return body.get("meta", {}).get("captured") in (*clients.NAMES, ADAPTER)


CAPTURED_ORIGIN = OriginRule("captured", _is_captured)
