"""Verify a signed bundle with none of Graphlore's code, as docs/bundles.md specifies.

    pip install "cryptography>=48" rfc8785
    python verify_bundle.py FILE [FINGERPRINT]

With a fingerprint, the bundle must also be signed by that key. Timestamps are not checked.
"""

import base64
import hashlib
import json
import re
import sys
from datetime import datetime
from pathlib import Path

import rfc8785
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from cryptography.hazmat.primitives.asymmetric.mldsa import MLDSA65PublicKey

FORMAT = "graphlore-bundle/1"


def need(condition, problem):
    if not condition:
        raise ValueError(problem)


# Each shape is a function that says whether a value has it.


def text(pattern):
    return lambda value: isinstance(value, str) and re.fullmatch(pattern, value, re.DOTALL)


def hex_of(size):
    return text(f"[0-9a-f]{{{2 * size}}}")


def b64(size=None):
    def fits(value):
        raw = base64.b64decode(value)
        return base64.b64encode(raw).decode() == value and size in (None, len(raw))

    return lambda value: isinstance(value, str) and fits(value)


def list_of(shape, most=sys.maxsize):
    return lambda value: isinstance(value, list) and len(value) <= most and all(map(shape, value))


def map_of(shape):
    return lambda value: isinstance(value, dict) and all(map(shape, value.values()))


def members(required, **optional):
    shapes = required | optional
    return lambda value: (
        isinstance(value, dict)
        and required.keys() <= value.keys() <= shapes.keys()
        and all(shapes[name](member) for name, member in value.items())
    )


def count(value):
    return type(value) is int and 0 <= value <= 1_000_000


def flag(value):
    return isinstance(value, bool)


def time(value):
    is_spelled = text(r"[0-9]{4}(-[0-9]{2}){2}T([0-9]{2}:){2}[0-9]{2}\.[0-9]{6}Z")
    return is_spelled(value) and datetime.fromisoformat(value)


STRING = text(".*")
KEY = {"ed25519": b64(32), "ml_dsa_65": b64(1952), "ml_kem_768": b64(1184), "x25519": b64(32)}
MANIFEST = {
    "format": text(FORMAT),
    "id": hex_of(16),
    "created_at": time,
    "project": text(".{0,512}"),
    "sealed": flag,
    "size": count,
    "root": hex_of(32),
    "signer": members(KEY),
}
SIGNATURES = {"ed25519": b64(64), "ml_dsa_65": b64(3309)}
GRANT = members({"id": hex_of(16), "recipient": hex_of(32), "key": b64(1168)}, expires_at=time)
HEADER = members(
    {"manifest": members(MANIFEST), "signatures": members(SIGNATURES)},
    disclosed=count,
    grants=list_of(GRANT, 1000),
    anchors=list_of(b64(), 16),
)
RECORD = map_of(lambda value: STRING(value) or flag(value) or list_of(STRING)(value))
SEALED = members({"nonce": b64(12), "ciphertext": b64(), "key_sha256": hex_of(32)})


def entry_shape(sealed, disclosure):
    content = {"sealed": SEALED} if sealed else {"record": RECORD}
    shapes = {"leaf": members({"index": count, "salt": hex_of(16)} | content)}
    if sealed:
        shapes["keys"] = map_of(b64(40))
    if disclosure:
        shapes["proof"] = list_of(hex_of(32), 20)
    return members(shapes)


def sha256(*parts):
    return hashlib.sha256(b"".join(parts)).digest()


def left_size(size):
    return 1 << (size - 1).bit_length() - 1


def root_of(hashes):
    if len(hashes) < 2:
        return hashes[0] if hashes else sha256()
    k = left_size(len(hashes))
    return sha256(b"\1", root_of(hashes[:k]), root_of(hashes[k:]))


def root_by_proof(leaf_hash, index, size, proof):
    need(bool(proof) == (size > 1), "a proof has the wrong length")
    if not proof:
        return leaf_hash
    k, sibling = left_size(size), bytes.fromhex(proof[-1])
    if index < k:
        return sha256(b"\1", root_by_proof(leaf_hash, index, k, proof[:-1]), sibling)
    return sha256(b"\1", sibling, root_by_proof(leaf_hash, index - k, size - k, proof[:-1]))


def without_repeats(pairs):
    need(len(dict(pairs)) == len(pairs), "a member is given twice")
    return dict(pairs)


def read(path):
    need(path.stat().st_size <= 2**30, "the file is over 1 GiB")
    lines = path.read_bytes().removeprefix(b"\xef\xbb\xbf").split(b"\n")
    need(max(map(len, lines)) < 2**24, "a line is over 16 MiB")
    lines = [line.decode() for line in lines if line.strip()]
    need(lines, "the file is empty")
    return [json.loads(line, object_pairs_hook=without_repeats) for line in lines]


def verify(path):
    """Follows the numbered steps of the specification, and raises ValueError if one fails."""
    header, *entries = read(Path(path))
    need(HEADER(header), "step 1: the header has the wrong shape")
    manifest, disclosure = header["manifest"], "disclosed" in header
    size, root = manifest["size"], bytes.fromhex(manifest["root"])
    need(manifest["sealed"] or "grants" not in header, "step 1: grants, but nothing is sealed")
    grants = {grant["id"] for grant in header.get("grants", [])}

    message = f"{FORMAT}\n".encode() + rfc8785.dumps(manifest)
    for name, algorithm in ("ed25519", Ed25519PublicKey), ("ml_dsa_65", MLDSA65PublicKey):
        key = algorithm.from_public_bytes(base64.b64decode(manifest["signer"][name]))
        try:
            key.verify(base64.b64decode(header["signatures"][name]), message)
        except InvalidSignature:
            raise ValueError(f"step 2: the {name} signature is wrong") from None

    need(all(map(entry_shape(manifest["sealed"], disclosure), entries)), "step 3: a bad entry")
    need(all(grants.issuperset(entry.get("keys", ())) for entry in entries), "step 3: a stray key")

    indexes = [entry["leaf"]["index"] for entry in entries]
    in_order = sorted(set(indexes)) if disclosure else list(range(len(entries)))
    need(indexes == in_order, "step 4: the entries are out of order")

    hashes = [sha256(b"\0", rfc8785.dumps(entry["leaf"])) for entry in entries]
    if disclosure:
        for entry, index, leaf_hash in zip(entries, indexes, hashes, strict=True):
            need(index < size, "step 5: an index is outside the tree")
            proved = root_by_proof(leaf_hash, index, size, entry["proof"])
            need(proved == root, "step 5: a proof does not lead to the root")

    need(len(entries) == header.get("disclosed", size), "step 6: the number of entries is wrong")
    need(disclosure or root_of(hashes) == root, "step 6: the records are not those signed")
    fingerprint = sha256(rfc8785.dumps(manifest["signer"])).hex()
    return {"fingerprint": fingerprint, "records": len(entries), "complete": len(entries) == size}


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    try:
        verdict = verify(sys.argv[1])
        need(sys.argv[2:] in ([], [verdict["fingerprint"]]), "another key signed it")
    except (OSError, ValueError, RecursionError) as problem:
        sys.exit(f"Refused: {problem}")
    print(json.dumps(verdict))
