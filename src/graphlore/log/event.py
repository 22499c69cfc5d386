"""One event, and the line that holds it."""

import hashlib
import hmac
import json
import secrets
from codecs import BOM_UTF8
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, NamedTuple

import rfc8785

from graphlore.errors import LogError
from graphlore.log.keys import Keys
from graphlore.text.times.moments import stamp

FORMAT_VERSION = 1
NO_HASH = "0" * 64

# Inside a JSON string a quote is escaped, so the first match is the header's own end.
BODY_MARK = b',"body":'
_COMPACT = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":"))
_SORTED = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), sort_keys=True)
_FIELDS = {"v", "seq", "id", "at", "type", "agent", "links", "prev", "body_sha256", "hash", "mac"}
_ID_LETTERS = "abcdefghjkmnpqrstvwxyz"

Json = dict[str, Any]


class DamagedLine(Exception):
    """A line whose header cannot be trusted."""


class NewerFormat(LogError):
    """A line from a later release."""


class Tip(NamedTuple):
    """An event's number and hash, which the next event is chained to."""

    seq: int
    hash: str


@dataclass(frozen=True, slots=True)
class Event:
    seq: int
    id: str
    at: datetime
    type: str
    agent: str
    links: Json
    prev: str
    hash: str
    body: Json | None  # None once it is erased, or if it was altered

    @property
    def cite(self) -> str:
        return cite(self.tip)

    @property
    def tip(self) -> Tip:
        return Tip(self.seq, self.hash)

    @property
    def erases(self) -> list[str]:
        """The ids of the events that this one erases, if it is a tombstone."""
        match self.links:
            case {"erases": [*ids]}:
                return [id for id in ids if isinstance(id, str)]
        return []

    def without_body(self) -> "Event":
        return replace(self, body=None)


def cite(tip: Tip) -> str:
    return f"{tip.seq}:{tip.hash[:10]}"


def new_id(entropy: bytes | None = None) -> str:
    """Twelve characters and 59 bits; it starts with a letter, so it is never read as a number."""
    number = int.from_bytes(entropy or secrets.token_bytes(16))
    number, first = divmod(number, len(_ID_LETTERS))
    alphabet = "0123456789" + _ID_LETTERS
    return _ID_LETTERS[first] + "".join(alphabet[number >> 5 * i & 31] for i in range(11))


def seal(
    keys: Keys, after: Tip, id: str, at: datetime, type: str, agent: str, links: Json, body: Json
) -> tuple[Event, bytes]:
    """The event that follows `after`, and its line."""
    salted = {"salt": secrets.token_hex(16), **body}
    body_bytes = _compact(salted)
    header: Json = {
        "v": FORMAT_VERSION,
        "seq": after.seq + 1,
        "id": id,
        "at": stamp(at),
        "type": type,
        "agent": agent,
        "links": links,
        "prev": after.hash,
        "body_sha256": _sha256(body_bytes),
    }
    event_hash = _sha256(rfc8785.dumps(header))
    sealed = _compact(header | {"hash": event_hash, "mac": keys.event_mac(agent, event_hash)})
    event = Event(after.seq + 1, id, at, type, agent, links, after.hash, event_hash, salted)
    return event, sealed[:-1] + BODY_MARK + body_bytes + b"}\n"


def unseal(keys: Keys, line: bytes) -> Event:
    """The event on a line, with its hash and MAC checked."""
    header = read_header(line)
    try:
        # A field given twice would hash as before, and mean something else to another parser.
        if not line.removeprefix(BOM_UTF8).startswith(_compact(header)[:-1] + BODY_MARK):
            raise DamagedLine("its header was edited: it is not spelled as it was written")
        claimed_hash, mac = header.pop("hash"), header.pop("mac")
        if not _has_hash(header, claimed_hash) or not isinstance(header["seq"], int):
            raise DamagedLine("its header was edited: the hash does not match")
        if not hmac.compare_digest(keys.event_mac(header["agent"], claimed_hash), mac):
            raise DamagedLine("it was forged or comes from another log: the MAC does not match")
    except (KeyError, TypeError, ValueError):
        raise DamagedLine("its header was edited: a field is missing or malformed") from None
    if header["v"] != FORMAT_VERSION:
        raise _newer_format(header["v"])
    body = line[body_span(line)]
    return Event(
        seq=header["seq"],
        id=header["id"],
        at=datetime.fromisoformat(header["at"]),
        type=header["type"],
        agent=header["agent"],
        links=header["links"],
        prev=header["prev"],
        hash=claimed_hash,
        body=json.loads(body) if _sha256(body) == header["body_sha256"] else None,
    )


def read_header(line: bytes) -> Json:
    """The fields before the body, unchecked. A half-erased body does not get in their way."""
    head, mark, rest = line.partition(BODY_MARK)
    try:
        header = json.loads(head + b"}" if mark else line)
    except (ValueError, RecursionError):
        raise DamagedLine("it is not an event") from None
    version = header.get("v") if isinstance(header, dict) else None
    # With our own fields, a later version is believed only once its seal has been checked.
    if isinstance(version, int) and version > FORMAT_VERSION and header.keys() != _FIELDS:
        raise _newer_format(version)
    if version is None or not mark or len(rest := _closed(rest)) < 3 or not rest.endswith(b"}"):
        raise DamagedLine("it is not an event")
    return dict(header)


def has_intact_end(line: bytes) -> bool:
    """Whether the line ends in a brace and a newline. If not, it is read but fails `verify`."""
    return line.endswith(b"\n") and line.rstrip().endswith(b"}")


def is_line_of(line: bytes, event_hash: str) -> bool:
    """Whether the line, damaged or not, holds the event with this hash."""
    head, mark, _ = line.partition(BODY_MARK)
    return bool(mark) and f'"hash":"{event_hash}"'.encode() in head


def body_span(line: bytes) -> slice:
    return slice(line.index(BODY_MARK) + len(BODY_MARK), len(_closed(line)) - 1)


def blanked(line: bytes) -> bytes:
    """The same line at the same length, with an empty body."""
    span = body_span(line)
    return line[: span.start] + b"{}".ljust(span.stop - span.start) + line[span.stop :]


def _closed(line: bytes) -> bytes:
    """The line without its newline, which damage may have turned into any other byte."""
    line = line.rstrip()
    return line if line.endswith(b"}") or not line.endswith((b"}}", b" }"), 0, -1) else line[:-1]


def _newer_format(version: int) -> NewerFormat:
    return NewerFormat(
        f"it has log format version {version}, and this Graphlore reads up to version "
        f"{FORMAT_VERSION}; upgrade Graphlore"
    )


def _has_hash(header: Json, claimed: str) -> bool:
    # Sorted JSON is RFC 8785 for the headers that we write, and many times quicker to make.
    quick = _SORTED.encode(header).encode()
    return _sha256(quick) == claimed or _sha256(rfc8785.dumps(header)) == claimed


def _compact(value: Json) -> bytes:
    return _COMPACT.encode(value).encode()


def _sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
