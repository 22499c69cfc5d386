"""RFC 8785 and RFC 6962: the published vectors where they are at hand, and the definitions."""

import json
import os
import struct
from base64 import b64decode
from hashlib import sha256
from pathlib import Path

import pytest

from graphlore.features.bundles.merkle import Tree, is_included, leaf_hash
from graphlore.util.strict_json import canonical

VECTORS = Path(
    os.environ.get("BENCH_DATA", Path(__file__).parents[4] / "shared" / "data"), "vectors"
)
published = pytest.mark.skipif(not VECTORS.is_dir(), reason="BENCH_DATA has no RFC vectors")


@published
def test_canonical_json_matches_the_rfc_8785_vectors():
    inputs = list(VECTORS.glob("jcs-rfc8785/*/input/*.json"))
    assert len(inputs) == 6
    for given in inputs:
        expected = given.parents[1] / "output" / given.name
        assert canonical(json.loads(given.read_bytes())) == expected.read_bytes()
    for row in (VECTORS / "jcs-rfc8785" / "numbers.csv").read_text().split():
        bits, expected = row.split(",")
        assert canonical(*struct.unpack(">d", bytes.fromhex(bits.zfill(16)))) == expected.encode()


@published
def test_merkle_trees_match_the_rfc_6962_vectors():
    tree = json.loads((VECTORS / "merkle-rfc6962" / "tree.json").read_bytes())
    leaves = [leaf_hash(bytes.fromhex(leaf)) for leaf in tree["leaf_inputs_hex"]]
    assert [Tree(leaves[:size]).root.hex() for size in range(9)] == tree["root_hex_by_tree_size"]
    cases = [json.loads(p.read_bytes()) for p in VECTORS.glob("merkle-*/*/inclusion/*/*.json")]
    assert len(cases) == 5
    for case in cases:
        index, size, proof = (
            case["leafIdx"],
            case["treeSize"],
            [*map(b64decode, case["proof"] or ())],
        )
        assert Tree(leaves[:size]).proof(index) == proof
        assert is_included(b64decode(case["leafHash"]), index, size, proof, b64decode(case["root"]))


def test_members_sort_by_utf_16_and_text_is_escaped_least():
    value = {"\ufb33": "\u00e9\n\x1f", "\U0001f600": [True], "1": 1}
    assert canonical(value).decode() == '{"1":1,"\U0001f600":[true],"\ufb33":"\u00e9\\n\\u001f"}'


def split(size):
    return 1 << (size - 1).bit_length() - 1


def root_by_definition(data):
    if len(data) < 2:
        return sha256(b"\0" + data[0] if data else b"").digest()
    k = split(len(data))
    return sha256(b"\1" + root_by_definition(data[:k]) + root_by_definition(data[k:])).digest()


def path_by_definition(m, data):
    if len(data) == 1:
        return []
    k = split(len(data))
    if m < k:
        return [*path_by_definition(m, data[:k]), root_by_definition(data[k:])]
    return [*path_by_definition(m - k, data[k:]), root_by_definition(data[:k])]


def test_trees_and_proofs_follow_the_recursive_definition():
    for size in range(35):
        data = [bytes([n]) for n in range(size)]
        tree = Tree([*map(leaf_hash, data)])
        assert tree.root == root_by_definition(data)
        for index, leaf in enumerate(map(leaf_hash, data)):
            proof = tree.proof(index)
            assert proof == path_by_definition(index, data)
            places = [n for n in range(size + 1) if is_included(leaf, n, size, proof, tree.root)]
            assert places == [index]
            assert not is_included(leaf, index, size, [*proof, leaf], tree.root)
