"""Short hashes by which the index recognises a repeated claim, cue or proposal."""

import hashlib
import json

from graphlore.index.memory import FOREIGN, MODEL
from graphlore.log.event import Json
from graphlore.text.names.entities import entity_key
from graphlore.text.names.spellings import key_form, plain_kind
from graphlore.text.statements import duplicates

_PART_OF_A_CLAIM = ("speaker", "pin", "importance", "facts")
_as_json = json.JSONEncoder(sort_keys=True).encode


def of_claim(owner: str | None, links: Json, body: Json) -> int:
    """Equal for two memories that claim the same, of the same things, to the same audience."""
    anchor = body.get("anchor")
    return _fingerprint(
        duplicates.gist(body["text"]),
        sorted(map(entity_key, body.get("about", ()))),
        plain_kind(body["kind"]),
        key_form(body.get("key", "")),
        [body.get(name) for name in _PART_OF_A_CLAIM],
        anchor.get("places") if isinstance(anchor, dict) else None,
        links.get("valid_from") if "ref" in body else None,  # then it is an event of its own
        links.get("origin") in (FOREIGN, MODEL) and links["origin"],
        owner,
        *sorted(body.get("tags", ())),
    )


def of_cues(cues: Json) -> set[int]:
    return {_fingerprint(name, str(value).casefold()) for name, value in cues.items()}


def of_proposal(sort: str | None, sources: list[str], text: str | None) -> int:
    """A hash of the sort and the sources. The text counts for facts, as one turn may state many."""
    return _fingerprint(sort, sorted(sources), text if sort == "fact" or not sources else None)


def _fingerprint(*parts: object) -> int:
    digest = hashlib.blake2b(_as_json(parts).encode(), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)
