"""The Merkle tree of RFC 6962, section 2.1."""

from collections.abc import Sequence
from hashlib import sha256


def leaf_hash(data: bytes) -> bytes:
    return sha256(b"\x00" + data).digest()


def _node_hash(left: bytes, right: bytes) -> bytes:
    return sha256(b"\x01" + left + right).digest()


class Tree:
    """Built from the leaves up. Carrying an odd node upwards gives the RFC's shape."""

    def __init__(self, leaf_hashes: Sequence[bytes]) -> None:
        self._levels = [list(leaf_hashes)]
        while len(level := self._levels[-1]) > 1:
            parents = list(map(_node_hash, level[::2], level[1::2]))
            self._levels.append(parents + level[2 * len(parents) :])

    @property
    def root(self) -> bytes:
        return self._levels[-1][0] if self._levels[-1] else sha256().digest()

    def proof(self, index: int) -> list[bytes]:
        """The audit path, from the leaf's sibling upwards."""
        siblings = ((level, (index >> height) ^ 1) for height, level in enumerate(self._levels))
        return [level[place] for level, place in siblings if place < len(level)]


def is_included(leaf: bytes, index: int, size: int, proof: Sequence[bytes], root: bytes) -> bool:
    """RFC 9162, section 2.1.3.2."""
    if not 0 <= index < size:
        return False
    node, last = leaf, size - 1
    for sibling in proof:
        if last == 0:
            return False
        if index & 1 or index == last:
            node = _node_hash(sibling, node)
            while index and not index & 1:
                index, last = index >> 1, last >> 1
        else:
            node = _node_hash(node, sibling)
        index, last = index >> 1, last >> 1
    return last == 0 and node == root
