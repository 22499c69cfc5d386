"""Undo one flipped bit in a line, by trying each until the hashes and the MAC match."""

import hashlib
from contextlib import suppress

from graphlore.log.event import BODY_MARK, DamagedLine, NewerFormat, read_header, unseal
from graphlore.log.keys import Keys
from graphlore.text.bit_flips import one_bit_away

# Every bit is tried, and each try hashes what follows it. At these sizes that takes seconds.
_LONGEST_HEADER = 4 * 1024
_LONGEST_BODY = 16 * 1024


def mend_header(keys: Keys, line: bytes) -> bytes | None:
    """The line's genuine header, up to where its body begins."""
    head, mark, _ = line.partition(BODY_MARK)
    if _is_genuine(keys, head + mark):
        return head + mark
    # The flip may be in the mark itself, which follows the 64 digits of the MAC.
    mac = line.find(b'"mac":"', 0, len(head))
    header = head + mark if mac < 0 else line[: mac + len('"mac":""') + 64 + len(BODY_MARK)]
    if len(header) > _LONGEST_HEADER:
        return None
    return next((tried for tried in one_bit_away(header) if _is_genuine(keys, tried)), None)


def mend_body(header: bytes, rest: bytes) -> bytes | None:
    """The body whose hash is in the genuine `header`. `rest` is the line after the header."""
    wanted = bytes.fromhex(read_header(header + b"{}}")["body_sha256"])
    rest = rest.rstrip()
    for body in (rest[:-1], rest[:-2], rest[:-3], rest):  # its end may be what is damaged
        if hashlib.sha256(body).digest() == wanted:
            return body
    body, before = rest[:-1], hashlib.sha256()
    for at in range(len(body) if len(body) <= _LONGEST_BODY else 0):
        byte, after = body[at : at + 1], body[at + 1 :]
        for other in one_bit_away(byte):
            tried = before.copy()
            tried.update(other + after)
            if tried.digest() == wanted:
                return body[:at] + other + after
        before.update(byte)
    return None


def _is_genuine(keys: Keys, header: bytes) -> bool:
    with suppress(DamagedLine, NewerFormat):
        return header.endswith(BODY_MARK) and bool(unseal(keys, header + b"{}}"))
    return False
