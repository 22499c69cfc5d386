"""Recognises the memories that a language model wrote, even after a push or an export."""

from graphlore.index.memory import MODEL
from graphlore.index.memory_rules import OriginRule
from graphlore.log.event import Json

WRITTEN_BY = "model:"  # how the evidence of such a memory begins


def _names_a_model(body: Json) -> bool:
    match body.get("meta"):
        case {"finding": _, "evidence": [str(first), *_]}:
            return first.startswith(WRITTEN_BY)
    return False


MODEL_ORIGIN = OriginRule(MODEL, _names_a_model, overrides_import=True)
