"""A second verifier, written from docs/log-format.md and with none of Graphlore's code."""

import hashlib
import hmac
import json

import rfc8785

from tests import disk


def mac(secret, salt, purpose, message):
    return hmac.digest(subkey(secret, salt, purpose), message.encode(), "sha256").hex()


def subkey(secret, salt, purpose):
    extracted = hmac.digest(salt.encode(), secret, "sha256")
    return hmac.digest(extracted, f"graphlore/1/{purpose}\x01".encode(), "sha256")


def test_the_log_is_as_documented(home, memory):
    cite = memory.remember("Đường → ★", key="road")["cite"]
    forgotten = memory.remember("a secret")["id"]
    memory.forget(forgotten)
    secret = bytes.fromhex((home / "secret").read_text())
    events = [json.loads(line) for line in disk.lines()]
    log_id, previous = events[0]["id"], "0" * 64

    for seq, line in enumerate(disk.lines(), 1):
        head, _, rest = line.rstrip().partition(b',"body":')
        header, body = json.loads(head + b"}"), rest[:-1]
        hash, event_mac = header.pop("hash"), header.pop("mac")
        assert list(header) == [
            *("v", "seq", "id", "at", "type", "agent", "links", "prev", "body_sha256")
        ]
        assert (header["v"], header["seq"], header["prev"]) == (1, seq, previous)
        assert hash == hashlib.sha256(rfc8785.dumps(header)).hexdigest()
        assert event_mac == mac(secret, log_id, f"agent:{header['agent']}", hash)
        if header["id"] == forgotten:
            assert body.rstrip(b" ") == b"{}"
        else:
            assert header["body_sha256"] == hashlib.sha256(body).hexdigest()
        previous = hash

    assert json.loads((disk.folder() / "log.head").read_bytes()) == {
        "log": log_id,
        "seq": 4,
        "hash": previous,
        "mac": mac(secret, log_id, "head", f"4:{previous}"),
    }
    assert events[0]["links"] == {"secret": subkey(secret, "", "fingerprint").hex()[:16]}
    assert events[1]["links"] == {"key": mac(secret, log_id, "digest:key", "road")[:32]}
    assert events[3]["links"] == {"erases": [forgotten]}
    assert cite == f"2:{events[1]['hash'][:10]}"
